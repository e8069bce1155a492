"""Where Python's tools and our helper scripts are in a box."""

import hashlib
from functools import cache
from importlib import resources

from cujo_sensors.layout import SCRATCH

ROOT = f"{SCRATCH}/python"
HOOKS = f"{ROOT}/hooks"
PLUGIN = "ci_hooks.pytest_plugin"
TOOLS = f"{ROOT}/tools"
PACKAGES = f"{ROOT}/packages"  # the dependency turn's, as NAME/BUILD/site-packages


def home_of(folder: str) -> str:
    """For one project's environment and results. It needs no quoting."""
    return f"{ROOT}/{hashlib.sha256(folder.encode()).hexdigest()[:8] if folder else 'root'}"


@cache
def script(name: str) -> str:
    return resources.files(__package__).joinpath("boxed", name).read_text()


def hook_files() -> dict[str, str]:
    modules = (
        "__init__",
        "recorder",
        "seeds",
        "hangs",
        "suspects",
        "trust",
        "pytest_plugin",
        "unittest_hook",
        "tox_plugin",
    )
    files = {f"{HOOKS}/ci_hooks/{name}.py": script(f"{name}.py") for name in modules}
    # By an entry point, pytest loads the plugin where it can find it and is none the worse where it cannot.
    entry_points = f"[pytest11]\n{PLUGIN} = {PLUGIN}\n[tox]\nci_hooks = ci_hooks.tox_plugin\n"
    return files | {
        f"{HOOKS}/ci_hooks-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: ci-hooks\nVersion: 1\n",
        f"{HOOKS}/ci_hooks-1.dist-info/entry_points.txt": entry_points,
        f"{HOOKS}/unittest/__init__.py": script("unittest_shim.py"),
    }
