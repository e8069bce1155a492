"""Every ecosystem, in the order in which its projects run."""

from cujo_service.scan.ecosystems.go import Go
from cujo_service.scan.ecosystems.interface import Ecosystem
from cujo_service.scan.ecosystems.node import Node
from cujo_service.scan.ecosystems.python import Python
from cujo_service.scan.ecosystems.rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), Node(), Go(), Rust())
