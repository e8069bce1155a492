"""What analysis has to know of an ecosystem. It is handed these, and imports none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from cujo_sandbox.credentials import Credential


@dataclass(frozen=True, eq=False)
class Traits:
    # The package, or top-level module, that a path in a box belongs to: installed, or being built.
    package_at: Callable[[str], str | None] = lambda _path: None
    # A regular expression that matches, at the start of a path in a box, the folder of one installed package.
    package_folder: str = "(?!)"
    # The one spelling of a package's name, where its registry takes several for the same.
    normal_name: Callable[[str], str] = str
    # Its package managers. Each name is a program's, and a package's where the manager is one too.
    installers: tuple[str, ...] = ()
    # The programs through which its runtime starts another one. They are left out of a finding's title.
    spawn_helpers: tuple[str, ...] = ()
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
    # Its own decoys, such as its publishing token.
    credentials: tuple[Credential, ...] = ()
    # Shell patterns of its packages that open a credential's files in honest work, by that credential's name.
    credential_readers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Its programs are compiled, so no hook names a library, but each program holds the names of those that it links.
    links_libraries: bool = False
    # Set if no hook names its libraries, and its programs keep their files open. For a pattern of packages, it gives
    # those files' shell patterns. In a step about one package, that package is taken for the library at work.
    library_files: Callable[[str], tuple[str, ...]] | None = None
