"""Finds requirements that the tests import, and that the project declares somewhere other than for its tests."""

import re
from dataclasses import replace

from cujo_service.scan.ecosystems.python.manifests.declared import Group
from cujo_service.scan.ecosystems.python.manifests.folders import is_test_file
from cujo_service.scan.ecosystems.python.manifests.groups import all_groups
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.model.testing import TestRun
from cujo_service.scan.repository.folder_kinds import TEST_FOLDERS

_MISSING = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
_FRAME = re.compile(r'^ *(?:File ")?([\w./-]+\.py)(?:", line |:)\d', re.MULTILINE)


def overlooked(manifests: Manifests, run: TestRun) -> Group | None:
    """Only for an import in a test. If the library itself imports what it does not require, that is a fault."""
    modules = set()
    for text in [error.message for error in run.collection_errors] if run.complete else [run.output]:
        missing = _MISSING.search(text)
        if missing and (frames := _FRAME.findall(text, 0, missing.start())) and _is_test_code(frames[-1]):
            modules.add(_stem(missing[1]))
    found = {}
    for group in all_groups(manifests) if modules else ():
        for each in group.requirements:
            if each.name and not each.problem and _stem(each.name) in modules:
                found[each.name] = replace(group, requirements=[each])
    return manifests.combine(found.values())[0] if found else None


def _is_test_code(path: str) -> bool:
    return is_test_file(path) or path.endswith("conftest.py") or not TEST_FOLDERS.isdisjoint(path.split("/"))


def _stem(name: str) -> str:
    """What a package and its module mostly share: PyYAML and yaml, python-dateutil and dateutil."""
    return re.sub(r"^(python|py)|(python|py)$", "", re.sub(r"[-_]", "", name.lower()))
