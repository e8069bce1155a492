"""The graph of a lock file, which lists the packages of every platform."""

from collections import defaultdict

from cujo_service.scan.ecosystems.python.dependencies.graph import Node, closure, trace, unresolved
from cujo_service.scan.ecosystems.python.dependencies.uv_output import OTHER_PLATFORM, Nodes
from cujo_service.scan.ecosystems.python.locks.files import Locked
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests


def locked_nodes(entries: list[Locked], manifests: Manifests, maker: Nodes) -> list[Node]:
    members = [each for each in entries if each.member or manifests.is_itself(each.declared)]
    nodes = {each: _node(each, manifests, maker) for each in entries if each not in members}
    here: dict[str, list[Node]] = defaultdict(list)
    for entry, node in nodes.items():
        here[node.name] += [node] if maker.applies(entry.marker) else []
    for entry, node in nodes.items():
        node.needs = [each for name, marker in entry.needs if maker.applies(marker) for each in here[name]]

    asked = [(each.name or "", each.marker) for group in manifests.named.values() for each in group.requirements]
    asked += [need for member in members for need in member.needs]
    mentioned = {name for name, _ in asked} | {name for entry in nodes for name, _ in entry.needs}
    roots = [node for name, marker in asked if maker.applies(marker) for node in here[name]]
    roots += [node for name, found in here.items() if name not in mentioned for node in found]
    trace(roots)

    # Only a marker excuses a package. One that nothing leads to is examined all the same.
    ruled_out = {name for name, marker in asked if not maker.applies(marker)}
    ruled_out |= {name for entry in nodes for name, marker in entry.needs if not maker.applies(marker)}
    foreign = (node for entry, node in nodes.items() if node.name in ruled_out or not maker.applies(entry.marker))
    for node in set(closure(foreign)).difference(closure(roots)):
        node.elsewhere = node.requirement
        node.reason, node.other_platform, node.requirement = OTHER_PLATFORM, True, ""
    return list(nodes.values())


def _node(entry: Locked, manifests: Manifests, maker: Nodes) -> Node:
    if entry.declared.problem:
        return unresolved(entry.declared, entry.declared.problem)
    links = [manifests.reader.find_links(entry.folder, entry.declared.path)] if entry.folder else []
    node = maker.node(entry.declared, manifests.settings.options + links)
    node.declared = entry.declared
    return node
