"""Runs rustc and rustdoc on an edited copy of one target, with the options that Cargo would give them."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...boxed.replays import RecordedRun

# Cargo builds the dependencies through it. The marked command it writes down and does not run.
_WRAPPER = """#!/bin/bash
[[ " $* " == *" --cfg ci_capture "* ]] || exec "$@"
{ printf '%s\\0' 0 "$PWD" $# "$@"; env -0; } >"$CI_CAPTURE"
exit 1
"""
_KEPT_OPTIONS = ("--crate-name", "--edition", "--cfg", "--extern", "-L", "-l")
_LINKING = "-Clink-arg=-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition"


class BuildError(Exception):
    """Says why a target cannot be built."""


def capture(selection: list[str], cwd: str, folder: Path) -> RecordedRun:
    """Build what the selected target depends on, and return the command by which Cargo would compile it."""
    wrapper, record = folder / "capture", folder / "command"
    wrapper.write_text(_WRAPPER)
    wrapper.chmod(0o755)
    record.unlink(missing_ok=True)
    command = ["cargo", "rustc", "--offline", "--quiet", "--color=never", *selection, "--", "--cfg", "ci_capture"]
    variables = {**os.environ, "RUSTC_WRAPPER": str(wrapper), "CI_CAPTURE": str(record)}
    ended = subprocess.run(
        command, cwd=cwd, env=variables, capture_output=True, text=True, errors="replace", check=False
    )
    if not record.exists():
        raise BuildError(_first_error(ended.stderr))
    return RecordedRun.read(record)


class Target:
    """A library or a program. Its copy is a tree of links, in which only the edited files are real."""

    def __init__(self, command: RecordedRun, folder: Path) -> None:
        self._command, self._folder, self._copy = command, folder, folder / "copy"
        arguments = command.arguments
        self._options = [argument for argument in arguments if argument.startswith("--edition=")]
        for option, value in zip(arguments, arguments[1:]):
            # For a library Cargo names only the descriptions of its dependencies, and a program needs their code.
            self._options += [option, value.replace(".rmeta", ".rlib")] if option in _KEPT_OPTIONS else []
        self.root = os.path.join(command.folder, next(argument for argument in arguments if argument.endswith(".rs")))
        self.is_macro = "proc-macro" in arguments
        self.first_error = ""  # of the last build

    def edit(self, path: str, text: str) -> None:
        real, place = Path("/"), self._copy
        for name in Path(path).parts[1:]:
            if place.is_symlink():
                place.unlink()
            if not place.exists():
                place.mkdir()
                for entry in real.iterdir():
                    (place / entry.name).symlink_to(entry)
            real, place = real / name, place / name
        place.unlink()
        place.write_bytes(text.encode())

    def original(self, name: str) -> str | None:
        """Return the real path of a file in the copy. Nothing for one that the crate takes from elsewhere."""
        path = os.path.normpath(os.path.join(self._command.folder, name))
        return path.removeprefix(str(self._copy)) if path.startswith(f"{self._copy}/") else None

    def describe(self) -> dict[str, Any]:
        """Return rustdoc's JSON for all of its items."""
        output = self._folder / "described"
        options = [word for before, word in zip(["", *self._options], self._options) if "-l" not in (before, word)]
        everything = ["--document-private-items", "--document-hidden-items", "--output-format=json", f"-o{output}"]
        ended = self._run("rustdoc", "--crate-type=lib", "-Zunstable-options", *everything, *options)
        if ended.returncode:
            raise BuildError(_first_error(ended.stderr))
        [file] = output.glob("*.json")
        described: dict[str, Any] = json.loads(file.read_bytes())
        file.unlink()
        return described

    def build(self, program: Path, runtime: Path) -> set[tuple[str | None, int]]:
        """Build it as a program whose `main` is the runtime's. Returns the places that errors point at, or none."""
        ours = ["--crate-type=bin", "-Zcrate-attr=no_main", f"--extern={runtime.stem.removeprefix('lib')}={runtime}"]
        ended = self._run(
            "rustc", *ours, *self._options, "--error-format=json", "-Cstrip=symbols", _LINKING, f"-o{program}"
        )
        messages = (json.loads(line) for line in ended.stderr.split("\n") if line.startswith("{"))
        errors = [message for message in messages if message.get("level") == "error"]
        self.first_error = errors[0]["message"] if errors else "the compiler was stopped"
        places = {(self.original(span["file_name"]), span["line_start"]) for span in _spans(errors)}
        return (places or {(None, 0)}) if ended.returncode else set()

    def _run(self, program: str, *options: str) -> subprocess.CompletedProcess[str]:
        variables = {**self._command.variables, "RUSTC_BOOTSTRAP": "1", "CARGO_MAKEFLAGS": ""}
        command = [program, f"{self._copy}{self.root}", "--cap-lints=allow", *options]
        return subprocess.run(
            command,
            cwd=self._command.folder,
            env=variables,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )


def _spans(node: Any) -> Iterator[dict[str, Any]]:
    """Every span in some messages, those of their notes and of the macros that they passed through too."""
    if isinstance(node, dict) and "file_name" in node:
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _spans(child)


def _first_error(output: str) -> str:
    lines = output.strip().split("\n")
    return next((line for line in lines if line.startswith("error")), lines[-1])
