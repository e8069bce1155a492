"""What goes into a box: the code, then one step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Code:
    """One commit with its history, as git objects. It has no remote, configuration or hooks."""

    pack: Path
    commit: str
    tags: Mapping[str, str] = field(default_factory=dict)  # name to object id
    shallow: tuple[str, ...] = ()  # commits whose parents are not in the pack
    # Path to commit, outer ones first. The pack holds each commit and its files, and none of its history.
    submodules: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    name: str
    # Run by `bash -c`. Whoever builds it quotes what came from a repository.
    command: str
    timeout: float
    cwd: str = "."  # relative to the checkout, or absolute
    # Added to the box's environment. `${NAME}` in a value stands for what the box has, so that PATH can be extended.
    env: Mapping[str, str] = field(default_factory=dict)
    # Written before the step, unsensed: absolute path to text.
    files: Mapping[str, str] = field(default_factory=dict)
    # Globs (absolute, or relative to `cwd`; `**` allowed) of text files to put in the report if this step wrote them.
    collect: tuple[str, ...] = ()
    # Names or `*.suffix` patterns that this step may reach besides the registries, at public addresses only.
    hosts: tuple[str, ...] = ()
    # For installs and imports. Also puts stand-ins for `gh` and the like last on PATH, and reports overwritten files.
    decoy_variables: bool = False
    # Only packages' code runs in it, so any overwritten file is reported, and not just those of install scripts.
    runs_packages: bool = False
    # Off only to rerun a suspected regression: a trapped call can fail with EINTR where a bare one would not.
    kernel_witness: bool = True
    # Without them, programs reach allowed hosts through the box's resolver, and are sensed all the same.
    proxy_variables: bool = True
    # Sets the decoy variables, and answers for every host, to see which decoys it is sent. Nothing leaves the box.
    sinkhole: bool = False
    # Decoys, by path or variable name, whose random parts are some kilobytes longer in this step.
    grown: tuple[str, ...] = ()
    # Seconds after which a step in which nothing works, prints or writes to `collect` has hung. 0 waits to the timeout.
    patience: float = 0
    # Rows and columns. Only `Turn.interact` sets them: the step then runs on a terminal, and is the box's last.
    terminal: tuple[int, ...] = ()
