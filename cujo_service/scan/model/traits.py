"""What analysis has to know of an ecosystem. It is handed these, and imports none."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    # The package, or top-level module, that a path in a box belongs to: installed, or being built.
    package_at: Callable[[str], str | None] = lambda _path: None
    # Its package managers. Each name is a program's, and a package's where the manager is one too.
    installers: tuple[str, ...] = ()
    # The first arguments with which its interpreter does nothing but download packages.
    downloads_with: tuple[tuple[str, ...], ...] = ()
    # The program that runs its scripts, and the options of that program which take the next argument.
    interpreter: str = ""
    interpreter_options: tuple[str, ...] = ()
    # How the files in a stack from its interpreter's hook end. An empty ending stands for all that nobody else claims.
    stack_endings: tuple[str, ...] = ()
    # Whether a start-up hook is a known honest one, given its file's name, its code, and the changed package behind it.
    is_honest_hook: Callable[[str, str, str | None], bool] = lambda _file, _code, _package: False
    # Packages whose whole purpose is to install git hooks.
    hook_managers: tuple[str, ...] = ()
    # Where its tools fetch toolchains and send telemetry. None takes uploads that a stranger could read back.
    noted_hosts: tuple[str, ...] = ()
