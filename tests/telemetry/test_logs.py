"""Logging is set up for a whole process, so each case runs in one of its own."""

import json
import subprocess
import sys

PROGRAM = r"""
import logging, sys, structlog
from cujo_service.settings import Settings
from cujo_service.telemetry.logs import configure_logging

secret = 'marked"secret\\value'
settings = Settings(board={"token": secret}, telemetry={"log_format": sys.argv[1], "log_level": "debug"})
configure_logging(settings.telemetry)
log = structlog.get_logger("cujo_service.sample")
with structlog.contextvars.bound_contextvars(run_id="r1"):
    log.debug("scan began", title="one\nforged line\x1b[2J", nested={"all": [secret, "ghp_" + "a" * 36]})
    logging.getLogger("dbos").warning("cannot use %s", secret)
    logging.getLogger("httpx").setLevel("DEBUG")
    logging.getLogger("httpx").info("POST to an address")
try:
    raise ValueError(secret)
except ValueError:
    log.exception("scan failed")
"""


def logged(log_format):
    done = subprocess.run([sys.executable, "-c", PROGRAM, log_format], capture_output=True, text=True, check=True)
    assert done.stdout == ""
    for hidden in ("marked", "ghp_", "\x1b", "POST"):
        assert hidden not in done.stderr
    return done.stderr.splitlines()


def test_json_lines_carry_the_runs_id_and_no_secret():
    ours, library, failure = map(json.loads, logged("auto"))
    assert (ours["run_id"], ours["nested"]) == ("r1", {"all": ["[redacted]", "[redacted]"]})
    assert (library["run_id"], library["event"]) == ("r1", "cannot use [redacted]")
    assert "run_id" not in failure
    assert failure["exception"].endswith("ValueError: [redacted]")


def test_a_value_cannot_forge_a_line_of_text():
    assert r"title='one\nforged line'" in logged("text")[0]
