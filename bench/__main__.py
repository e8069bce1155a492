"""Runs every benchmark, or those named, each in a process of its own."""

import subprocess
import sys

BENCHMARKS = (
    "sensing",
    "first_scan",
    "box_start",
    "environments",
    "gateway",
    "archives",
    "packages",
    "bumps",
    "downloaders",
    "scaling",
    "ingress",
    "service",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"bench.{name}"], check=True)
