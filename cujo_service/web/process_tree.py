"""Arranges a step's processes as a tree, with what each one touched, and decides what a reader sees first."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cujo_service.scan.model.result import Evidence, FileRecord, ProcessRecord, StepRecord

MAX_DEPTH = 12  # deeper processes are drawn at this depth, which still fits a phone
MAX_PLAIN_SIBLINGS = 6  # processes that touched nothing new are folded past this many under one parent


@dataclass(eq=False)
class ProcessNode:
    """A process. The root stands for the step, and holds what no process is known to have done."""

    process: ProcessRecord | None = None
    parent: "ProcessNode | None" = None
    depth: int = 0
    children: list["ProcessNode"] = field(default_factory=list)
    touched: list[Evidence] = field(default_factory=list)
    files: list[FileRecord] = field(default_factory=list)
    # These count the whole subtree.
    size: int = 0
    new: int = 0
    touches: int = 0
    new_touches: int = 0

    def split_children(self) -> tuple[list["ProcessNode"], list["ProcessNode"]]:
        """The children to show, and those to fold. Whatever touched something new is shown, and alone."""
        shown = [child for child in self.children if child.new_touches]
        if not shown:
            shown = sorted(self.children, key=lambda child: not (child.new or child.touches))[:MAX_PLAIN_SIBLINGS]
        kept = set(shown)
        folded = [child for child in self.children if child not in kept]
        return [child for child in self.children if child in kept], folded


class ProcessTree:
    def __init__(self, step: StepRecord, evidence: Sequence[Evidence]) -> None:
        self.root = ProcessNode()
        self.helpers: list[ProcessRecord] = []  # Cujo's own, which would only hide what the code did
        self._nodes: dict[int | None, ProcessNode] = {}
        # One of Cujo's own stays in the tree if it touched something, or started code that is not Cujo's.
        telling = {row.process for row in evidence} | {child.parent for child in step.processes if not child.by_cujo}
        nodes = []
        for process in sorted(step.processes, key=lambda process: process.id):
            if process.by_cujo and process.id not in telling:
                self.helpers.append(process)
                self._nodes[process.id] = self._node(process.parent)
            else:
                nodes.append(self._add(process))
        for row in evidence:
            self._node(row.process).touched.append(row)
        for file in step.files:
            self._node(file.process).files.append(file)
        _add_up([self.root, *nodes])

    def _node(self, process: int | None) -> ProcessNode:
        return self._nodes.get(process, self.root)

    def _add(self, process: ProcessRecord) -> ProcessNode:
        # Only an earlier process can be a parent, so a forged report cannot make a loop.
        parent = self._node(process.parent)
        if parent.depth == MAX_DEPTH and parent.parent:
            parent = parent.parent
        node = self._nodes[process.id] = ProcessNode(process, parent, parent.depth + 1)
        parent.children.append(node)
        return node


def _add_up(parents_first: Sequence[ProcessNode]) -> None:
    for node in reversed(parents_first):
        node.touches += len(node.touched)
        node.new_touches += sum(row.new for row in node.touched)
        if node.process and node.parent:
            node.size += node.process.count
            node.new += node.process.count if node.process.new else 0
            node.parent.size += node.size
            node.parent.new += node.new
            node.parent.touches += node.touches
            node.parent.new_touches += node.new_touches
