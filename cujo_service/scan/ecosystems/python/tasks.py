"""Tells what a command of the Python world is for."""

import re
from dataclasses import replace

from cujo_service.scan.ecosystems.commands import Command, Role, role_by_name

_RUN_OPTIONS = (
    *("--with", "--with-requirements", "--with-editable", "--python", "-p", "--extra", "--group", "--only-group"),
    *("--no-group", "--package", "--project", "--directory", "--resolution", "--env-file", "--from", "--spec", "-w"),
)
_COVERAGE_OPTIONS = ("--source", "--rcfile", "--include", "--omit", "--concurrency", "--data-file", "--context")
_PYTHON = re.compile(r"(python|pypy)[\d.]*|\{env_?python\}|\$\{?PYTHON\}?")
_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "pipx", "rye", "pixi")
_OWN_RUNNER = re.compile(r"(run[_-]?tests?|tests?)\.py")
_MAX_WRAPPERS = 6


def unwrapped(command: Command) -> Command:
    """Without `uv run`, `python -m`, `coverage run` and their like."""
    for _ in range(_MAX_WRAPPERS):
        second = command.words[1] if len(command.words) > 1 else ""
        if command.program in _MANAGERS and second == "run":
            command = command.after(2, _RUN_OPTIONS)
        elif hatch_environment(command) and re.fullmatch(r".*:(python|pip|pytest)", command.words[2]):
            command = replace(command, words=(command.words[2].rpartition(":")[2], *command.words[3:]))
        elif command.words[:3] == ("uv", "tool", "run"):
            command = command.after(3, _RUN_OPTIONS)
        elif command.program == "uvx":
            command = command.after(1, _RUN_OPTIONS)
        elif command.program == "coverage" and second == "run":
            command = command.after(2, _COVERAGE_OPTIONS)
        elif _PYTHON.fullmatch(command.program) and "-c" not in command.words[:3]:
            command = command.after(1, ("-W", "-X"))
    return command


def hatch_environment(command: Command) -> str:
    """The `test` of `hatch run test:cov`."""
    is_run = command.words[:2] == ("hatch", "run") and len(command.words) > 2
    return command.words[2].rpartition(":")[0] if is_run else ""


def role(command: Command) -> Role | None:
    inner = unwrapped(command)
    if is_pytest(inner) or own_runner(command):
        return Role.TEST
    if _is_install(inner):
        return Role.INSTALL
    if inner.program == "build" or (inner.program in _MANAGERS and inner.words[1:2] == ("build",)):
        return Role.BUILD
    if inner.is_check or inner.program in ("coverage", "compileall"):
        return Role.CHECK
    return _task_role(inner, is_wrapped=inner is not command)


def is_pytest(command: Command) -> bool:
    return command.program in ("pytest", "py.test") and "--version" not in command.words


def own_runner(command: Command) -> tuple[str, ...]:
    """The words of a command that runs tests by unittest or a runner built on it; else none."""
    inner = unwrapped(command)
    arguments = inner.words[1:]
    if inner.program in ("unittest", "nose2") or (inner.program == "django" and "test" in arguments):
        return ("python", "-m", *inner.words)
    if inner.program == "django-admin" and "test" in arguments:
        return ("python", "-m", "django", *arguments)
    if _OWN_RUNNER.fullmatch(inner.program) or (inner.program == "manage.py" and "test" in arguments):
        return ("python", *inner.words)
    return ()


def _is_install(command: Command) -> bool:
    if re.fullmatch(r"pip[\d.]*|venv|virtualenv|ensurepip|pip-sync", command.program):
        return True
    if command.program == "setup.py":
        return "install" in command.words or "develop" in command.words
    if command.program == "maturin":
        return "develop" in command.words
    if command.program in ("source", "."):
        return command.words[-1].endswith("bin/activate")
    return command.program in (*_MANAGERS, "flit") and "build" not in command.words


def _task_role(command: Command, is_wrapped: bool) -> Role | None:
    """Task runners keep their commands in their own files, so the task's name has to tell."""
    names = [word for word in command.words[1:] if not word.startswith("-")]
    if command.program in ("tox", "nox"):
        chosen = ",".join(command.values("-e", "-s", "--session", "--sessions", "-f", "-m"))
        if {"--notest", "--version", "-l", "--list", "--install-only"}.intersection(command.words):
            return Role.CHECK
        return role_by_name(chosen or command.variables.get("TOXENV", "")) or Role.TEST
    if command.program == "hatch":
        if "pip" in names or "ensurepip" in names or "env" in names:
            return Role.INSTALL
        return role_by_name(" ".join(names))
    if command.program in ("poe", "task", "invoke", "inv", "duty"):
        return role_by_name(" ".join(names)) or (Role.CHECK if "check" in names else None)
    # As in `pdm run test`.
    return role_by_name(command.program) if is_wrapped and command.program.isalpha() else None
