"""Rust crates, built by Cargo."""
