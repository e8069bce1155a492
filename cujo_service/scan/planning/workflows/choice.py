"""Finds the job that tests a project."""

from collections.abc import Iterator

from cujo_service.scan.accounting import Effect, Skipped
from cujo_service.scan.ecosystems.interface import Ecosystem
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.workflows.following import Follower
from cujo_service.scan.planning.workflows.jobs import read_jobs
from cujo_service.scan.repository.tree import Tree


class Workflows:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._jobs, self._problems = read_jobs(tree)

    def recipe(self, ecosystem: Ecosystem, folder: str) -> Recipe:
        """From a job that runs tests in the project's folder; failing that, in a folder above it."""

        def is_inside(place: str) -> bool:
            return place == folder or (_holds(folder, place) and not ecosystem.project(self._tree, place))

        for is_ours in (is_inside, lambda place: _holds(place, folder)):
            followers = [each for job in self._jobs if (each := Follower(job, ecosystem, is_ours)).tests]
            if followers:
                best = {test.words for test in followers[0].tests}
                return followers[0].recipe(all(test.words in best for each in followers for test in each.tests))
        return Recipe()

    def skipped(self) -> Iterator[Skipped]:
        for path, problem in self._problems.items():
            yield Skipped(path, problem, Effect.NONE, path=path)


def _holds(outer: str, inner: str) -> bool:
    return not outer or inner.startswith(f"{outer}/")
