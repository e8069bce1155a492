"""The gems that Bundler says a folder brings in, each with the manifest's line that asks for it."""

import hashlib
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import BaseModel, Field

from cujo_sandbox.tools.catalogue import GEM_HOME
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.compiled import contents_of
from cujo_service.scan.ecosystems.ruby.manifests import CACHE, gemfile_for, gemspecs_in, lock_of, named_gems
from cujo_service.scan.model.packages import Package
from cujo_service.scan.repository.folder_kinds import is_copied
from cujo_service.scan.repository.tree import Tree

MAX_PARENTS = 20  # that are kept of a chain
# With `\w`, pydantic would take a tenth of a second at every start, to compile all of Unicode 200 times.
GEM_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}"


class BundledGem(BaseModel):
    """One row of boxed/resolve.rb. Its name goes into paths and commands."""

    name: str = Field(pattern=f"^{GEM_NAME}$")
    version: str = Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.]{0,99}$")
    platform: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,60}$")
    needs: list[str]
    is_for_box: bool  # the box's platform and Ruby would install it
    other_builds: list[str] = []  # the full names of those for other platforms
    is_shipped: bool = False  # Ruby has this very version
    remotes: list[str] = []  # its sources as the Gemfile names them, or its repository and commit
    is_from_default: bool = False
    root: str = ""  # the folder of one that comes from git or from a path
    is_path: bool = False

    @property
    def full_name(self) -> str:
        return "-".join((self.name, self.version, self.platform)).removesuffix("-ruby")

    @property
    def installed(self) -> str:
        """Where it is unpacked to be examined."""
        return f"{GEM_HOME}/gems/{self.full_name}"

    @property
    def folder(self) -> str | None:
        """Its folder in the repository, if it is taken from one: by a path, or as the cached copy of a git gem."""
        is_inside = f"{self.root}/".startswith(f"{CHECKOUT}/")
        return self.root.removeprefix(CHECKOUT).lstrip("/") if is_inside else None

    @property
    def is_own(self) -> bool:
        return self.folder is not None and not is_copied(self.folder)


class BundleAnswer(BaseModel):
    gemfiles: list[str]
    gems: list[BundledGem]
    declared: list[str]  # the names that the Gemfiles ask for


def packages_of(answer: BundleAnswer, tree: Tree, folder: str) -> list[Package]:
    """Return the gems that are not the repository's own, the nearest to a manifest first."""
    gems = {gem.name: gem for gem in answer.gems}
    own = [gem for gem in answer.gems if gem.is_own]
    manifests = _gemfiles(answer, tree) + [path for gem in own for path in gemspecs_in(tree, gem.folder or "")]
    lines, sources = named_gems(tree, manifests), _sources(answer.gems, tree, folder)

    def package_for(name: str) -> Package:
        named = lines.get(name) or Package(name, None, path=next(iter(manifests), None))
        return replace(named, version=gems[name].version, source=sources[name])

    direct = (*answer.declared, *(name for gem in own for name in gem.needs))
    found = {name: package_for(name) for name in direct if name in gems and not gems[name].is_own}
    reached = list(found)
    for parent in reached:
        for name in gems[parent].needs:
            if name in gems and name not in found and not gems[name].is_own:
                via = (*found[parent].via, parent)[:MAX_PARENTS]
                found[name] = replace(package_for(name), via=via, path=found[parent].path, line=found[parent].line)
                reached.append(name)
    return [*found.values(), *_other_builds(found, gems, tree, folder)]


def left_out(answer: BundleAnswer, tree: Tree) -> list[Package]:
    """Return the gems that a Gemfile names and Bundler did not resolve: for another platform, or under a condition."""
    resolved = {"bundler", *(gem.name for gem in answer.gems)}
    named = named_gems(tree, _gemfiles(answer, tree)).values()
    return [replace(each, source=_digest(each.source)) for each in named if each.name not in resolved]


def as_named(tree: Tree, folder: str) -> list[Package]:
    """Return the gems that the manifests name, for when Bundler fails. Any edit to a manifest changes them all."""
    gemfile = gemfile_for(tree, folder)
    manifests = [*([gemfile] if gemfile else []), *gemspecs_in(tree, folder)]
    paths = [*manifests, *([lock_of(gemfile)] if gemfile else [])]
    digest = _digest(repr([tree.entries.get(path) for path in paths]))
    named = list(named_gems(tree, manifests).values()) or [Package(path, None, path=path) for path in manifests[:1]]
    return [replace(package, source=digest) for package in named]


def cached_archive(tree: Tree, folder: str, gem: BundledGem) -> str | None:
    """Return the path of the gem's archive in the repository, which Bundler takes in place of a source's."""
    path = posixpath.join(folder, CACHE, f"{gem.full_name}.gem")
    return path if path in tree else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _gemfiles(answer: BundleAnswer, tree: Tree) -> list[str]:
    paths = (path.removeprefix(f"{CHECKOUT}/") for path in answer.gemfiles if path.startswith(f"{CHECKOUT}/"))
    return [path for path in paths if path in tree]


def _other_builds(
    packages: Mapping[str, Package], gems: Mapping[str, BundledGem], tree: Tree, folder: str
) -> Iterator[Package]:
    """Yield the builds that a lock file has for other platforms. Each can change while the box's own does not."""
    for name, package in packages.items():
        for build in gems[name].other_builds:
            archive = tree.entries.get(posixpath.join(folder, CACHE, f"{build}.gem"))
            yield replace(package, name=build, version=None, source=f"file:{archive.id if archive else ''}")


def _sources(gems: list[BundledGem], tree: Tree, folder: str) -> dict[str, str]:
    """Return what tells each gem from another build of its version. No registry is asked about one from a `file:`."""
    contents = contents_of(tree, {gem.folder for gem in gems if gem.folder and not gem.is_own})

    def source_of(gem: BundledGem) -> str:
        if gem.is_path or gem.folder:
            return f"file:{gem.folder or gem.root} {contents.get(gem.folder or '', '')}"
        if archive := cached_archive(tree, folder, gem):
            return f"file:{archive} {tree.entries[archive].id}"
        return "file:ruby" if gem.is_shipped else " ".join((*gem.remotes, gem.platform))

    return {gem.name: source_of(gem) for gem in gems}
