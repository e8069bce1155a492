"""Benchmarks. docs/benchmarks.md holds the figures."""
