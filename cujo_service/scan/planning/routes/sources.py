"""Finds where a change adds or alters the registry that packages come from."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from cujo_service.scan.ecosystems.python.manifests.embedded import conda_channels
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.planning.routes.registry_facts import NO_FACTS, RegistryFacts
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

MAX_NOTICES = 20  # of one file
_MAX_LINE = 2_000
_USUAL_CHANNELS = ("conda-forge", "defaults", "nodefaults")

_URL = re.compile(r"""\b[a-z+]{3,20}://(?:\$\{\{[^{}]*\}\}|\$\{\w+\}|[^\s"',|\]})])+""", re.IGNORECASE)
_VARIABLES = r"(PIP|UV)_(EXTRA_|DEFAULT_)?(INDEX|FIND_LINKS)|NPM_CONFIG_REGISTRY|YARN_(NPM_)?REGISTRY|GO(PROXY|SUMDB)"
_OPTIONS = r"(^|\s)(--(extra-)?index(-url)?|--default-index|--find-links|--registry)(?![\w-])"
_INDEX_KEY = r"(^\s*|[.\[{]|, )(extra.|default.)?index(.url|server)?\s*[=:\]]"
# The files, and what a line or the heading above it holds if its addresses are registries.
_SETTINGS = {
    r"(^|/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmrc|pnpm-workspace\.yaml|\.?bunfig\.toml)$": r"registr|install\.scopes",
    r"(requirements|constraints|reqs)[^/]*(/[^/]+)?\.(txt|in|pip)$": rf"{_OPTIONS}|(^|\s)-[if]\b",
    r"(^|/)(pyproject\.toml|uv\.toml|Pipfile|pdm\.toml|poetry\.toml|pip\.(conf|ini)|setup\.cfg|tox\.(ini|toml))$": (
        rf"{_INDEX_KEY}|{_OPTIONS}|find.links|(^|\[|poetry\.|pdm\.)source\]|repositories|{_VARIABLES}"
    ),
    r"(^|/)\.cargo/config(\.toml)?$": r"registr|\[source\.",
    r"(^|/)(\.condarc|pixi\.toml|[^/]*(environment|conda)[^/]*\.ya?ml)$": rf"channel|{_OPTIONS}",
    r"(^|/)(go\.env|\.env[^/]*|\.envrc|\.?mise\.toml|Makefile|[^/]*Dockerfile[^/]*|[^/]*\.sh)$|^\.github/.*\.ya?ml$": (
        rf"{_VARIABLES}|{_OPTIONS}|registry-url"
    ),
    # A lock file names the registry of each entry.
    r"(^|/)(uv|Cargo|poetry|Pipfile)\.lock$": r'registry = |"(registry|sparse)\+|package\.source\]|"url": ',
}
_PATTERNS = [(re.compile(files), re.compile(sign, re.IGNORECASE)) for files, sign in _SETTINGS.items()]
_REPLACEMENT = re.compile(r"""\s*(replace-with|directory|local-registry)\s*=\s*["']([^"']+)""")


def changed_sources(
    base: Tree, head: Tree, changes: Iterable[Change], facts: RegistryFacts = NO_FACTS
) -> Iterator[Notice]:
    for change in changes:
        if not change.new or not (sign := next((sign for files, sign in _PATTERNS if files.search(change.new)), None)):
            continue
        is_lock = change.new.endswith(".lock")
        before = {source for source, _ in _sources(base.text(change.old or "") or "", sign, is_lock)}
        # A first lock file, or a first entry, only writes down the registry that was in use. Poetry's leaves it out.
        if is_lock and not before and not (change.old and change.new.endswith("poetry.lock")):
            continue
        added = dict(reversed(list(_sources(head.text(change.new) or "", sign, is_lock))))
        fresh = sorted((line, source) for source, line in added.items() if source not in before)
        # Beside a private index, or in its place, the default one lets anyone publish under a private package's name.
        if fresh and not before:
            usual = set(map(_without_login, facts.defaults()))
            fresh = [(line, source) for line, source in fresh if source not in usual]
        for line, source in fresh[:MAX_NOTICES]:
            yield Notice(rule="source-changed", subject=one_line(source, 200), path=change.new, line=line)


def changed_channels(base: Tree, head: Tree, changes: Iterable[Change]) -> Iterator[Notice]:
    """Anyone can open a conda channel. One that is given by its address is among `changed_sources`."""
    for change in changes:
        if change.new and (channels := conda_channels(head, change.new)):
            known = {*conda_channels(base, change.old or ""), *_USUAL_CHANNELS}
            for name in [name for name in channels if name not in known and "://" not in name][:MAX_NOTICES]:
                subject = one_line(f"the conda channel {name}", 200)
                yield Notice(rule="source-changed", subject=subject, path=change.new, line=channels[name])


def _sources(text: str, sign: re.Pattern[str], is_lock: bool) -> Iterator[tuple[str, int]]:
    """A heading is a TOML table's, or a line that opens a list or a block."""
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
