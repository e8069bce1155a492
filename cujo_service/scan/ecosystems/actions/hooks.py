"""Reads which revisions of hooks pre-commit is told to use, and installs and runs one as pre-commit does."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.actions.revisions import Revision
from cujo_service.scan.ecosystems.automation import Cue, Perform
from cujo_service.scan.ecosystems.examining import step_failure
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import WrittenStep
from cujo_service.scan.model.result import Phase
from cujo_service.scan.repository.fields import listed, mapping, text
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.repository.yaml_file import line_of, load_documents, load_settings_file
from cujo_service.scan.workflows.reading import texts
from cujo_service.text import one_line

HOOK_SECONDS = 20
MAX_HOOKS = 50  # of one repository

CONFIG_PATH = re.compile(r"(.*/)?\.pre-commit-config\.ya?ml")
_MANIFEST = ".pre-commit-hooks.yaml"
# Each runs in the hook's repository, and leaves its programs in `.env/bin`. `$@` holds further packages.
_INSTALLS = {
    "python": 'uv venv --quiet --no-config --no-project .env && uv pip install --no-config --python .env . "$@"',
    "node": (
        "npm install --include=dev --ignore-scripts=false --no-audit --no-fund && "
        'npm install --global --prefix .env --ignore-scripts=false --no-audit --no-fund . "$@"'
    ),
}


@dataclass(frozen=True)
class HookSource:
    """One entry under `repos`. Only its address and revision count in its equality."""

    url: str
    rev: str
    path: str = field(compare=False)
    line: int | None = field(compare=False)
    hooks: tuple[Mapping[str, object], ...] = field(compare=False)


@dataclass(frozen=True)
class _Hook:
    language: str
    command: str
    extras: tuple[str, ...]  # its `additional_dependencies`


def hook_sources(tree: Tree, path: str) -> list[HookSource]:
    """Return the entries, with no `rev` for the repository's own hooks. Raises `CujoError` for invalid YAML."""
    sources = []
    for entry in listed(load_settings_file(tree, path).get("repos")):
        fields = mapping(entry)
        hooks = tuple(map(mapping, listed(fields.get("hooks"))))
        rev = text(fields.get("rev"))
        sources.append(HookSource(text(fields.get("repo")), rev, path, line_of(entry, "rev" if rev else "repo"), hooks))
    return sources


class HookRun:
    """The hooks that one entry takes from one revision. With `is_steered`, they have the entry's own settings."""

    def __init__(self, source: HookSource, revision: Revision, *, is_steered: bool = True) -> None:
        self.source, self.revision = source, revision
        try:
            manifest = next(iter(load_documents(revision.tree.read(_MANIFEST) or b"", _MANIFEST)), None)
        except CujoError:
            manifest = None
        defined = {text(mapping(hook).get("id")): mapping(hook) for hook in listed(manifest)}
        self.hooks: list[_Hook] = []
        self.skipped_ids: list[str] = []  # the ids of those that are neither Python nor Node packages
        for place, chosen in enumerate(source.hooks):
            fields = {**defined.get(text(chosen.get("id")), {}), **(chosen if is_steered else {})}
            if text(fields.get("language")) in _INSTALLS and place < MAX_HOOKS:
                command = f"{text(fields.get('entry'))} {shlex.join(texts(fields.get('args')))}"
                self.hooks.append(
                    _Hook(text(fields["language"]), command, texts(fields.get("additional_dependencies")))
                )
            else:
                self.skipped_ids.append(text(chosen.get("id")))

    def install(self, perform: Perform) -> Iterator[Skipped]:
        """Install it once for each language, and yield a record if that fails."""
        name = self.revision.name
        for language in dict.fromkeys(hook.language for hook in self.hooks):
            extras = (extra for hook in self.hooks if hook.language == language for extra in hook.extras)
            command = f"cd {self.revision.root} && set -- {shlex.join(dict.fromkeys(extras))} && {_INSTALLS[language]}"
            report = perform(Cue(f"install {name}", command, self._written, name, Phase.INSTALL))
            if report and not report.ok:
                self.hooks = [hook for hook in self.hooks if hook.language != language]
                what, reason = f"the pre-commit hook {name}", step_failure("its install", report)
                yield Skipped(what, reason, Effect.NONE, path=self.source.path, line=self.source.line)

    def run(self, perform: Perform) -> None:
        """Run each hook on a copy of the file that names it, since many rewrite what they are given."""
        sample = f"/tmp/{posixpath.basename(self.source.path)}"
        lines = [f"PATH={self.revision.root}/.env/bin:$PATH"]
        for hook in self.hooks:
            lines.append(f"cp {shlex.quote(self.source.path)} {sample} 2>/dev/null || : >{sample}")
            lines.append(
                shlex.join(["timeout", "-s", "KILL", str(HOOK_SECONDS), "sh", "-c", f"{hook.command} {sample}"])
            )
        if self.hooks:
            name = self.revision.name
            perform(Cue(one_line(f"hooks of {name}", 120), "\n".join([*lines, "true"]), self._written, name))

    @property
    def _written(self) -> WrittenStep:
        return WrittenStep(path=self.source.path, line=self.source.line)
