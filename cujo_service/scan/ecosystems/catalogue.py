"""Every ecosystem, in the order in which its projects run."""

from cujo_service.scan.ecosystems.go.descriptor import Go
from cujo_service.scan.ecosystems.interface import Ecosystem
from cujo_service.scan.ecosystems.node.descriptor import Node
from cujo_service.scan.ecosystems.python.descriptor import Python
from cujo_service.scan.ecosystems.rust.descriptor import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), Node(), Go(), Rust())
