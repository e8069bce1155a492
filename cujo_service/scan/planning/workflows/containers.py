"""The servers that a job starts: as its `services`, by `docker run`, or from a Compose file."""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.commands import Command, within
from cujo_service.scan.planning.services import WantedServer, from_image, tool_for
from cujo_service.scan.repository.fields import listed, mapping, strings, text
from cujo_service.scan.repository.policy import MAX_SERVICES
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import load_settings_file
from cujo_service.scan.workflows.expressions import filled
from cujo_service.scan.workflows.instances import JobInstance

# A service, or the name of a container that a box cannot stand in for.
Found = WantedServer | str

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_COMPOSE_OPTIONS = ("-f", "--file", "-p", "--project-name", "--profile", "--env-file", "--progress", "--ansi")
# Every other option of `docker run` takes a value.
_SWITCH = re.compile(
    r"-[ditPq]+|--(detach|rm|tty|interactive|init|privileged|read-only|quiet|publish-all)|-.*=.*|-\w\S+"
)
_MAX_CONTAINERS = 100  # of one Compose file
_VARIABLE = re.compile(r"\$\$|\$(\w+)|\$\{(\w+)(?:(:?[-?+])([^{}]*))?\}")
_MAX_VALUE = 1_000  # characters of a variable that is filled in


def of_job(instance: JobInstance) -> Iterator[Found]:
    context = instance.context()
    for name, container in list(instance.job.services.items())[:_MAX_CONTAINERS]:
        image = filled({"image": container.image}, context).values.get("image", name)
        ports = filled({port: port for port in container.ports}, context).values.values()
        env = filled(container.env, context).values
        if image:  # an empty one is how a matrix switches a service off
            yield from_image(image, instance.job.path, name, env, ports) or name


def of_command(tree: Tree, command: Command, path: str, env: Mapping[str, str]) -> list[Found] | None:
    """None if it is not one of Docker's that only starts or stops containers. Raises for a bad Compose file."""
    if command.program not in ("docker", "docker-compose"):
        return None
    is_compose = command.program == "docker-compose" or command.words[1:2] == ("compose",)
    action = command.after(2 if is_compose and command.program == "docker" else 1, _COMPOSE_OPTIONS)
    if is_compose and action.program in ("up", "start"):
        return list(_of_compose(tree, command, action.words[1:], {**env, **command.variables}))
    if not is_compose and action.program == "run" and (service := _of_run(action, path, env)):
        return [service]
    return None if {"run", "exec", "build"}.intersection(command.words) else []


def _of_run(run: Command, path: str, env: Mapping[str, str]) -> WantedServer | None:
    at = 1
    while at < len(run.words) and run.words[at].startswith("-"):
        at += 1 if _SWITCH.fullmatch(run.words[at]) else 2
    options = Command(tuple(_substitute(word, env) for word in run.words[:at]))
    image = _substitute("".join(run.words[at : at + 1]), env)
    variables = dict(each.partition("=")[::2] for each in options.values("-e", "--env"))
    variables = {name: value or env.get(name, "") for name, value in variables.items()}
    return from_image(image, path, "".join(options.values("--name")[:1]), variables, options.values("-p", "--publish"))


def _of_compose(tree: Tree, command: Command, arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[Found]:
    paths = [within(command.folder, name) for name in command.values("-f", "--file")[:8]]
    for name in _COMPOSE_FILES:
        if not paths and (path := within(command.folder, name)) in tree:
            paths = [path, "{}.override{}".format(*posixpath.splitext(path))]
    if not paths or paths[0] not in tree:
        raise CujoError("the file is not in the repository")
    folder = posixpath.dirname(paths[0])
    variables = {**env_file(tree, within(folder, ".env")), **env}
    services = _merged(tree, paths)
    wanted = [name for name in services if name in arguments]
    wanted = wanted or [name for name, each in services.items() if not each.get("profiles")]
    servers = 0
    for name in wanted:
        fields = services[name]
        depends = set(map(text, listed(fields.get("depends_on")) or mapping(fields.get("depends_on"))))
        wanted += sorted(depends.intersection(services).difference(wanted))
        image = _substitute(text(fields.get("image")), variables)
        if tool_for(image) and servers < MAX_SERVICES:
            servers += 1
            ports = [_substitute(_port(each), variables) for each in fields["ports"]]
            yield from_image(image, paths[0], name, _container_env(tree, folder, fields, variables), ports) or name
        else:
            yield name


def _merged(tree: Tree, paths: list[str]) -> dict[str, dict[str, Any]]:
    services: dict[str, dict[str, Any]] = {}
    for path in paths:
        for name, written in list(mapping(load_settings_file(tree, path).get("services")).items())[:_MAX_CONTAINERS]:
            fields = mapping(written)
            before = services.get(name, {"ports": [], "environment": {}})
            ports = before["ports"] + listed(fields.get("ports"))
            environment = before["environment"] | _pairs(fields.get("environment"))
            services[name] = before | fields | {"ports": ports, "environment": environment}
    return services


def _container_env(tree: Tree, folder: str, fields: dict[str, Any], variables: Mapping[str, str]) -> dict[str, str]:
    files = fields.get("env_file")
    env: dict[str, str] = {}
    for each in (listed(files) or [files])[:8]:
        env |= env_file(tree, within(folder, text(each) or text(mapping(each).get("path"))))
    own = fields["environment"].items()
    return env | {name: _substitute(value, variables) or variables.get(name, "") for name, value in own}


def _pairs(value: object) -> dict[str, str]:
    return strings(value) or dict(text(each).partition("=")[::2] for each in listed(value))


def _port(value: object) -> str:
    fields = strings(value)
    return text(value) or f"{fields.get('published', '')}:{fields.get('target', '')}"


def env_file(tree: Tree, path: str) -> dict[str, str]:
    from dotenv import dotenv_values

    # Without `interpolate=False` it would fill in this process's own variables.
    values = dotenv_values(stream=io.StringIO((tree.text(path) or "")[: 2**16]), interpolate=False)
    return {name: value or "" for name, value in values.items()}


def _substitute(written: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if match[0] == "$$":
            return "$"
        given = variables.get(match[1] or match[2], "")[:_MAX_VALUE]
        if match[3] in ("+", ":+"):
            return match[4] if given else ""
        return given or (match[4] if match[3] in ("-", ":-") else "")

    return _VARIABLE.sub(value, written[:_MAX_VALUE])[:_MAX_VALUE]
