"""What one folder's manifests bring in, as resolved in one box."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.python import uv
from cujo_service.scan.ecosystems.python.dependencies.graph import Node, closure, fingerprint, unresolved
from cujo_service.scan.ecosystems.python.dependencies.resolver import Resolver
from cujo_service.scan.ecosystems.python.dependencies.uv_output import OTHER_PLATFORM, Nodes
from cujo_service.scan.ecosystems.python.examine import Examiner
from cujo_service.scan.ecosystems.python.locks.graph import locked_nodes
from cujo_service.scan.ecosystems.python.manifests.declared import Group
from cujo_service.scan.ecosystems.python.manifests.embedded import embedded_groups
from cujo_service.scan.ecosystems.python.manifests.groups import all_groups
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.scripts import home_of
from cujo_service.scan.ecosystems.python.waking import sleepers
from cujo_service.scan.ecosystems.waking import Driver, WakeTarget
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase


class PythonResolution(Resolution):
    def __init__(self, runner: Runner, manifests: Manifests) -> None:
        self._runner, self._manifests = runner, manifests
        self._home = home_of(manifests.folder)
        groups = all_groups(manifests) if manifests.exist else []
        groups += embedded_groups(manifests)
        self._groups = groups
        nodes = self._resolve(groups) if groups or manifests.locks else []
        self._nodes = {node.package: node for node in _distinct(nodes)}
        self._examiner = Examiner(runner, manifests.folder, self._nodes.values())
        self.packages = list(self._nodes)

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        nodes = [self._nodes[package] for package in packages]
        return self._examiner.examine(nodes)

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        nodes = {self._nodes[package]: version for package, version in others.items()}
        return sleepers(self._runner, self._manifests.folder, self._examiner.installed, nodes)

    @property
    def runs_own_code(self) -> bool:
        """uv builds a folder or an archive to learn what it needs."""
        lines = [
            line for group in self._groups for line in (*group.options, *(each.text for each in group.requirements))
        ]
        lines += [node.requirement for node in self._nodes.values()]
        return any("://" in line for line in lines)

    def release(self, package: Package) -> str:
        """By hash, since a registry lets a version gain archives."""
        nodes = closure([self._nodes[package]])
        if not all(node.archives and node.requirement and "://" not in node.requirement for node in nodes):
            return ""
        return "\n".join(sorted(f"{node.requirement} {fingerprint(node.archives)}" for node in nodes))

    def _resolve(self, groups: list[Group]) -> list[Node]:
        manifests = self._manifests
        command = f"{uv.create_venv(manifests, f'{self._home}/venv')} && {self._home}/venv/bin/python -V"
        report = self._runner.run(Phase.INSTALL, "uv venv", command, cwd=manifests.folder, env=uv.UV_ENV)
        if not report.ok or not (version := re.search(r"^Python (\d+\.\d+\.\d+)", report.output, re.MULTILINE)):
            declared = [each for group in groups for each in group.requirements]
            declared += [each.declared for each in manifests.locked if not each.member]
            return [unresolved(each, uv.explain(report.output) or "the box did not answer") for each in declared]

        maker, nodes, usable = Nodes(manifests, version[1]), [], []
        for group in groups:
            nodes += [unresolved(each, each.problem) for each in group.constraints if each.problem]
            lines = []
            for each in group.requirements:
                if each.problem:
                    nodes.append(unresolved(each, each.problem))
                elif maker.applies(each.marker):
                    lines.append(each)
                else:
                    nodes.append(unresolved(each, OTHER_PLATFORM, other_platform=True))
                    nodes[-1].elsewhere = uv.as_file([each], group.options)
            usable += [replace(group, requirements=lines)] if lines else []
        attempts = Resolver(self._runner, manifests, self._home).resolve(usable)
        nodes += [node for attempt in attempts for node in maker.from_attempt(attempt)]
        return nodes + [node for lock in manifests.locks.values() for node in locked_nodes(lock, manifests, maker)]


def _distinct(nodes: list[Node]) -> list[Node]:
    """One node for each build of a package, with the most direct mention of it.

    A release that one group takes from the index and a lock file holds by hash is one build: the one with the hash.
    """
    nodes = sorted(
        nodes, key=lambda node: (not node.other_platform, len(node.via), not (node.declared and node.declared.line))
    )
    hashed = {
        (node.name, node.version): node
        for node in nodes
        if "--hash" in node.requirement and " @ " not in node.requirement and not node.reason
    }
    chosen: dict[tuple[str, str | None, str], Node] = {}
    for node in nodes:
        if not node.source and (twin := hashed.get((node.name, node.version))):
            node.source, node.requirement = twin.source, twin.requirement
        chosen.setdefault((node.name, node.version, node.source), node)
    return list(chosen.values())
