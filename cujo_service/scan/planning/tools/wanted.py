"""Puts all that a repository says about a project's tools in the order in which it counts."""

from collections.abc import Sequence

from cujo_service.scan.ecosystems.interface import Need
from cujo_service.scan.planning.projects import PlannedProject
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.tools import managers
from cujo_service.scan.planning.tools.toolset import WantedTools
from cujo_service.scan.planning.tools.versions import numbers
from cujo_service.scan.repository.policy import POLICY_FILES
from cujo_service.scan.repository.tree import Tree


def wanted_by(projects: Sequence[PlannedProject], recipe: Recipe, tree: Tree, base: Tree) -> WantedTools:
    """The policy, the workflow, version files, manifests. A version that the change raises comes before them all."""
    own = _own_needs(projects, recipe, tree)
    before = own if tree is base else _own_needs(projects, recipe, base)
    stated, guesses = [need for need in own if not need.is_guess], [need for need in own if need.is_guess]
    raised = [need for need in stated if need.is_preference and need not in before and _is_raised(need, before, recipe)]
    declared = (need.tool for need in recipe.needs if need.path in POLICY_FILES)
    essential = frozenset((*declared, *(need.tool for need in own if not need.is_preference)))
    return WantedTools([*raised, *recipe.needs, *stated, *guesses], essential, recipe)


def _own_needs(projects: Sequence[PlannedProject], recipe: Recipe, tree: Tree) -> list[Need]:
    needs = [
        need
        for project in projects
        if project.ecosystem.projects
        for need in project.ecosystem.projects.needs(tree, project.folder)
    ]
    used = {need.tool for need in (*needs, *recipe.needs)}
    folders = [project.folder for project in projects] or [""]
    return needs + [need for folder in folders for need in managers.preferences(tree, folder) if need.tool in used]


def _is_raised(need: Need, before: Sequence[Need], recipe: Recipe) -> bool:
    earlier = [each for each in before if each.tool == need.tool and each.path == need.path and each.is_preference]
    earlier = earlier or [each for each in recipe.needs if each.tool == need.tool]
    return (
        not earlier
        or not numbers(need.versions)
        or numbers(need.versions) > numbers(earlier[0].versions.split("||")[0])
    )
