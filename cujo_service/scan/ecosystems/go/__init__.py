"""Go modules."""

from cujo_service.scan.ecosystems.go.descriptor import Go

__all__ = ["Go"]
