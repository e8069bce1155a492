"""Tells a suite that cannot run in any box, because all of it needs Docker or a browser."""

import re
from dataclasses import replace

from cujo_service.scan.model.causes import NO_DOCKER_SIGN, box_lacks
from cujo_service.scan.model.testing import TestRun

MAX_SAMPLED = 20  # failures whose text is searched

_NEEDS = {
    NO_DOCKER_SIGN: box_lacks(
        "They need Docker, which a box does not have.",
        "Name their servers under `services` in `.cujo.yml`, or declare a `test` that runs those which need none.",
    ),
    r"Executable doesn't exist at|Unable to obtain driver for|NoSuchDriver|(chrome|gecko)driver\W.{0,40}PATH": (
        box_lacks(
            "They need a browser, which a box does not download.",
            "Declare a `test` in `.cujo.yml` that runs those which need none.",
        )
    ),
}


def marked_if_beyond_box(run: TestRun) -> TestRun:
    """Return the run, with the cause if no test passed and it says that it needs one of these."""
    if run.is_beyond_box or run.exit_ok or any(case.status == "passed" for case in run.cases):
        return run
    said = "\n".join([*(case.message for case in run.failures[:MAX_SAMPLED]), run.output])
    cause = next((cause for sign, cause in _NEEDS.items() if re.search(sign, said, re.IGNORECASE)), None)
    return replace(run, obstacle=cause, is_beyond_box=True) if cause else run
