"""Examines changed gems: each is unpacked, its extensions are built, and then it and its plug-ins are loaded."""

import hashlib
import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel, TypeAdapter, ValidationError

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.batches import Import, left_to_examine
from cujo_service.scan.ecosystems.examining import (
    PATIENCE_SECONDS,
    SkipReason,
    dependencies_first,
    import_failure,
    run_import,
    step_failure,
)
from cujo_service.scan.ecosystems.interface import Resolution, Runner
from cujo_service.scan.ecosystems.ruby.bundle import (
    BundleAnswer,
    BundledGem,
    as_named,
    cached_archive,
    left_out,
    packages_of,
)
from cujo_service.scan.ecosystems.ruby.manifests import gemfile_in, gemspecs_in
from cujo_service.scan.ecosystems.ruby.project import bundle_of
from cujo_service.scan.ecosystems.ruby.scripts import ROOT, helper_command, helpers
from cujo_service.scan.ecosystems.ruby.waking import RubyLanguage
from cujo_service.scan.ecosystems.waking import FOLDER, Driver, WakeTarget
from cujo_service.scan.model.packages import Examined, Package
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line

_ELSEWHERE = SkipReason("Bundler does not install it on this platform and Ruby", other_platform=True)
_UNDER_A_CONDITION = "the Gemfile asks for it under a condition that does not hold in the box"


class _UnpackedGem(BaseModel):
    """What boxed/unpack.rb says of one gem."""

    problem: str = ""
    root: str = ""
    load_paths: list[str] = []
    commands: list[str] = []
    needs_build: bool = False


class GemResolution(Resolution):
    """Bundler runs once, to resolve. All later steps are without it, so no Gemfile's code passes for a gem's."""

    def __init__(self, runner: Runner, tree: Tree, folder: str) -> None:
        self._runner, self._tree, self._folder = runner, tree, folder
        self._work = f"{ROOT}/bundles/{hashlib.sha256(folder.encode()).hexdigest()[:12]}"
        self._gems: dict[str, BundledGem] = {}
        self._unpacked: dict[str, _UnpackedGem] = {}
        self._unbuilt: dict[str, str] = {}  # why, by name; empty for one that was built
        self._conditional: set[str] = set()
        self._problem = ""
        self.packages = self._resolve() if gemfile_in(tree, folder) or gemspecs_in(tree, folder) else []

    def _resolve(self) -> list[Package]:
        bundle, answer_file = bundle_of(self._tree, self._folder), f"{self._work}/bundle.json"
        # The project's settings could leave groups out, and gems that were unpacked for another folder must not count.
        env = {**bundle.env, "BUNDLE_IGNORE_CONFIG": "1", "GEM_HOME": f"{ROOT}/resolving"}
        if gemfile := gemfile_in(self._tree, self._folder):
            env["BUNDLE_GEMFILE"] = f"{CHECKOUT}/{gemfile}"
        report = self._runner.run(
            Phase.INSTALL,
            "bundle lock",
            helper_command("resolve.rb", self._work),
            cwd=self._folder,
            env=env,
            files={**bundle.files, **helpers("resolve.rb")},
            collect=[answer_file],
        )
        try:
            answer = BundleAnswer.model_validate_json(report.collected.get(answer_file, ""))
        except ValidationError:
            self._problem = step_failure("resolving it", report)
            return as_named(self._tree, self._folder)
        self._gems = {gem.name: gem for gem in answer.gems}
        unresolved = left_out(answer, self._tree)
        self._conditional = {package.name for package in unresolved}.difference(answer.declared)
        return [*packages_of(answer, self._tree, self._folder), *unresolved]

    def is_published(self, package: Package) -> bool:
        """A gem of the same name in another source would otherwise get the history of the default source's."""
        gems = self._with_needs([package.name])
        return bool(gems) and all(
            (gem.is_from_default or (gem.is_shipped and gem.name != package.name)) and not self._archive_of(gem)
            for gem in gems
        )

    def examine(self, packages: Sequence[Package]) -> list[Examined]:
        if self._problem:
            return [Examined(package, self._problem) for package in packages]
        names = {package.name for package in packages}
        gems = self._with_needs(package.name for package in packages)
        self._unpacked |= self._unpack("fetch the gems", [gem for gem in gems if gem.name not in self._unpacked])
        for gem in gems:
            if self._unpacked[gem.name].needs_build and gem.name not in self._unbuilt:
                self._unbuilt[gem.name] = self._build(gem)
        reasons = {gem.name: self._unpacked[gem.name].problem or self._unbuilt.get(gem.name, "") for gem in gems}
        # One whose extension does not build is loaded all the same, as far as it goes.
        loadable = [gem for gem in gems if gem.name in names and not self._unpacked[gem.name].problem]
        for gem in left_to_examine(self._runner, loadable, self._import_of, self._folder):
            job = self._import_of(gem)
            report = run_import(self._runner, gem.name, job.drivers, job.tried, cwd=self._folder, files=job.files)
            reasons[gem.name] = reasons[gem.name] or import_failure(report, job.tried)
        skip_reasons = {name: SkipReason(reason) for name, reason in reasons.items()}
        return [
            Examined(package, _UNDER_A_CONDITION, only_warns=True)
            if package.name in self._conditional
            else Examined(package, *skip_reasons.get(package.name, _ELSEWHERE))
            for package in packages
        ]

    def sleepers(self, others: Mapping[Package, str | None]) -> tuple[Driver, list[WakeTarget]]:
        gems = {self._gems[package.name].name: old for package, old in others.items() if package.name in self._unpacked}
        old_versions = [
            self._gems[name].model_copy(update={"version": old})
            for name, old in gems.items()
            if old and old != self._gems[name].version and not self._gems[name].root
        ]
        old = self._unpack("fetch the old versions", old_versions, f"{FOLDER}/old-gems")
        targets = [self._target_of(name, old.get(name)) for name in gems]
        # One that could not be resolved has no folder, and so counts as not woken.
        targets += [WakeTarget(f"{ROOT}/missing", package.name) for package in others if self._problem]
        return RubyLanguage().driver(), targets

    def _target_of(self, name: str, old: _UnpackedGem | None) -> WakeTarget:
        unpacked = self._unpacked[name]
        return WakeTarget(
            unpacked.root or self._gems[name].installed,
            name,
            endings=(".rb",),
            old=old.root if old else "",
            sites=tuple(self._load_paths(name)),
            commands=tuple(unpacked.commands),
        )

    def _with_needs(self, names: Iterable[str]) -> list[BundledGem]:
        """Return these gems and all that they need, dependencies first, but for those of other platforms."""

        def for_box(candidates: Iterable[str]) -> list[str]:
            return [name for name in candidates if name in self._gems and self._gems[name].is_for_box]

        order = dependencies_first(for_box(names), lambda name: for_box(self._gems[name].needs))
        return [self._gems[name] for name in order]

    def _load_paths(self, name: str) -> list[str]:
        """Return the folders from which a gem and those that it needs are required, its own first."""
        return [path for gem in self._with_needs([name])[::-1] for path in self._unpacked[gem.name].load_paths]

    def _archive_of(self, gem: BundledGem) -> str:
        archive = cached_archive(self._tree, self._folder, gem)
        return posixpath.join(CHECKOUT, archive) if archive else ""

    def _unpack(self, name: str, gems: Sequence[BundledGem], home: str = "") -> dict[str, _UnpackedGem]:
        """Download and unpack the gems, which runs none of their code. `home` replaces the box's folder of gems."""
        if not gems:
            return {}
        orders_file, answer_file = f"{self._work}/orders.json", f"{self._work}/unpacked.json"
        orders = [gem.model_dump() | {"full_name": gem.full_name, "archive": self._archive_of(gem)} for gem in gems]
        report = self._runner.run(
            Phase.INSTALL,
            name,
            helper_command("unpack.rb", self._work),
            env={"GEM_HOME": home} if home else {},
            files={**helpers("unpack.rb", "rows.rb"), orders_file: json.dumps(orders)},
            collect=[answer_file],
        )
        try:
            answers = TypeAdapter(dict[str, _UnpackedGem]).validate_json(report.collected.get(answer_file, ""))
        except ValidationError:
            answers = {}
        for answer in answers.values():
            answer.problem = answer.problem and one_line(f"fetching it failed: {answer.problem}")
        unanswered = _UnpackedGem(problem=step_failure("fetching it", report))
        return {gem.name: answers.get(gem.name, unanswered) for gem in gems}

    def _build(self, gem: BundledGem) -> str:
        """Build a gem's extensions, and return why that failed, if it did."""
        report = self._runner.run(
            Phase.INSTALL,
            f"build {gem.name}",
            helper_command("build.rb", gem.full_name),
            files=helpers("build.rb"),
            packages=[gem.name],
        )
        return "" if report.ok else step_failure("its build", report)

    def _import_of(self, gem: BundledGem) -> Import:
        root, stem = self._unpacked[gem.name].root, f"{self._work}/{gem.name}"
        command = helper_command("load.rb", gem.name, root, stem, str(PATIENCE_SECONDS))
        files = {**helpers("load.rb"), f"{stem}.paths": "\n".join(self._load_paths(gem.name))}
        return Import(gem.name, root, [command], f"{stem}.tried", files=files)
