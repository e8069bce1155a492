"""Pairs each of head's packages with the version that it replaces, where base has several."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from cujo_sandbox.tools.tool import version_numbers
from cujo_service.scan.model.packages import Package


def identity(package: Package) -> tuple[str, str | None, str]:
    """What tells one build of a package from another, wherever it is asked for."""
    return package.name, package.version, package.source


def predecessors(old: Sequence[Package], new: Sequence[Package]) -> dict[Package, Package]:
    """For each new package whose name base has, the old one that it stands for. An unchanged one stands for itself."""
    namesakes: dict[str, list[Package]] = defaultdict(list)
    for package in old:
        namesakes[package.name].append(package)
    unchanged = {identity(package): package for package in old}
    gone = set(old) - {unchanged.get(identity(package)) for package in new}
    return {
        package: unchanged.get(identity(package)) or max(namesakes[package.name], key=partial(_likeness, package, gone))
        for package in new
        if package.name in namesakes
    }


def _likeness(new: Package, gone: set[Package], old: Package) -> tuple[object, ...]:
    """Greatest for the version that the same file and parent asked for, and failing that for the nearest."""
    is_same_place = (old.path, old.via[-1:]) == (new.path, new.via[-1:])
    before, after = (version_numbers((package.version or "")[:100]) for package in (old, new))
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))
    nearness = (True, before) if before <= after else (False, [-number for number in before])
    return is_same_place, is_same_place and old in gone, shared, nearness, old in gone
