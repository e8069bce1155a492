"""The host's programs, as a bubblewrap box gets them: read-only, and with nothing that lies around them."""

import glob
import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from uv import find_uv_bin

from cujo_sandbox.tools.tool import version_numbers
from cujo_sensors.layout import SENSORS_ROOT, TOOLS_ROOT

OLDEST_PYTHON = 8  # uv's own floor
TOOLS = f"{SENSORS_ROOT}/bin"
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")

# Not all of /usr: its `etc` and `src` folders hold configuration, credentials and applications.
_PROGRAMS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = tuple(Path(root, name) for root in ("/", "/usr", "/usr/local") for name in _PROGRAMS)
_ETC = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "os-release", "debian_version", "python3*"),
    *("mime.types", "protocols", "services", "shells", "fonts", "terminfo", "java-*", "crypto-policies"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/ca-trust/extracted", "pki/tls/openssl.cnf", "ca-certificates/extracted"),
)


@dataclass
class Toolchain:
    mounts: dict[str, Path] = field(default_factory=dict)  # the path in the box to the path on the host
    links: dict[str, str] = field(default_factory=dict)  # the path in the box to its target
    hidden: list[str] = field(default_factory=list)  # folders below a mount that the box sees empty
    path: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    pythons: dict[Path, str] = field(default_factory=dict)  # each program to the folder in which it is `python`
    node: Path | None = None

    def expose(self, *paths: Path) -> None:
        """Put these at their own paths, which are compiled into many of them."""
        self.mounts |= {str(path): path for path in paths if os.path.exists(path) and not in_system(path)}

    @property
    def identity(self) -> str:
        # A folder's time changes when a package manager replaces a program in it.
        times = {name: path.stat().st_mtime_ns for name, path in self.mounts.items()}
        return repr((times, self.links, self.path))


def host_toolchain() -> Toolchain:
    tools = Toolchain()
    for folder in _SYSTEM:
        if folder.is_symlink():
            tools.links[str(folder)] = os.readlink(folder)
        elif folder.is_dir():
            tools.mounts[str(folder)] = folder
    tools.expose(*(path for pattern in _ETC for path in find("/etc", pattern)))
    tools.mounts[f"{TOOLS}/uv"] = Path(find_uv_bin())
    tools.expose(Path("/sys/devices/system/cpu"))
    tools.links |= {
        "/var/tmp": "/tmp",
        "/var/run": "/run",
        "/etc/mtab": "/proc/self/mounts",
        "/etc/localtime": "/usr/share/zoneinfo/UTC",
    }
    _add_pythons(tools)
    _add_node(tools)
    tools.path += SYSTEM_PATH
    return tools


def find(folder: Path | str, pattern: str) -> list[Path]:
    """Unlike `Path.glob`, it passes over what this user may not see, and over broken links."""
    found = (Path(folder, name) for name in sorted(glob.glob(pattern, root_dir=folder)))
    return list(filter(os.path.exists, found))


def in_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _SYSTEM)


def own_python() -> Path:
    return Path(sys.base_prefix, "bin", f"python3.{sys.version_info.minor}").resolve()


def _add_pythons(tools: Toolchain) -> None:
    own = own_python()
    for program in dict.fromkeys([own, *_other_pythons()]):
        prefix = program.parent.parent
        # A venv looks for its library beside the program that made it, so a link elsewhere would not do.
        front = (
            f"{TOOLS_ROOT}/system-{program.name}-{len(tools.pythons)}" if in_system(program) else str(program.parent)
        )
        tools.pythons[program] = front
        tools.links |= {f"{front}/{name}": str(program) for name in ("python", "python3")}
        if program == own:
            tools.path += [front, TOOLS]
        tools.expose(program, prefix / "lib", prefix / "include")
        if (prefix / "conda-meta").is_dir():  # such a Python does not look in the system's folders
            tools.expose(prefix / "share/zoneinfo", prefix / "share/terminfo", prefix / "ssl/cert.pem")
        if str(program.parent) not in SYSTEM_PATH:
            tools.path.append(str(program.parent))
        # What the user installed there, Cujo perhaps included, is no part of the toolchain.
        for root in dict.fromkeys((prefix, Path("/usr/local"))):
            tools.hidden += map(str, find(root, f"lib/{program.name}/*-packages"))


def _other_pythons() -> list[Path]:
    """The best install of each CPython release, newest release first."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    runner = os.environ.get("RUNNER_TOOL_CACHE")
    # The last one wins. pyenv's builds are the slowest.
    prefixes = [
        *sorted(find(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions/3.*"), key=_numbers),
        Path("/usr"),
        Path("/usr/local"),
        *sorted(find(os.environ.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python", "cpython-3.*"), key=_numbers),
        *sorted(find(runner, "Python/3.*/*64") if runner else (), key=lambda prefix: _numbers(prefix.parent)),
    ]
    programs = {
        program.name: program.resolve()
        for prefix in prefixes
        for program in find(prefix, "bin/python3.*")
        if re.fullmatch(r"python3\.\d+", program.name) and _numbers(program)[1] >= OLDEST_PYTHON
    }
    programs.pop(own_python().name, None)
    return sorted(programs.values(), key=_numbers, reverse=True)


def _numbers(path: Path) -> list[int]:
    return version_numbers(path.name)


def _add_node(tools: Toolchain) -> None:
    tools.node = node = _real_node()
    if not node:
        return
    prefix = node.parent.parent
    tools.expose(node, prefix / "include/node", *find(prefix, "lib/*.so*"))
    tools.links[f"{TOOLS}/node"] = str(node)
    for name in ("npm", "npx", "corepack"):
        script = (prefix / "bin" / name).resolve()
        if script.exists():
            package = next((folder for folder in script.parents if folder.parent.name == "node_modules"), script)
            tools.expose(package)
            tools.links[f"{TOOLS}/{name}"] = str(script)
    if (prefix / "include/node/node.h").exists():
        tools.variables["npm_config_nodedir"] = str(prefix)  # or node-gyp would download the headers


def _real_node() -> Path | None:
    """The first Node on PATH that is not a version manager's shim."""
    found = (shutil.which("node", path=folder) for folder in os.get_exec_path() if os.path.isabs(folder))
    programs = (Path(name).resolve() for name in found if name)
    return next((path for path in programs if path.name in ("node", "nodejs") and path.parent.name == "bin"), None)
