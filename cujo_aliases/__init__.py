"""Keeps released import paths working. Nothing is imported, the table included, until a program asks for one."""

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PACKAGES = ("cujo_service.", "cujo_sandbox.", "cujo_sensors.")


def _homes(path: str) -> tuple[str, ...]:
    from cujo_aliases.table import MOVED

    return MOVED.get(path, ())


def moved_names(path: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module whose released names now live elsewhere."""

    def find(name: str) -> Any:
        # A package is asked for its own submodules before they are imported, perhaps by one of these homes.
        if not name.startswith("__") and not _is_submodule(path, name):
            for home in map(importlib.import_module, _homes(path)):
                if hasattr(home, name):
                    return getattr(home, name)
        raise AttributeError(f"module {path!r} has no attribute {name!r}")

    return find


def _is_submodule(path: str, name: str) -> bool:
    from importlib.util import find_spec

    return hasattr(sys.modules[path], "__path__") and find_spec(f"{path}.{name}") is not None


class _Aliases:
    """The last of Python's finders, so it is asked only for what no file provides."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PACKAGES) or not _homes(name):
            return None
        from cujo_aliases.table import MOVED

        is_package = any(other.startswith(f"{name}.") for other in MOVED)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The default."""

    def exec_module(self, module: ModuleType) -> None:
        homes = _homes(module.__name__)
        if len(homes) == 1 and not hasattr(module, "__path__"):
            # The very same module, so that what a program sets on it takes effect.
            sys.modules[module.__name__] = importlib.import_module(homes[0])
        else:
            module.__dict__["__getattr__"] = moved_names(module.__name__)


sys.meta_path.append(_Aliases())
