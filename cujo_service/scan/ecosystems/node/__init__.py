"""Node projects and their npm dependencies."""

from cujo_service.scan.ecosystems.node.descriptor import Node

__all__ = ["Node"]
