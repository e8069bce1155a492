"""The variables in a committed example such as `.env.example`, for a project whose tests no job runs."""

import posixpath

from cujo_service.scan.ecosystems.catalogue import ECOSYSTEMS
from cujo_service.scan.planning.recipe import Recipe
from cujo_service.scan.planning.workflows.containers import env_file
from cujo_service.scan.planning.workflows.variables import usable
from cujo_service.scan.repository.folders import ancestors
from cujo_service.scan.repository.tree import Tree

# Those for tests come first.
_NAMES = (
    *(".env.test.example", ".env.test.sample", ".env.example", ".env.sample", ".env.template", ".env.dist"),
    *("env.example", "example.env", "sample.env"),
)


def from_example_file(tree: Tree, folder: str) -> Recipe:
    """Return a recipe with the nearest example's variables, unless the repository has the real file beside it."""
    for place in (folder, *ancestors(folder)):
        if any(posixpath.join(place, name) in tree for name in (".env", ".env.test")):
            break
        if path := next(filter(tree.__contains__, (posixpath.join(place, name) for name in _NAMES)), None):
            # An example is written for development, so it must not say how a language's tools run the tests.
            for_tools = tuple(start for ecosystem in ECOSYSTEMS for start in ecosystem.loader_variables)
            written = env_file(tree, path).items()
            filled_in = {name: value for name, value in written if value and not name.startswith(for_tools)}
            return Recipe(test_variables=usable(filled_in), read_from=(path,))
    return Recipe()
