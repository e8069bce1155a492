"""Finds the job that tests a project."""

import posixpath
import re
from collections.abc import Iterator

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.descriptor import Ecosystem
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.planning.projects import Target
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.services import from_image
from cujo_service.scan.planning.workflows.actions import SERVERS
from cujo_service.scan.planning.workflows.deadline import Deadline
from cujo_service.scan.planning.workflows.following import REMEDY, Follower
from cujo_service.scan.planning.workflows.jobs import read_jobs
from cujo_service.scan.repository.fields import text
from cujo_service.scan.repository.tree import Tree
from cujo_service.text import one_line


class Workflows:
    def __init__(self, tree: Tree, deadline: Deadline | None = None) -> None:
        self._tree = tree
        self._jobs, self._problems = read_jobs(tree, deadline or Deadline())

    def recipe(self, ecosystem: Ecosystem, folder: str) -> Recipe:
        """From a job that runs tests in the project's folder; failing that, in a folder above it."""
        try:
            return self._recipe(ecosystem, folder)
        except CujoError as error:
            return Recipe(skipped=(Skipped("the workflows", str(error), Effect.NONE, REMEDY),))

    def _recipe(self, ecosystem: Ecosystem, folder: str) -> Recipe:
        def is_inside(place: str) -> bool:
            return place == folder or (_holds(folder, place) and not Target(ecosystem, place).project(self._tree))

        for is_ours in (is_inside, lambda place: _holds(place, folder)):
            followers = [each for job in self._jobs if (each := Follower(job, ecosystem, is_ours)).tests]
            if followers:
                best = {test.words for test in followers[0].tests}
                return followers[0].recipe(all(test.words in best for each in followers for test in each.tests))
        return self._from_borrowed()

    def _from_borrowed(self) -> Recipe:
        """Another repository's workflow cannot be read, though its name may say which server the tests need."""
        for job in self._jobs:
            borrowed = text(job.fields.get("uses")).partition("@")[0]
            name = posixpath.basename(borrowed).lower()
            if name and not borrowed.startswith("./") and re.search(r"\b(ci|tests?)\b", f"{name} {job.key}"):
                reason = "it lies in another repository, so Cujo chose the commands itself"
                skipped = Skipped(one_line(f"the workflow {borrowed}", 200), reason, Effect.NONE, path=job.path)
                services = (from_image(server, job.path, server) for server in SERVERS.findall(name))
                return Recipe(services=tuple(filter(None, services)), skipped=(skipped,), read_from=(job.path,))
        return Recipe()

    def skipped(self) -> Iterator[Skipped]:
        for path, problem in self._problems.items():
            yield Skipped(path, problem, Effect.NONE, path=path)


def _holds(outer: str, inner: str) -> bool:
    return not outer or inner.startswith(f"{outer}/")
