"""Finds where a change adds or alters the registry that packages come from."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.ecosystems.descriptor import RegistrySetting
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.model.rules import Rule
from cujo_service.scan.planning.routes.registry_facts import NO_FACTS, RegistryFacts
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_NOTICES = 20  # of one file
_MAX_LINE = 2_000

_URL = re.compile(r"""\b[a-z+]{3,20}://(?:\$\{\{[^{}]*\}\}|\$\{\w+\}|[^\s"',|\]})])+""", re.IGNORECASE)
# Files in which any tool's variables and options may stand.
_SCRIPTS = r"(^|/)([^/]*\.env|\.env[^/]*|\.?mise\.toml|Makefile|[^/]*Dockerfile[^/]*|[^/]*\.sh)$|^\.github/.*\.ya?ml$"
_REPLACEMENT = re.compile(r"""\s*(replace-with|directory|local-registry)\s*=\s*["']([^"']+)""")


def changed_sources(base: Tree, head: Tree, change: Change, facts: RegistryFacts = NO_FACTS) -> Iterator[Notice]:
    """A notice for each registry that a file names on head, and did not on base."""
    if not change.new or not (setting := _setting_for(change.new)):
        return
    sign = re.compile(setting.sign, re.IGNORECASE)
    before = {source for source, _ in _sources(base.text(change.old or "") or "", sign, setting.is_lock)}
    # A first lock file, or a first entry, only writes down the registry that was in use.
    if setting.is_lock and not before and not (change.old and setting.omits_default):
        return
    added = dict(reversed(list(_sources(head.text(change.new) or "", sign, setting.is_lock))))
    fresh = sorted((line, source) for source, line in added.items() if source not in before)
    # Beside a private index, or in its place, the default one lets anyone publish under a private package's name.
    if fresh and not before:
        usual = set(map(_without_login, facts.defaults()))
        fresh = [(line, source) for line, source in fresh if source not in usual]
    for line, source in fresh[:MAX_NOTICES]:
        yield Notice(rule=Rule.SOURCE_CHANGED, subject=one_line(source, 200), path=change.new, line=line)


def _setting_for(path: str) -> RegistrySetting | None:
    for setting in (setting for ecosystem in ECOSYSTEMS for setting in ecosystem.registry_settings):
        if re.search(setting.files, path):
            return setting
    variables = "|".join(ecosystem.registry_variables for ecosystem in ECOSYSTEMS if ecosystem.registry_variables)
    return RegistrySetting(_SCRIPTS, variables) if re.search(_SCRIPTS, path) else None


def _sources(text: str, sign: re.Pattern[str], is_lock: bool) -> Iterator[tuple[str, int]]:
    """Each address, with its line, where the line or its heading has the sign.

    A heading is a TOML table's, or a line that opens a list or a block.
    """
    table = opener = ""
    for number, whole in enumerate(text.split("\n"), start=1):
        line = re.sub(r"(^|\s)[#;].*", "", whole[:_MAX_LINE]).rstrip()
        if re.fullmatch(r"\s*\[+[^\[\]=]+\]+", line):
            table, opener = line, ""
        elif re.search(r"[:=\[\\]$", line) and not (opener and line.startswith(" ") and sign.search(opener)):
            opener = line
        elif line[:1] not in (" ", "\t", "-", ""):
            opener = ""
        if is_lock and line in ('type = "git"', 'type = "url"'):  # Poetry's source of one package
            table = ""
        words = line if is_lock else _URL.sub("", line)  # Cargo's lock file has the kind of source in its address
        is_git = is_lock and ("git+" in line or line.endswith('.git"'))
        is_publishing = not is_lock and re.search(r"publish[\w-]*\s*[=:]", words, re.IGNORECASE)
        if not is_git and not is_publishing and any(map(sign.search, (words, opener, table))):
            yield from ((_without_login(url), number) for url in _URL.findall(line))
            if table.strip().startswith("[source.") and (replacement := _REPLACEMENT.match(line)):
                yield replacement[2], number


def _without_login(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url.rpartition("@")[2]
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
