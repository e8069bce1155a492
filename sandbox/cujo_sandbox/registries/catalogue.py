"""The kinds of registry."""

from cujo_sandbox.registries.crates import CratesIndex
from cujo_sandbox.registries.gems import GemSource
from cujo_sandbox.registries.go import GoProxy
from cujo_sandbox.registries.interface import RegistryKind
from cujo_sandbox.registries.maven import GradlePortal, MavenRepository
from cujo_sandbox.registries.npm import NpmRegistry
from cujo_sandbox.registries.pypi import PythonIndex

KINDS: list[RegistryKind] = [
    PythonIndex(),
    NpmRegistry(),
    GoProxy(),
    CratesIndex(),
    MavenRepository(),
    GradlePortal(),
    GemSource(),
]
