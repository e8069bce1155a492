"""Where Python's files and variables name an index."""

from cujo_service.scan.ecosystems.descriptor import RegistrySetting

_OPTIONS = r"(^|\s)(--(extra-)?index(-url)?|--default-index|--find-links)(?![\w-])"
_INDEX_KEY = r"(^\s*|[.\[{]|, )(extra.|default.)?index(.url|server)?\s*[=:\]]"

REGISTRY_VARIABLES = rf"(PIP|UV)_(EXTRA_|DEFAULT_)?(INDEX|FIND_LINKS)|{_OPTIONS}"
REGISTRY_SETTINGS = (
    RegistrySetting(r"(requirements|constraints|reqs)[^/]*(/[^/]+)?\.(txt|in|pip)$", rf"{_OPTIONS}|(^|\s)-[if]\b"),
    RegistrySetting(
        r"(^|/)(pyproject\.toml|uv\.toml|Pipfile|pdm\.toml|poetry\.toml|pip\.(conf|ini)|setup\.cfg|tox\.(ini|toml))$",
        rf"{_INDEX_KEY}|find.links|(^|\[|poetry\.|pdm\.)source\]|repositories|{REGISTRY_VARIABLES}",
    ),
    RegistrySetting(r"(^|/)(\.condarc|pixi\.toml|[^/]*(environment|conda)[^/]*\.ya?ml)$", rf"channel|{_OPTIONS}"),
    RegistrySetting(r"(^|/)(uv|Pipfile)\.lock$", r'registry = |"url": ', is_lock=True),
    RegistrySetting(r"(^|/)poetry\.lock$", r"package\.source\]", is_lock=True, omits_default=True),
)
