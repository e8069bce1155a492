"""Compiles the project in the working folder for waking, and has its tool note each module's class path."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from . import set_up
from .class_paths import recorded_class_paths


def main() -> None:
    root = Path(os.environ["CI_JAVA"])
    set_up.tools(root)
    set_up.caller(root)
    if any(Path.cwd() in (module, *module.parents) for module in recorded_class_paths(root)):
        return  # Gradle has done so after the tests
    if Path("pom.xml").exists():
        set_up.extension(root)
        command = ["mvn", "--fail-at-end", f"-Dmaven.ext.class.path={root}/extension", "test-compile"]
    else:
        command = ["gradle", "ciClassPath"]
    subprocess.run(command, check=False)
