"""What a workflow's steps need of Python in a box."""

import re

from cujo_sensors.layout import HOME
from cujo_service.scan.ecosystems.commands import Command
from cujo_service.scan.ecosystems.job_support import JobSupport, SetupAction
from cujo_service.scan.ecosystems.python.scripts import script

_PYTHON = SetupAction("python", "python-version")
_WRAPPED = ("uv", "pip", "pip3", "pipx", "poetry", "pdm", "hatch", "tox", "nox", "pipenv", "flit")


def _python_named_by(command: Command) -> dict[str, str]:
    """Return the version of Python that uv is told to use. On a runner it would download that one itself."""
    if command.program not in ("uv", "uvx"):
        return {}
    is_choosing = command.words[1:3] in (("python", "install"), ("python", "pin"))
    named = command.words[3:] if is_choosing else command.values("--python", "-p")
    versions = (re.fullmatch(r"(?:c?python[@-]?)?(3\.\d+(?:\.\d+)?)", word) for word in named)
    return next(({"python": version[1]} for version in versions if version), {})


JOB_SUPPORT = JobSupport(
    setup_actions=dict.fromkeys(
        ("actions/setup-python", "astral-sh/setup-uv", "pdm-project/setup-pdm", "conda-incubator/setup-miniconda"),
        _PYTHON,
    ),
    needless_actions=r"(install|setup)-poetry|setup-(nox|tox|hatch)|^pypa/hatch|^wntrblm/nox|ruff",
    images={"python": "python"},
    reserved_variables=(
        r"PY_COLORS|PIP_(\w*INDEX_URL|USER|CACHE_DIR)|POETRY_(VIRTUALENVS_\w+|CACHE_DIR)"
        r"|UV_(\w*INDEX(_URL)?|(SYSTEM_|MANAGED_)?PYTHON(_\w+)?|CACHE_DIR|LOCKED)"
    ),
    installer_variables=r"(UV|PIP|POETRY|PDM|TOX|HATCH)_\w+",
    variables={"PATH": f"${{PATH}}:{HOME}/.local/bin", "TOX_TESTENV_PASSENV": "CI_* PYTHONPATH"},
    tools_for=_python_named_by,
    wrappers=lambda: dict.fromkeys(_WRAPPED, script("job_wrapper.sh")),
    # Managers make their environment in `.venv`, and the action that installs Poetry names its script in `VENV`.
    prelude="""if [[ $VIRTUAL_ENV ]] && grep -q '[.]venv/\\|source $VENV' "$CI_STEP_SCRIPT"; then
  grep -q 'venv [.]venv' "$CI_STEP_SCRIPT" || [[ -e .venv ]] || ln -s "$VIRTUAL_ENV" .venv
  export VENV=${VENV:-$VIRTUAL_ENV/bin/activate}
fi""",
)
