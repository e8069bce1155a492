"""Compares base's workflows, actions and hooks with head's, fetches what differs, and says what each box is to run."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.actions import provenance
from cujo_service.scan.ecosystems.actions.audit import WorkflowAudit, needs_audit
from cujo_service.scan.ecosystems.actions.hooks import CONFIG_PATH, HookRun, HookSource, hook_sources
from cujo_service.scan.ecosystems.actions.inventory import (
    Inventory,
    Reference,
    action_around,
    is_definition,
    is_named_by_action,
    remote_uses,
)
from cujo_service.scan.ecosystems.actions.job_waking import Stagehands, wake_errand
from cujo_service.scan.ecosystems.actions.library import ActionLibrary, UsedCode
from cujo_service.scan.ecosystems.actions.revisions import COMMIT, MAX_REVISIONS, Revision, Revisions
from cujo_service.scan.ecosystems.actions.selection import (
    Errand,
    StepSelection,
    lone_errand,
    names_one_of,
    names_secrets,
    secrets_of,
    steps_of,
)
from cujo_service.scan.ecosystems.actions.world import SecretValues
from cujo_service.scan.ecosystems.automation import Inspection, Perform, Workload
from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import ChangedPackage, Notice, Side
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.repository.code_host import CodeHost
from cujo_service.scan.repository.fields import text
from cujo_service.scan.repository.git import TooLargeError
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import MAX_SETTINGS_BYTES
from cujo_service.scan.workflows.model import Action, Uses
from cujo_service.scan.workflows.reading import MAX_WORKFLOWS, WORKFLOW_PATH
from cujo_service.text import one_line, some_of

_BY_HAND = "Review it by hand."
_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".js", ".cjs", ".mjs")  # of those that a box can run as they are


def reads(head: Tree, paths: Collection[str]) -> Iterator[str]:
    """Yield the paths of workflows, of pre-commit's settings, and of local actions with the files that they run."""
    for path in paths:
        folder = action_around(head, path)
        is_run = folder is not None and is_named_by_action(head, folder, path)
        if is_run or is_definition(path) or CONFIG_PATH.fullmatch(path):
            yield path


def is_touched(head: Tree, paths: Collection[str]) -> bool:
    if any(reads(head, paths)) or any(action_around(head, path) is not None for path in paths):
        return True
    scripts = _scripts(head, paths)
    workflows = sorted(filter(WORKFLOW_PATH.fullmatch, head.paths))[:MAX_WORKFLOWS] if scripts else []
    head.load(workflows)
    texts = (_bounded_text(head, path) or "" for path in workflows)
    return any(names_secrets(text) and names_one_of(text, scripts) for text in texts)


@contextmanager
def inspect(base: Tree, head: Tree, changes: Sequence[Change], host: CodeHost | None) -> Iterator[Inspection]:
    with ExitStack() as held:
        yield ActionsInspection(base, head, changes, Revisions(host, held))


class ActionsInspection(Inspection):
    def __init__(self, base: Tree, head: Tree, changes: Sequence[Change], revisions: Revisions) -> None:
        self._revisions, self._library = revisions, ActionLibrary(revisions)
        self.changed: list[ChangedPackage] = []
        self.remarks: list[Notice | Skipped] = []
        self.dates: dict[Package, datetime] = {}
        self._fetched: dict[Package, tuple[Revision, Revision | None]] = {}  # each with the one that it replaces
        self._hooks: dict[Side, list[HookRun]] = {"base": [], "head": []}
        paths = [change.new for change in changes if change.new]
        self._base, self._head = Inventory(base, paths), Inventory(head, paths)
        scripts = _scripts(head, paths)
        self._selection = StepSelection(self._base, self._head, self._compare_references(), scripts)
        self._secrets = SecretValues.made_up(self._texts_that_name_secrets(paths))
        self._old_paths = [
            *(workflow.path for workflow in self._base.workflows),
            *filter(is_definition, paths),
            *scripts,
        ]
        self.secrets = self._secrets.decoys
        for change in changes:
            if change.new and CONFIG_PATH.fullmatch(change.new):
                self._compare_hooks(change.old, change.new)
        self.audit = self._audit(changes)
        self.remarks += [
            Skipped(path, problem.rstrip("."), Effect.WARN, _BY_HAND, path)
            for path, problem in self._head.problems.items()
            if path in paths
        ]
        self.remarks += [*self._inputs_left_unexamined(), *self._selection.left_out()]

    def workload(self, side: Side) -> Workload | None:
        if side == "head":
            return self._workload(self._head, self._selection.on_head(), self._hooks[side])
        return self._workload(self._base, self._selection.on_base(), self._hooks[side])

    def hosts_named(self, package: Package, hosts: Collection[str]) -> list[str]:
        old = self._fetched[package][1] if package in self._fetched else None
        patterns = {host: f"(^|[^[:alnum:].-]){re.sub(r'[^a-z0-9-]', '[.]', host)}([^[:alnum:]-]|$)" for host in hosts}
        return [host for host, pattern in patterns.items() if old and old.tree.containing(pattern)]

    def releases(self, package: Package) -> tuple[dict[str, datetime], str]:
        return provenance.releases(self._fetched[package][0])

    def workload_of(self, package: Package, release: str) -> Workload | None:
        revision = self._fetched[package][0]
        sources = [run.source for run in self._hooks["head"] if run.revision is revision]
        if not sources:
            uses = Uses(f"{revision.written_name}@{release}")
            return self._workload(self._base, [lone_errand(uses, package.path or "")], [])
        found = self._revisions.get(revision.name, release)
        runs = [HookRun(sources[0], found, is_steered=False)] if isinstance(found, Revision) else []
        return self._workload(self._base, [], runs)

    def _texts_that_name_secrets(self, changed: Collection[str]) -> Iterator[str]:
        """Yield the workflows that may run, the likeliest first. A fetched one can name those that it inherits."""
        yield from (self._head.tree.text(each.path) or "" for each in self._head.workflows if each.path in changed)
        for used in self._reached(self._head, self._selection.on_head()):
            if used.workflow and used.revision:
                yield used.revision.tree.text(used.workflow.path) or ""
        for inventory in (self._head, self._base):
            yield from (inventory.tree.text(workflow.path) or "" for workflow in inventory.workflows)

    def _reached(self, inventory: Inventory, errands: Sequence[Errand]) -> list[UsedCode]:
        """Return all code from elsewhere that these steps use, at any depth."""
        steps = [step for errand in errands for step in errand.steps]
        steps += [step for action in _local_actions(inventory, errands) for step in action.steps]
        references = dict.fromkeys(remote_uses(steps))
        return [used for reference in references for used, _ in self._library.with_all_it_uses(reference)]

    @cached_property
    def _old_words(self) -> set[str]:
        """The words in base's workflows, and in its side of the changed actions and scripts."""
        texts = (_bounded_text(self._base.tree, path) or "" for path in self._old_paths)
        return {word for text in texts for word in re.findall(r"[\w.+-]+", text)}

    def _compare_references(self) -> dict[Reference, Reference]:
        """Add a row for each new `uses:`. Return those that are only another name for base's commit, with base's."""
        before, unmoved = set(self._base.references), {}
        kept = set(self._head.references)
        added = [reference for reference in dict.fromkeys(self._head.references) if reference not in before]
        if rest := added[MAX_REVISIONS:]:
            what = one_line(f"{len(rest):,} more actions, such as {rest[0].name}", 200)
            reason = f"one scan examines at most {MAX_REVISIONS}"
            self.remarks.append(Skipped(what, reason, Effect.WARN, "Split the change.", rest[0].path, rest[0].line))
        for reference in added[:MAX_REVISIONS]:
            namesakes = [old for old in self._base.references if old.name == reference.name]
            old = min(namesakes, key=lambda old: (old in kept, old.path != reference.path), default=None)
            new_code, old_code = self._library.get(reference), self._library.get(old) if old else None
            if old and old_code and new_code.revision and new_code.version == old_code.version:
                unmoved[reference] = old
            self._add_with_all_it_uses(reference, old)
        return unmoved

    def _add_with_all_it_uses(self, reference: Reference, old: Reference | None) -> None:
        replaced = [used for used, _ in self._library.with_all_it_uses(old)] if old else []
        for used, via in self._library.with_all_it_uses(reference):
            namesakes = [other for other in replaced if other.reference.name == used.reference.name]
            is_known = used.version in (other.version for other in namesakes) or used.reference in self._base.references
            if via and is_known:
                continue
            package = Package(used.reference.name, used.version, via=via, path=reference.path, line=reference.line)
            previous = namesakes[0] if namesakes else UsedCode(Reference("", "", "", "", None))
            self._add(package, used.revision, used.problem, previous.revision, previous.version)

    def _add(
        self, package: Package, new: Revision | None, problem: str, old: Revision | None, previous: str | None
    ) -> None:
        """Add a package's row, unless it has one, and whatever is doubtful about where its commit comes from."""
        is_published = False
        if new:
            try:
                self.remarks += provenance.doubts(new, package, self._pinning_line(package, new))
                is_published = provenance.is_own(new)
            except CujoError as error:
                what = f"where {package.name} {new.commit[:12]} comes from"
                self.remarks.append(Skipped(what, str(error), Effect.WARN, "Scan again.", package.path, package.line))
        rows = (row.examined.package for row in self.changed)
        if any((row.name, row.version) == (package.name, package.version) for row in rows):
            return
        is_unmoved = bool(new and old and new.commit == old.commit)
        if new:
            self._fetched[package], self.dates[package] = (new, old), new.date
        self.changed.append(
            ChangedPackage(
                examined=Examined(package, "" if is_unmoved else problem, only_warns=True),
                previous=previous,
                is_published=is_published,
                woken="nothing-to-wake" if is_unmoved else "not",
            )
        )

    def _pinning_line(self, package: Package, revision: Revision) -> str:
        """Return the line of the repository's that pins a package to its commit, if one does."""
        lines = (self._head.tree.text(package.path or "") or "").split("\n")
        line = lines[package.line - 1] if package.line and package.line <= len(lines) and not package.via else ""
        return line if revision.commit in line.lower() else ""

    def _compare_hooks(self, old_path: str | None, path: str) -> None:
        try:
            after = hook_sources(self._head.tree, path)
        except CujoError as error:
            self.remarks.append(Skipped(path, str(error).rstrip("."), Effect.WARN, _BY_HAND, path))
            return
        try:
            before = hook_sources(self._base.tree, old_path) if old_path else []
        except CujoError:
            before = []
        for source in after:
            if not source.rev:
                known = [hook for old in before for hook in old.hooks]
                if ids := [text(hook.get("id")) for hook in source.hooks if hook not in known]:
                    self._list_hook(source, f"Cujo runs a hook only for a new revision, and not {some_of(ids)}")
            elif source not in before:
                self._add_hook(source, before)
            elif all(source.hooks != old.hooks for old in before if old == source):
                self._list_hook(source, "only its settings changed, and Cujo runs a hook only for a new revision")

    def _add_hook(self, source: HookSource, before: Sequence[HookSource]) -> None:
        if not (name := self._revisions.name_at(source.url)):
            self._list_hook(source, "it is not on the GitHub that Cujo fetches from")
            return
        earlier = next((old for old in before if self._revisions.name_at(old.url) == name), None)
        found = self._revisions.get(name, source.rev)
        found_before = self._revisions.get(name, earlier.rev) if earlier else None
        old = found_before if isinstance(found_before, Revision) else None
        previous = old.commit if old else (earlier.rev if earlier else None)
        if isinstance(found, str):
            self._add(Package(name, source.rev, path=source.path, line=source.line), None, found, old, previous)
            return
        run = HookRun(source, found)
        if run.skipped_ids:
            # A new revision could get out of being run by naming another language.
            could_run = old and set(run.skipped_ids) - set(HookRun(source, old).skipped_ids)
            reason = f"Cujo runs only Python and Node packages, and not {some_of(run.skipped_ids)}"
            self._list_hook(source, reason, Effect.WARN if could_run else Effect.NONE)
        if run.hooks:
            self._add(Package(name, found.commit, path=source.path, line=source.line), found, "", old, previous)
        if run.hooks and found.commit != previous:
            self._hooks["head"].append(run)
            self._hooks["base"] += [HookRun(earlier, old)] if earlier and old else []

    def _list_hook(self, source: HookSource, reason: str, effect: Effect = Effect.NONE) -> None:
        what = one_line(f"the pre-commit hook {source.url} {source.rev}".rstrip(), 200)
        remedy = _BY_HAND if effect is Effect.WARN else ""
        self.remarks.append(Skipped(what, one_line(reason), effect, remedy, source.path, source.line))

    def _audit(self, changes: Sequence[Change]) -> WorkflowAudit | None:
        before: dict[str, str] = {}
        after: dict[str, str] = {}
        for change in changes:
            if change.new and is_definition(change.new) and (new := _bounded_text(self._head.tree, change.new)):
                old = _bounded_text(self._base.tree, change.old) if change.old and is_definition(change.old) else None
                if needs_audit(old, new) and change.new not in self._head.problems:
                    after[change.new] = new
                    before |= {change.new: old} if old else {}
        unpinned = {reference.name for reference in self._base.references if not COMMIT.fullmatch(reference.ref)}
        return WorkflowAudit(before, after, unpinned) if after else None

    def _inputs_left_unexamined(self) -> Iterator[Skipped]:
        """Yield a record for each changed step whose action, which base has too, cannot be run.

        It warns if the step names a secret that base never gives that action.
        """
        explained = {change.examined.package.name for change in self.changed if change.examined.reason}
        usual: dict[str, set[str]] = defaultdict(set)
        for step in (step for instance in self._base.jobs for step in steps_of(instance.job)):
            if step.uses:
                usual[step.uses.name] |= secrets_of(step)
        for errand in self._selection.on_head():
            for step in errand.steps:
                if not step.uses or step.uses.local_path is not None:
                    continue
                reference = Reference.of(step.uses, step.path)
                for used, via in self._library.with_all_it_uses(reference):
                    if used.problem and used.reference.name not in explained:
                        is_newly_trusted = not via and secrets_of(step) - usual[step.uses.name]
                        effect, remedy = (Effect.WARN, _BY_HAND) if is_newly_trusted else (Effect.NONE, "")
                        what = one_line(f"what {used.reference.name} does in its changed step", 200)
                        yield Skipped(what, used.problem, effect, remedy, reference.path, reference.line)
                        break

    def _workload(self, inventory: Inventory, errands: Sequence[Errand], hooks: Sequence[HookRun]) -> Workload | None:
        local = _local_actions(inventory, errands)
        usable = [used for used in self._reached(inventory, errands) if not used.problem]
        has_scripts = any(errand.companions or any(step.run for step in errand.steps) for errand in errands)
        if not (hooks or usable or local or has_scripts):
            return None

        def run(perform: Perform) -> Iterator[Skipped]:
            # Installs reach the registries, so they come before anything is woken.
            for hook in hooks:
                yield from hook.install(perform)
            for hook in hooks:
                hook.run(perform)
            hands = Stagehands(inventory, self._library, self._secrets, perform, self._old_words)
            for errand in errands:
                yield from wake_errand(hands, errand)

        revisions = [*(used.revision for used in usable if used.revision), *(hook.revision for hook in hooks)]
        checkouts = {revision.root: (revision.repository, revision.commit) for revision in revisions}
        needs = _node_for([*local, *(used.action for used in usable if used.action)])
        if not needs and any(hook.language == "node" for hook_run in hooks for hook in hook_run.hooks):
            needs = [Need("node")]
        return Workload(run, checkouts, needs)


def _bounded_text(tree: Tree, path: str) -> str | None:
    """Return a file's text, unless there is none or it is too large for a workflow. It may be a link to a large one."""
    with suppress(TooLargeError):
        if len(found := tree.text(path) or "") <= MAX_SETTINGS_BYTES:
            return found or None
    return None


def _scripts(head: Tree, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.endswith(_SCRIPT_ENDINGS) or head.is_executable(path)]


def _local_actions(inventory: Inventory, errands: Sequence[Errand]) -> list[Action]:
    return [action for each in errands for action in inventory.local_actions(each.instance, each.steps).values()]


def _node_for(actions: Iterable[Action]) -> list[Need]:
    """Return the need of a Node that is as new as the newest that an action is written for."""
    versions = [int(found[1]) for action in actions if (found := re.fullmatch(r"node(\d\d)", action.using))]
    return [Need("node", f">={max(versions)}")] if versions else []
