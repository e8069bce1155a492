"""How uv is called in a box, and what its failures mean."""

import re
import shlex
from collections.abc import Iterable

from cujo_sandbox.reports import MAX_OUTPUT
from cujo_service.scan.ecosystems.python.manifests.declared import Group, PipRequirement
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.model.causes import Cause, box_lacks
from cujo_service.text import one_line

# A repository's own uv settings could leave packages out. Several indexes are treated as pip treats them.
UV_ENV = {"UV_NO_CONFIG": "1", "UV_INDEX_STRATEGY": "unsafe-best-match", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}
# The wheels that `python -m venv` would install, so no download is needed. Before Python 3.12 they include setuptools,
# whose `pkg_resources` the packages of that time import. Debian keeps them in a folder of its own.
_FIND_SEEDS = (
    'shopt -s nullglob; set -- "${python%/bin/*}"/lib/python3*/ensurepip/_bundled/*.whl; '
    "(($#)) || set -- /usr/share/python-wheels/*.whl"
)

_OBSTACLES = {
    r"No interpreter found for Python ([^\n]{1,60}?) in ": (
        "The project needs Python {}, which the box lacks. Name it under `tools` in `.cujo.yml`."
    ),
    r"current Python version \([\d.]+\) does not satisfy Python ?(\S{1,60}?),? ": (
        "A dependency needs Python {}, and the box chose another. State that in `requires-python` or `.python-version`."
    ),
    r"fatal error: (\S{1,80}): No such file or directory\s+\d+ \| +# *include <": (
        "The box lacks the C header {}. Install its development package on the host, or add it to the image."
    ),
    r"No module named '(distutils|imp)'|'pkgutil' has no attribute '(ImpImporter)'": (
        "A dependency uses `{}`, which the box's Python no longer has. Name an older Python in `.python-version`."
    ),
    r"(?:can't|not) find (Rust|cargo)|(Cargo), the Rust package manager, is not installed": (
        "A dependency is built with {}. Add `tools: {{rust: stable}}` to `.cujo.yml`."
    ),
    r"Specify (MYSQLCLIENT)_CFLAGS": "A dependency is built against MySQL. Add `services: [mysql]` to `.cujo.yml`.",
    r"(?:can't|not) find (Fortran)|\b(pg_config|mysql_config)(?: executable|:) not found": (
        "The box lacks a build tool ({}). Install it on the host, or add it to the image."
    ),
    r"command '([\w-]{0,30}(?:gcc|cc|g\+\+))' failed: No such file": (
        "The box lacks the compiler {}. Install it on the host, or add it to the image."
    ),
}


def create_venv(manifests: Manifests, venv: str) -> str:
    """Return the command that makes an environment of the Python first on PATH, with pip if that can be had."""
    request = manifests.requires_python or "python3"
    command = shlex.join(["uv", "venv", "--quiet", "--no-project", "--clear", venv, "--python", request])
    install = f'UV_HTTP_RETRIES=0 uv pip install --quiet --python {venv} "${{@:-pip}}"'
    seed = f"(python=$(readlink -f {venv}/bin/python); {_FIND_SEEDS}; {install}) 2> /dev/null"
    return f"{{ {command} && {{ {seed} || true; }}; }}"


def extend_path(venv: str, *folders: str) -> str:
    """By a `.pth` file, which holds whatever a command does to PYTHONPATH."""
    return f"printf '%s\\n' {shlex.join(folders)} > $(echo {venv}/lib/*/site-packages)/project.pth"


def as_file(requirements: Iterable[PipRequirement], options: Iterable[str] = ()) -> str:
    return "".join(f"{line}\n" for line in (*options, *(each.as_line() for each in requirements)))


def inputs(manifests: Manifests, group: Group, stem: str) -> tuple[dict[str, str], str]:
    """The files that describe a group, and the arguments that name all of them but `STEM.in`."""
    files, arguments = {f"{stem}.in": as_file(group.requirements, group.options)}, ""
    for option, requirements in (("constraints", group.constraints), ("overrides", manifests.overrides)):
        if usable := [each for each in requirements if each.name and not each.problem and not each.editable]:
            files[f"{stem}.{option}"] = as_file(usable)
            arguments += f" --{option} {stem}.{option}"
    return files, arguments


def locked_versions(manifests: Manifests) -> str:
    """uv keeps to the versions that its output file already has, where it can. So a stale lock file is no failure."""
    locked = (each for each in manifests.locked if not each.member and not each.direct)
    return "".join(f"{each.declared.text}\n" for each in locked if each.declared.pin)


def obstacle(output: str) -> Cause | None:
    """What the box lacks, where uv's output shows that a failure is not the author's."""
    for pattern, advice in _OBSTACLES.items():
        if match := re.search(pattern, output):
            text, _, remedy = advice.partition(". ")
            return box_lacks(f"{text.format(one_line(match[match.lastindex or 0]))}.", remedy.format())
    return None


def explain(output: str) -> str:
    """uv's error in one line."""
    output = output[:MAX_OUTPUT]
    start = re.search(r"^ *(error:|×)", output, re.MULTILINE)  # noqa: RUF001
    text = one_line(re.sub(r"[×├╰─▶│]|^ *error:", " ", output[start.start() if start else 0 :]), 4_000)  # noqa: RUF001
    return str(obstacle(output) or "") or (text if len(text) <= 400 else f"{text[:200]} … {text[-200:]}")
