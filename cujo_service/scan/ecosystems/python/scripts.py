"""Where Python's tools and our helper scripts are in a box."""

import hashlib
from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH

ROOT = f"{SCRATCH}/python"
HOOKS = f"{ROOT}/hooks"
PACKAGES = f"{ROOT}/packages"  # the dependency turn's, as NAME/NUMBER/site-packages


def home_of(folder: str) -> str:
    """For one project's environment and results. It needs no quoting."""
    return f"{ROOT}/{hashlib.sha256(folder.encode()).hexdigest()[:8] if folder else 'root'}"


@cache
def script(name: str) -> str:
    return resources.files(__package__).joinpath("boxed", name).read_text()


def hook_files() -> dict[str, str]:
    modules = ("__init__.py", "recorder.py", "pytest_plugin.py", "unittest_hook.py")
    files = {f"{HOOKS}/ci_hooks/{name}": script(name) for name in modules}
    return files | {f"{HOOKS}/unittest/__init__.py": script("unittest_shim.py")}
