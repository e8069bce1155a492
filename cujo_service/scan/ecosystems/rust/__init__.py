"""Rust crates, built by Cargo."""

from cujo_service.scan.ecosystems.rust.descriptor import Rust

__all__ = ["Rust"]
