"""Finds Ruby projects, and those whose gems a change may alter."""

import posixpath
from collections.abc import Collection, Iterator

from cujo_service.scan.ecosystems.commands import Command, Role, role_by_name
from cujo_service.scan.ecosystems.descriptor import past_the_limit
from cujo_service.scan.ecosystems.ruby.manifests import (
    CACHE,
    LOCKS,
    gemfile_for,
    gemfile_in,
    gemspecs_in,
    lock_of,
    named_paths,
)
from cujo_service.scan.ecosystems.ruby.project import RubyProject
from cujo_service.scan.model.accounting import Skipped
from cujo_service.scan.repository.folder_kinds import is_below_tests, is_copied, kind_of
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

MAX_GEMFILES = 100  # that are read to find who uses what changed
_CHECKERS = {"rubocop", "standardrb", "brakeman", "bundle-audit", "bundler-audit", "reek", "steep", "srb", "yard"}
_RUNNERS = {"rspec", "minitest", "test-unit", "parallel_rspec", "parallel_test"}


def find_project(tree: Tree, folder: str) -> RubyProject | None:
    if gemfile_in(tree, folder):
        return RubyProject(tree, folder)
    if not gemspecs_in(tree, folder):
        return None
    # One of several gems below a shared Gemfile is a project only for the sake of its tests.
    project = RubyProject(tree, folder)
    return project if project.describe()[1] or not gemfile_for(tree, folder) else None


def role(tree: Tree, command: Command) -> Role | None:
    program, words = command.program, [word for word in command.words[1:] if not word.startswith("-")]
    if program in ("bundle", "bundler"):
        if words[:1] == ["exec"]:
            return role(tree, command.after(command.words.index("exec") + 1))
        return Role.CHECK if words[:1] in (["audit"], ["outdated"]) else Role.INSTALL
    if program == "gem":
        return Role.INSTALL if words[:1] in (["install"], ["update"]) else None
    if program in ("rake", "rails"):
        return _role_of_tasks([word for word in words if "=" not in word] or ["default"])
    if program == "ruby":
        return Role.TEST if any(role_by_name(word) is Role.TEST for word in words) else None
    return Role.TEST if program in _RUNNERS else Role.CHECK if program in _CHECKERS else None


def _role_of_tasks(tasks: list[str]) -> Role | None:
    """Rake's default task runs the tests, by custom. Those of `db` prepare a database for them."""
    named = [task for task in tasks if not task.startswith("db:") and not task.endswith(":prepare")]
    if named == ["test:system"]:
        return Role.BROWSER_TEST
    if any(task in ("default", "ci") or role_by_name(task) is Role.TEST for task in named):
        return Role.TEST
    if any(task in _CHECKERS or task == "standard" or role_by_name(task) is Role.CHECK for task in named):
        return Role.CHECK
    return Role.BUILD if "compile" in named else None


def dependency_folders(base: Tree, head: Tree, changed: Collection[str]) -> list[str | Skipped]:
    gemfiles, skipped = _gemfiles(head, changed)
    folders = [posixpath.dirname(gemfile) for gemfile in gemfiles if any(_inputs_among(head, gemfile, changed))]
    lone_gems = (posixpath.dirname(path) for path in changed if path.endswith(".gemspec") and path in head)
    folders += [folder for folder in lone_gems if _may_be_project(folder) and not gemfile_for(head, folder)]
    return [*dict.fromkeys(folders), *skipped]


def reads(tree: Tree, paths: Collection[str]) -> Iterator[str]:
    for gemfile in _gemfiles(tree, paths)[0]:
        yield from _inputs_among(tree, gemfile, paths)


def dependents(tree: Tree, changed: Collection[str]) -> list[str]:
    """Return the folders whose Gemfiles take a gem from a changed folder."""
    touched = {place for path in changed for place in ancestors(path)}
    gemfiles, _ = _gemfiles(tree, changed)  # `dependency_folders` puts the limit on record
    return [posixpath.dirname(gemfile) for gemfile in gemfiles if not touched.isdisjoint(named_paths(tree, gemfile))]


def _may_be_project(folder: str) -> bool:
    return kind_of(folder).may_hold_projects and not is_below_tests(folder)


def _gemfiles(tree: Tree, changed: Collection[str]) -> tuple[list[str], list[Skipped]]:
    """Return the repository's own Gemfiles, with a record of any past the limit. Those above a change always count."""
    touched = {place for path in changed for place in ancestors(path)}
    folders = {posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) in LOCKS}
    own = sorted(filter(_may_be_project, folders), key=lambda folder: (folder not in touched, folder))
    read = [folder for number, folder in enumerate(own) if number < MAX_GEMFILES or folder in touched]
    gemfiles = [gemfile for folder in read if (gemfile := gemfile_in(tree, folder))]
    return gemfiles, past_the_limit(len(own), len(read), "Gemfiles")


def _inputs_among(tree: Tree, gemfile: str, paths: Collection[str]) -> Iterator[str]:
    """Yield those of the paths that decide which gems a Gemfile brings in, or that belong to a copy of one."""
    folder, named = posixpath.dirname(gemfile), named_paths(tree, gemfile)
    files = {gemfile, lock_of(gemfile), *named}
    copies = {posixpath.join(folder, CACHE), *filter(is_copied, named)}
    for path in paths:
        places = list(ancestors(path))
        # A gemspec may be brought in by a pattern, so any that has this Gemfile above it counts.
        is_its_gemspec = path.endswith(".gemspec") and (
            not named.isdisjoint(places)
            or (_may_be_project(places[0]) and gemfile_for(tree, posixpath.dirname(path)) == gemfile)
        )
        if path in files or is_its_gemspec or not copies.isdisjoint(places):
            yield path
