"""Reads yarn.lock: Yarn 1's own format, and the YAML of later versions."""

import base64
import posixpath
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, unquote

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.node.locks.graph import Graph, Pin, local_url, real_name, split_spec, yaml_key_lines
from cujo_service.scan.ecosystems.node.manifests.package_json import NpmRequirement
from cujo_service.scan.repository.fields import mapping, strings
from cujo_service.scan.repository.yaml_file import load_documents

_CLASSIC_FIELD = re.compile(r'("[^"]*"|[^\s"]+) +(\S.*)')


def read_yarn_lock(text: str, path: str, declared: Sequence[NpmRequirement]) -> Graph:
    berry = re.search(r"^\"?__metadata\"?:", text, re.MULTILINE)
    entries = mapping(next(iter(load_documents(text, path)), None)) if berry else _parse_classic(text, path)
    lines, folder = yaml_key_lines(text), posixpath.dirname(path)
    pins: dict[str, Pin] = {}
    by_descriptor: dict[str, Pin] = {}
    for key, entry in entries.items():
        descriptors = [descriptor.strip().strip('"') for descriptor in key.split(",")]
        pin = _berry_pin(strings(entry), folder) if berry else _classic_pin(descriptors, strings(entry), folder)
        if pin:
            pin.path, pin.line = path, lines.get(key.strip('"'))
            pins[key] = pin
            by_descriptor |= {descriptor.partition("::")[0]: pin for descriptor in descriptors}

    def look_up(alias: str, spec: str) -> Pin | None:
        return by_descriptor.get(f"{alias}@{spec}") or by_descriptor.get(f"{alias}@npm:{spec}")

    # `resolutions` make Yarn list a package under a range that none of its dependents asked for.
    by_name = {split_spec(descriptor)[0]: pin for descriptor, pin in by_descriptor.items()}
    for key, pin in pins.items():
        entry = mapping(entries[key])
        optional = strings(entry.get("optionalDependencies"))
        for alias, spec in (strings(entry.get("dependencies")) | optional).items():
            if child := look_up(alias, spec) or by_name.get(alias):
                pin.edges[alias] = child
                child.optional |= alias in optional or mapping(mapping(entry.get("dependenciesMeta")).get(alias)).get(
                    "optional"
                ) in (True, "true")
    roots = {each: pin for each in declared if (pin := look_up(each.alias, each.spec))}
    return Graph(list(pins.values()), roots)


def _parse_classic(text: str, path: str) -> dict[str, Any]:
    """Blocks are indented by two spaces, and a field is a key, a space and a value."""
    blocks: list[dict[str, Any]] = [{}]
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if not content or content.startswith("#"):
            continue
        depth = (len(line) - len(line.lstrip(" "))) // 2
        field = _CLASSIC_FIELD.fullmatch(content)
        if depth >= len(blocks) or not (content.endswith(":") or (field and depth)):
            raise CujoError(f"{path}, line {number}: this is not Yarn's lock format")
        del blocks[depth + 1 :]
        if content.endswith(":"):
            blocks.append({})
            blocks[depth][content[:-1]] = blocks[-1]
        elif field:
            blocks[depth][field[1].strip('"')] = field[2].strip('"')
    return blocks[0]


def _classic_pin(descriptors: list[str], facts: dict[str, str], folder: str) -> Pin:
    alias, spec = split_spec(descriptors[0])
    url, integrity = facts.get("resolved", ""), facts.get("integrity", "")
    if archive := re.fullmatch(r"(.*\.(?:tgz|tar\.gz))#([0-9a-f]{40})", url):
        url, integrity = archive[1], integrity or f"sha1-{base64.b64encode(bytes.fromhex(archive[2])).decode()}"
    return Pin(real_name(alias, spec), facts.get("version"), local_url(url or spec, folder) or url, integrity)


def _berry_pin(facts: dict[str, str], folder: str) -> Pin | None:
    """None for a workspace member, and for a patch: what it patches has an entry of its own."""
    name, reference = split_spec(facts.get("resolution", ""))
    reference, _, parameters = reference.partition("::")
    if not name or reference.startswith(("workspace:", "patch:")):
        return None
    bound = {key: values[0] for key, values in parse_qs(parameters).items()}
    member = unquote(bound.get("locator", "")).partition("@workspace:")[2]
    if reference.startswith("npm:"):
        url = bound.get("__archiveUrl", "")
    else:
        url = local_url(reference.partition("#")[0], posixpath.join(folder, member))
        url = url or re.sub(r"^(?:git\+)?(.*)#commit=", r"git+\1#", reference)
    platform: dict[str, list[str]] = {}
    for key, value in re.findall(r"\b(os|cpu|libc)=(\w+)", facts.get("conditions", "")):
        platform.setdefault(key, []).append(value)
    # The version that is downloaded is the one in the resolution, whatever the entry says.
    version = reference.removeprefix("npm:") if reference.startswith("npm:") else facts.get("version")
    return Pin(name, version, url, checksum=facts.get("checksum", ""), platform=platform)
