"""The servers that a job starts: as its `services`, by `docker run`, or from a Compose file."""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.commands import Command, within
from cujo_service.scan.planning.services import Service, from_image, tool_for
from cujo_service.scan.planning.workflows.jobs import Job, filled
from cujo_service.scan.repository.fields import listed, mapping, strings, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_settings_file

# A service, or the name of a container that a box cannot stand in for.
Found = Service | str

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_COMPOSE_OPTIONS = ("-f", "--file", "-p", "--project-name", "--profile", "--env-file", "--wait-timeout", "-t")
_VARIABLE = re.compile(r"\$\$|\$(\w+)|\$\{(\w+)(?:(:?[-?+])([^{}]*))?\}")
_MAX_VALUE = 1_000  # characters of a variable that is filled in


def of_job(job: Job) -> Iterator[Found]:
    for name, each in mapping(job.fields.get("services")).items():
        fields = mapping(each)
        image = filled({"image": fields.get("image", each)}, job.context).values.get("image", name)
        ports = filled(dict(enumerate(listed(fields.get("ports")))), job.context).values.values()
        env = filled(fields.get("env"), job.context).values
        if image:  # an empty one is how a matrix switches a service off
            yield from_image(image, job.path, name, env, ports) or name


def of_command(tree: Tree, command: Command, path: str, env: Mapping[str, str]) -> list[Found] | None:
    """None if it is not one of Docker's that only starts or stops containers."""
    if command.program not in ("docker", "docker-compose"):
        return None
    words = command.words
    if "up" in words or ("compose" in " ".join(words[:2]) and "start" in words):
        return list(_of_compose(tree, command, env))
    if words[1:2] == ("run",) and (image := next(filter(tool_for, _plain_words(command)[::-1]), None)):
        variables = dict(each.partition("=")[::2] for each in command.values("-e", "--env"))
        name = "".join(command.values("--name")[:1])
        return [from_image(image, path, name, variables, command.values("-p", "--publish")) or image]
    return None if {"run", "exec", "build"}.intersection(words) else []


def _plain_words(command: Command) -> list[str]:
    pairs = zip(command.words, command.words[1:], strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in (*_COMPOSE_OPTIONS, "--name")]


def _of_compose(tree: Tree, command: Command, env: Mapping[str, str]) -> Iterator[Found]:
    paths = [within(command.folder, name) for name in command.values("-f", "--file")[:8]]
    for name in _COMPOSE_FILES:
        if not paths and (path := within(command.folder, name)) in tree:
            paths = [path, "{}.override{}".format(*posixpath.splitext(path))]
    if not paths:
        yield "the Compose file"
        return
    folder = posixpath.dirname(paths[0])
    variables = {**_env_file(tree, within(folder, ".env")), **env, **command.variables}
    services = _merged(tree, paths)
    asked = [word for word in _plain_words(command) if word in services]
    wanted = asked or [name for name, each in services.items() if not each.get("profiles")]
    for name in wanted:
        fields = services[name]
        depends = fields.get("depends_on")
        wanted += [each for each in map(text, listed(depends) or mapping(depends)) if each in services.keys() - wanted]
        own = _container_env(tree, folder, fields, variables)
        ports = [_substitute(_port(each), variables) for each in fields["ports"]]
        yield from_image(_substitute(text(fields.get("image")), variables), paths[0], name, own, ports) or name


def _merged(tree: Tree, paths: list[str]) -> dict[str, dict[str, Any]]:
    services: dict[str, dict[str, Any]] = {}
    for path in paths:
        with suppress(CujoError):
            for name, written in list(mapping(load_settings_file(tree, path).get("services")).items())[:100]:
                fields = mapping(mapping(written).get("<<")) | mapping(written)
                before = services.get(name, {"ports": [], "environment": {}})
                ports = before["ports"] + listed(fields.get("ports"))
                environment = before["environment"] | _pairs(fields.get("environment"))
                services[name] = before | fields | {"ports": ports, "environment": environment}
    return services


def _container_env(tree: Tree, folder: str, fields: dict[str, Any], variables: Mapping[str, str]) -> dict[str, str]:
    files = fields.get("env_file")
    env: dict[str, str] = {}
    for each in (listed(files) or [files])[:8]:
        env |= _env_file(tree, within(folder, text(each) or text(mapping(each).get("path"))))
    own = fields["environment"].items()
    return env | {name: _substitute(value, variables) or variables.get(name, "") for name, value in own}


def _pairs(value: object) -> dict[str, str]:
    return strings(value) or dict(text(each).partition("=")[::2] for each in listed(value))


def _port(value: object) -> str:
    fields = strings(value)
    return text(value) or f"{fields.get('published', '')}:{fields.get('target', '')}"


def _env_file(tree: Tree, path: str) -> dict[str, str]:
    from dotenv import dotenv_values

    # Without `interpolate=False` it would fill in this process's own variables.
    values = dotenv_values(stream=io.StringIO((tree.text(path) or "")[: 2**16]), interpolate=False)
    return {name: value or "" for name, value in values.items()}


def _substitute(written: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if match[0] == "$$":
            return "$"
        given = variables.get(match[1] or match[2], "")[:_MAX_VALUE]
        return given or (match[4] if match[3] in ("-", ":-") else "")

    return _VARIABLE.sub(value, written[:_MAX_VALUE])
