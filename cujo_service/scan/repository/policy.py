"""A repository's `.cujo.yml`. It chooses commands, tools and hosts, within the operator's ceilings."""

import re
from collections.abc import Callable, Collection

import yaml

from cujo_sandbox.tools.catalogue import TOOLS
from cujo_sandbox.tools.dialects import tool_named
from cujo_service.errors import CujoError
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository import yaml_file
from cujo_service.scan.repository.allowances import read_allowances
from cujo_service.scan.repository.host_names import check_host
from cujo_service.scan.repository.policy_nodes import PolicyMistakeError, is_empty, items_of, key_hint, key_of, text_of
from cujo_service.scan.repository.tree import Tree
from cujo_service.settings.scan import ScanSettings
from cujo_service.text import one_line

POLICY_FILES = (".cujo.yml", ".cujo.yaml")
MAX_POLICY_BYTES = 64 * 2**10
MAX_SMOKE_CHECKS = 50
MAX_SERVICES = 8
MAX_VARIABLES = 100

_SERVERS = ("postgresql", "mysql", "mariadb", "redis", "valkey", "mongodb")
_VERSION = re.compile(r"[\w .*/<>=!~^|,+-]{1,100}")
_SMOKE = re.compile(r"(?i:GET\s+)?(http://(?:localhost|127\.0\.0\.1):\d{1,5}(?:/\S*)?)")


def read_policy(tree: Tree, ceilings: ScanSettings) -> Policy:
    for name in POLICY_FILES:
        if (content := tree.read(name)) is not None:
            return parse_policy(content, ceilings, name)
    return Policy()


def parse_policy(content: bytes, ceilings: ScanSettings, name: str = POLICY_FILES[0]) -> Policy:
    if len(content) > MAX_POLICY_BYTES:
        raise CujoError(f"{name} is larger than {MAX_POLICY_BYTES // 2**10} KB, which is Cujo's limit.")
    root = yaml_file.compose(content, name)
    if root is None or is_empty(root):
        return Policy()
    if not isinstance(root, yaml.MappingNode):
        raise CujoError(f"{name}:{root.start_mark.line + 1}: expected keys with values, such as `test: make check`.")
    values: dict[str, object] = {}
    lines: dict[str, int] = {}
    for key_node, node in root.value:
        key = key_of(key_node)
        try:
            _check_key(key, key_node, lines)
            lines[key] = key_node.start_mark.line + 1
            if not is_empty(node):
                values[key] = _READERS[key](node, ceilings)
        except PolicyMistakeError as mistake:
            raise CujoError(f"{name}:{mistake.line}: `{key}`: {mistake}.") from None
    if values.get("smoke") and "boot" not in values:
        raise CujoError(f"{name}:{lines['smoke']}: `smoke`: it needs `boot`, the command that starts the server.")
    policy = Policy.model_validate(values)
    hosts = {*policy.allow_hosts, *(entry.host for entry in policy.allow if entry.host)}
    if len(hosts) > ceilings.max_allow_hosts:
        problem = f"with `allow_hosts` it opens {len(hosts)} hosts, and the operator allows {ceilings.max_allow_hosts}"
        raise CujoError(f"{name}:{lines['allow']}: `allow`: {problem}.")
    return policy


def _check_key(key: str, node: yaml.Node, lines: dict[str, int]) -> None:
    if key in lines:
        raise PolicyMistakeError(node, f"it is already given on line {lines[key]}")
    if key not in _READERS:
        raise PolicyMistakeError(node, f"there is no such key ({key_hint(key, _READERS)})")


def _command(node: yaml.Node, _ceilings: ScanSettings) -> str:
    command = "\n".join(text_of(item) for item in items_of(node, 100))
    if len(command) > MAX_POLICY_BYTES:  # aliases can repeat a long line
        raise PolicyMistakeError(node, f"it is longer than {MAX_POLICY_BYTES:,} characters")
    return command


def _smoke(node: yaml.Node, _ceilings: ScanSettings) -> list[str]:
    urls = []
    for item in items_of(node, MAX_SMOKE_CHECKS):
        if not (match := _SMOKE.fullmatch(text_of(item))):
            raise PolicyMistakeError(item, "expected a line such as `GET http://localhost:8000/health`")
        urls.append(match[1])
    return urls


def _timeout(node: yaml.Node, ceilings: ScanSettings) -> int:
    text = text_of(node)
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise PolicyMistakeError(node, "expected a whole number of seconds, such as 600")
    if int(text) > ceilings.max_timeout:
        raise PolicyMistakeError(node, f"the operator allows at most {ceilings.max_timeout} seconds")
    return int(text)


def _hosts(node: yaml.Node, ceilings: ScanSettings) -> list[str]:
    hosts = set()
    for item in items_of(node, ceilings.max_allow_hosts):
        try:
            hosts.add(check_host(text_of(item)))
        except ValueError as error:
            raise PolicyMistakeError(item, str(error)) from error
    return sorted(hosts)


def _mode(node: yaml.Node, _ceilings: ScanSettings) -> str:
    if (mode := text_of(node).lower()) not in ("enforce", "advisory"):
        raise PolicyMistakeError(node, "expected `enforce` or `advisory`")
    return mode


def _regressions(node: yaml.Node, _ceilings: ScanSettings) -> str:
    if (answer := text_of(node).lower()) not in ("block", "warn"):
        raise PolicyMistakeError(node, "expected `block` or `warn`")
    return answer


def _wake(node: yaml.Node, _ceilings: ScanSettings) -> bool:
    answers = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    if (answer := text_of(node).lower()) not in answers:
        raise PolicyMistakeError(node, "expected `true` or `false`")
    return answers[answer]


def _pairs(node: yaml.Node, example: str) -> list[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise PolicyMistakeError(node, f"expected names with values, such as `{example}`")
    if len(node.value) > MAX_VARIABLES:
        raise PolicyMistakeError(node, f"it has {len(node.value)} entries, and the limit is {MAX_VARIABLES}")
    return list(node.value)


def _one_of(node: yaml.Node, written: str, known: Collection[str]) -> str:
    name = tool_named(written)
    if name not in known:
        raise PolicyMistakeError(node, f"Cujo has no `{one_line(written, 40)}`; it has {', '.join(known)}")
    return name


def _tools(node: yaml.Node, _ceilings: ScanSettings) -> dict[str, str]:
    tools = {}
    for name, version in _pairs(node, 'python: "3.13"'):
        if not _VERSION.fullmatch(text_of(version)) or not re.search(
            r"[0-9*]|latest|lts|stable", text_of(version).lower()
        ):
            raise PolicyMistakeError(version, "expected a version, such as `22` or `3.13`, or `latest`")
        tools[_one_of(name, text_of(name), TOOLS)] = text_of(version)
    return tools


def _services(node: yaml.Node, _ceilings: ScanSettings) -> list[str]:
    services = []
    for item in items_of(node, MAX_SERVICES):
        name, colon, version = text_of(item).partition(":")
        if colon and not re.fullmatch(r"[0-9][0-9.]{0,20}", version):
            raise PolicyMistakeError(item, "expected a name, or a name and a version such as `postgresql:16`")
        services.append(_one_of(item, name, _SERVERS) + colon + version)
    return services


def _env(node: yaml.Node, _ceilings: ScanSettings) -> dict[str, str]:
    env = {}
    for name, value in _pairs(node, "REGION: eu"):
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,200}", text_of(name)):
            raise PolicyMistakeError(name, "a variable's name holds only letters, digits and `_`")
        env[text_of(name)] = text_of(value)
    if sum(map(len, env.values())) > MAX_POLICY_BYTES:
        raise PolicyMistakeError(node, f"it is longer than {MAX_POLICY_BYTES:,} characters")
    return env


_READERS: dict[str, Callable[[yaml.Node, ScanSettings], object]] = {
    "install": _command,
    "test": _command,
    "boot": _command,
    "smoke": _smoke,
    "timeout": _timeout,
    "allow_hosts": _hosts,
    "mode": _mode,
    "wake": _wake,
    "tools": _tools,
    "services": _services,
    "env": _env,
    "setup": _command,
    "regressions": _regressions,
    "allow": lambda node, _ceilings: read_allowances(node),
}
