"""Starts the driver in Ruby. A script may change in a repository that is no Ruby project, whose box has none."""

import os
import shutil
import sys

from ...boxed.wake_task import Task  # the box has these folders under another name


def main() -> None:
    if ruby := shutil.which("ruby"):
        os.execv(ruby, [ruby, *sys.argv[1:]])
    task = Task()
    for file in task.files:
        task.failed(file["path"], "the box has no Ruby")
    task.finish()
