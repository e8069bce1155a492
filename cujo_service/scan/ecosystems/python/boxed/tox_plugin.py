"""Gets our hooks into the environments of tox, which passes on only the variables that a project lists."""

from __future__ import annotations

import os
from contextlib import suppress
from importlib import import_module
from typing import Any


def _pass_on(tox_env: Any) -> None:
    own = tox_env.conf["set_env"]
    ours = {name: value for name, value in os.environ.items() if name.startswith("CI_") or name == "PYTHONHASHSEED"}
    paths = (os.environ.get("PYTHONPATH"), own.load("PYTHONPATH") if "PYTHONPATH" in own else None)
    own.update({**ours, "PYTHONPATH": ":".join(filter(None, paths))})


with suppress(ImportError):  # tox 3 has other hooks, and takes `TOX_TESTENV_PASSENV`
    tox_before_run_commands = import_module("tox.plugin").impl(_pass_on)
