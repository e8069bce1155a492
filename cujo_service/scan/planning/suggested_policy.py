"""Writes out what a scan would run, as a `.cujo.yml` to start from."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import yaml

from cujo_service.scan.model.accounting import MAX_PROJECTS
from cujo_service.scan.planning.discovery import every_project
from cujo_service.scan.planning.projects import PlannedProject
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.tools.versions import alternatives
from cujo_service.scan.planning.tools.wanted import wanted_by
from cujo_service.scan.planning.workflows.choice import Workflows
from cujo_service.scan.repository.tree import Tree
from cujo_service.scan.workflows.expressions import as_text
from cujo_service.settings.scan import ScanSettings
from cujo_service.text import one_line

_HEADER = (
    "# What Cujo would run here. It needs this file only if you want something else.\n"
    "# Keep only the keys that you change: each one stops Cujo from following your workflow in that.\n"
)
_NOTHING_FOUND = "# No project that Cujo knows was found. Declare the commands:\n# install: make\n# test: make check\n"
_EXAMPLES = {
    "tools": '{python: "3.13"}',
    "services": "[postgresql]",
    "env": "{REGION: eu}",
    "setup": "make tables",
    "boot": "python -m http.server 8000",
    "smoke": "[GET http://localhost:8000/]",
    "allow_hosts": "[api.example.com]",
    "allow": "[{package: electron, host: github.com, reason: It downloads its binary}]",
    "regressions": "warn",
    "mode": "advisory",
    "wake": "false",
}


def starter_policy(tree: Tree, settings: ScanSettings) -> str:
    workflows = Workflows(tree)
    recipes = {each: workflows.recipe(each.ecosystem, each.folder) for each in every_project(tree)[:MAX_PROJECTS]}
    declared = {key: value for key, value in _surroundings(tree, recipes).items() if value}
    commands = {key: value for key, value in _commands(tree, recipes).items() if value}
    # Declared commands would take the place of the job, so beside one they are only examples.
    has_job = any(recipe.job for recipe in recipes.values())
    declared |= {} if has_job else commands
    sources = dict.fromkeys(path for recipe in recipes.values() for path in recipe.read_from)
    notes = [f"Read from {', '.join(sources)}."] if sources else []
    notes += [f"Left out: {each.what}: {each.reason}." for recipe in recipes.values() for each in recipe.skipped]
    notes += [f"Cannot be read: {problem.reason}" for problem in workflows.skipped()]
    lines = [*(f"# {one_line(note)}" for note in dict.fromkeys(notes)), *_jobs(recipes)]
    body = (_HEADER if recipes else _NOTHING_FOUND) + "".join(f"{line}\n" for line in lines)
    body += yaml.safe_dump(declared, width=1_000, sort_keys=False) if declared else ""
    instead = {key: json.dumps(value) for key, value in commands.items()}
    examples = {**instead, **_EXAMPLES, "timeout": str(settings.timeout)}
    return body + "".join(f"# {key}: {value}\n" for key, value in examples.items() if key not in declared)


def _jobs(recipes: dict[PlannedProject, Recipe]) -> Iterator[str]:
    """Yield, as comments, the `run` steps of the job that tests each project."""
    for project, recipe in recipes.items():
        if not recipe.job:
            continue
        row = recipe.job.rows[0]
        values = ", ".join(f"{name}: {as_text(value)}" for name, value in row.job.instance.row.items())
        title = recipe.job.title + (f" ({values})" if values else "")
        yield f"# {one_line(f'The {project.ecosystem.title} project{project.id.where} runs {title}:')}"
        for read in row.steps:
            script = [line for line in read.step.script.splitlines() if line.strip()]
            reason = read.why_not_run
            shown = [f"({read.step.name}: left out, as {reason})"] if script and reason else script
            yield from (f"#   {' ' if number else '-'} {one_line(line)}" for number, line in enumerate(shown))


def _surroundings(tree: Tree, recipes: dict[PlannedProject, Recipe]) -> dict[str, object]:
    tools: dict[str, str] = {}
    for project, recipe in recipes.items():
        for need in wanted_by([project], recipe, tree, tree).needs:
            versions = alternatives(need.tool, need.versions, datetime.now(UTC).date()) if need.is_preference else []
            if versions and re.fullmatch(r"[\d.]+", versions[0]):
                tools.setdefault(need.tool, versions[0])
    services = (service for recipe in recipes.values() for service in recipe.services)
    return {
        "tools": tools,
        "services": list(dict.fromkeys(":".join(filter(None, (each.tool, each.version))) for each in services)),
        "env": {
            name: value
            for each in recipes.values()
            for name, value in {**each.variables, **each.test_variables}.items()
        },
    }


def _commands(tree: Tree, projects: Iterable[PlannedProject]) -> dict[str, object]:
    commands: dict[str, list[str]] = {"install": [], "test": []}
    for planned in projects:
        if project := planned.found_in(tree):
            install, test = project.describe()
            commands["install"] += [_in(planned.folder, install)] if install != "true" else []
            commands["test"] += [_in(planned.folder, test)] if test else []
    return {key: lines[0] if len(lines) == 1 else list(dict.fromkeys(lines)) for key, lines in commands.items()}


def _in(folder: str, command: str) -> str:
    if folder and "\n" in command:  # its last line may end a here-document
        return f"(cd {shlex.quote(folder)}\n{command}\n)"
    return f"(cd {shlex.quote(folder)} && {command})" if folder else command
