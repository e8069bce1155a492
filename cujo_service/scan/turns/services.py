"""Runs a step's command while the project's servers are up. A step ends with all its processes, so each starts them."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files

from cujo_sandbox.tools import mysql_data
from cujo_sandbox.tools.tool import Tool
from cujo_sensors.layout import CHECKOUT, SCRATCH, SYSTEM_PYTHON
from cujo_service.scan.planning.services import WantedServer

TRIAL = "true"  # the command of a step that only shows that the servers can start
_ROOT = f"{SCRATCH}/services"
_SCRIPT, _ORDERS, _COMMAND = (f"{_ROOT}/{name}" for name in ("run.py", "orders.json", "command"))


@dataclass(frozen=True)
class Served:
    command: str
    files: Mapping[str, str]


def with_services(command: str, servers: Mapping[WantedServer, Tool], keep_data: bool) -> Served:
    """Without `keep_data` the servers get a copy of their data, so that a rerun finds what the first run found."""
    orders = {
        "root": _ROOT,
        "checkout": CHECKOUT,
        "keep_data": keep_data,
        "is_trial": command == TRIAL,
        "services": [_order(service, tool) for service, tool in servers.items()],
    }
    started = shlex.join([SYSTEM_PYTHON, "-I", "-S", _SCRIPT, _ORDERS, _COMMAND])
    return Served(started, {_SCRIPT: _script(), _ORDERS: json.dumps(orders), _COMMAND: command})


def _order(service: WantedServer, tool: Tool) -> dict[str, object]:
    order = asdict(service) | {"folders": tool.path}
    return order | {"empty_data": mysql_data.in_box(tool)} if tool.name == "mysql" else order


@cache
def _script() -> str:
    return files(__package__).joinpath("boxed", "services.py").read_text()
