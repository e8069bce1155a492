"""Every ecosystem, in the order in which its projects run."""

from cujo_service.scan.ecosystems.interface import Ecosystem
from cujo_service.scan.ecosystems.node import Node
from cujo_service.scan.ecosystems.python import Python

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), Node())
