"""Which of a workflow's variables a box can take, and with which values."""

import re
from collections.abc import Mapping

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS

# A workflow's settings for its runner and its logs. In a box they would undo Cujo's.
_RESERVED = r"HOME|CI|CI_(TEST|STEP)\w*|(HTTPS?|ALL|NO)_PROXY|LD_PRELOAD|BASH_ENV|FORCE_COLOR|CLICOLOR(_FORCE)?"


def usable(variables: Mapping[str, str], in_job: bool = False) -> dict[str, str]:
    """Return those that may be set. Only a job's own steps get its PATH and its installers' settings."""
    patterns = [_RESERVED, *(ecosystem.jobs.reserved_variables for ecosystem in ECOSYSTEMS)]
    if not in_job:
        patterns += ["PATH", *(ecosystem.jobs.installer_variables for ecosystem in ECOSYSTEMS)]
    reserved = re.compile("|".join(patterns), re.IGNORECASE)
    return {
        name: _adapted(name, value)
        for name, value in variables.items()
        if name.isidentifier() and "\0" not in value and not reserved.fullmatch(name)
    }


def _adapted(name: str, value: str) -> str:
    for ecosystem in ECOSYSTEMS:
        value = ecosystem.jobs.adapt_variable(name, value)
    # A server's socket is in /tmp, since a box cannot write where the runner keeps it.
    return re.sub(r"(/var)?/run/(postgresql|mysqld)\b", "/tmp", value)
