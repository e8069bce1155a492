"""Gets the hooks into every Python, Node and Ruby process."""

import contextlib
import os
from collections.abc import Mapping

from cujo_sensors.files import paths
from cujo_sensors.layout import HOME
from cujo_sensors.workspace import write_file

HOOKS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "hooks")
MAX_SUBJECT = 1024  # characters of a command's last argument, by which a hook's note of it is found
# Python reads `.pth` files in order of name, and the hook must be there before another one's code runs.
PTH_NAME = "!ci.pth"
_PTH = (
    "import sys; sys.version_info >= (3, 8) and (lambda hooked: sys.audit('ci.is_hooked', hooked) or hooked or eval("
    f"sys.modules['_frozen_importlib_external'].SourceFileLoader('witness', '{HOOKS}/witness.py').get_code('witness'),"
    "{}))([])\n"
)
# The variables that hold a list, each with what the hooks need at its front and with its separator.
PREFIXES = {
    "PYTHONPATH": (f"{HOOKS}/site", ":"),
    "NODE_OPTIONS": (f"--require={HOOKS}/witness.cjs", " "),
    "RUBYOPT": (f"-r{HOOKS}/witness.rb", " "),
}


def with_hooks(env: Mapping[str, str]) -> dict[str, str]:
    hooked = dict(env)
    for name, (ours, separator) in PREFIXES.items():
        hooked[name] = separator.join(filter(None, (ours, env.get(name))))
    return hooked


def is_intact(path: str) -> bool:
    return paths.read_start(path, 2 * len(_PTH)).decode(errors="replace") in (_PTH, "")


def prepare(program: str) -> None:
    """Before a program runs: if it starts a virtual environment's Python, put our `.pth` file in that environment.

    PYTHONPATH is not enough: pip replaces it for a build, `python -I` ignores it, and `.pth` files run earlier.
    """
    if not program.startswith((HOME, "/tmp/", "/dev/shm/")):
        return
    if (start := paths.read_start(program, 256)).startswith(b"#!/"):
        interpreter = os.fsdecode(start[2:].split()[0])
        program = interpreter if "python" in os.path.basename(interpreter) else program
    prefix = os.path.dirname(os.path.dirname(program))
    if os.path.exists(f"{prefix}/pyvenv.cfg"):
        with contextlib.suppress(OSError):
            for version in os.listdir(f"{prefix}/lib"):
                _plant(f"{prefix}/lib/{version}/site-packages")


def _plant(folder: str) -> None:
    path = f"{folder}/{PTH_NAME}"
    if os.path.isdir(folder) and paths.read_start(path, 2 * len(_PTH)) != _PTH.encode():
        write_file(path, _PTH)
