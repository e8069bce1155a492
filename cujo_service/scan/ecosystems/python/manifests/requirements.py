"""Requirements files, in the forms that pip accepts.

They are rewritten for uv, which refuses some of those forms. Includes are read from the commit, never from a disk.
"""

import posixpath
import re
import shlex
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from optparse import Values
from urllib.parse import parse_qs, quote, unquote

import pip_requirements_parser as pip_format
from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename

from cujo_service.scan.ecosystems.python.manifests.declared import (
    MAX_REQUIREMENT,
    Group,
    PastLimitError,
    PipRequirement,
    broken,
    declare,
    in_box,
    inside,
)
from cujo_service.scan.repository.tree import Tree

ARCHIVES = (".whl", ".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz", ".tar")
MAX_LINE = 100_000  # characters, with continuations: about a thousand hashes
MAX_INCLUDE_DEPTH = 32
# pip accepts these and the parser does not know them. None changes which packages a file names.
_NEWER_OPTIONS = ("--config-settings", "--all-releases", "--only-final", "--uploaded-prior-to")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://|file:", re.IGNORECASE)
_NAMED = re.compile(r"([\w.-]+) ?(\[[^\]]*\])? ?@ ?(\S.*)")
_HASH = re.compile(r"\w+:[0-9a-fA-F]+")


def archive_identity(path: str) -> tuple[str, str] | None:
    """The name and version in an archive's file name."""
    filename = posixpath.basename(path)
    try:
        name, version, *_ = (parse_wheel_filename if filename.endswith(".whl") else parse_sdist_filename)(filename)
    except (InvalidWheelFilename, InvalidSdistFilename):
        return None
    return name, str(version)


def requirement(text: str, folder: str, path: str, line: int | None, editable: bool = False) -> PipRequirement:
    """Anything that may follow `pip install`, as it would be understood in `folder`."""
    named = _NAMED.fullmatch(text[:MAX_REQUIREMENT])
    rest = named[3] if named else text
    location, _, marker = (part.strip() for part in rest.partition("; " if _URL.match(rest) else ";"))
    location, _, fragment = location.removesuffix(";").partition("#")
    location, bracket, extras = location.partition("[") if location.endswith("]") else (location, "", "")
    is_path = location.startswith(".") or "/" in location or location.lower().endswith(ARCHIVES)
    if len(text) > MAX_REQUIREMENT or not (named or editable or is_path):
        return declare(text, path, line)

    parameters = parse_qs(fragment)
    identity = archive_identity(unquote(location))
    egg = parameters.get("egg", [""])[0].partition("==")[0]
    name = named[1] + (named[2] or "") if named else (egg or (identity[0] if identity else ""))
    name += "" if "[" in name else bracket + extras
    if _URL.match(location) and not location.lower().startswith("file:"):
        kept = "&".join(part for part in fragment.split("&") if part and not part.startswith("egg="))
        return _direct(name, location + (f"#{kept}" if kept else ""), marker, path, line)
    local = inside(folder, unquote(re.sub(r"^file:(//)?", "", location)))
    found = _direct(name, f"file://{quote(in_box(local))}", marker, path, line)
    if editable and not found.problem:
        # An editable requirement is a bare path.
        extras = f"[{','.join(sorted(found.extras))}]" if found.extras else ""
        text = f"file://{quote(in_box(local))}{extras}" + (f" ; {found.marker}" if found.marker else "")
        found = replace(found, text=text, editable=True)
    return replace(found, local=local, pin=identity[1] if identity else None)


def _direct(name: str, url: str, marker: str, path: str, line: int | None) -> PipRequirement:
    suffix = f" ; {marker}" if marker else ""
    if name and not name.startswith("["):
        return declare(f"{name} @ {url}{suffix}", path, line)
    checked = declare(f"unnamed{name} @ {url}{suffix}", path, line)
    return checked if checked.problem else replace(checked, text=f"{url}{name}{suffix}", name=None)


class RequirementsReader:
    """Reads the files of one project, each once."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self._folder = folder
        self._depth = 0
        self.files: dict[str, Group] = {}
        self.link_folders: set[str] = set()  # in the repository, named by --find-links

    def file(self, path: str) -> Group:
        if path not in self.files:
            # Entered before it is read, so that files which include each other end.
            group = self.files[path] = Group("file", path)
            content = self._tree.read(path) or b""
            # Windows PowerShell writes `pip freeze > requirements.txt` as UTF-16.
            text = content.decode("utf-16" if content[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else "utf-8-sig", "replace")
            # The parser's pattern for comments is quadratic in a run of blanks.
            text = "\n".join(" ".join(line.split()) for line in text.splitlines())
            lines = (each for each in pip_format.preprocess(text) if isinstance(each, pip_format.TextLine))
            group.include(self.lines(path, ((each.line_number, each.line) for each in lines)))
        return self.files[path]

    def lines(self, path: str, lines: Iterable[tuple[int | None, str]]) -> Group:
        group = Group("file", path)
        for number, line in lines:
            try:
                self._read_line(group, line, path, number)
            except PastLimitError as error:
                group.requirements.append(broken(line, path, number, error))
            except (pip_format.OptionParsingError, ValueError) as error:
                group.requirements.append(broken(line, path, number, str(error).rpartition("error: ")[2]))
        return group

    def _read_line(self, group: Group, line: str, path: str, number: int | None) -> None:
        if len(line) > MAX_LINE:
            raise PastLimitError(f"the line is longer than {MAX_LINE:,} characters")
        text, flags = pip_format.break_args_options(line)
        if not flags:
            group.requirements.append(requirement(text, self._folder, path, number))
            return
        options = _parse_options(flags)
        if text or options.editables:
            hashes = tuple(options.hashes or ())
            if not all(map(_HASH.fullmatch, hashes)):
                raise ValueError("a hash is written as sha256:HEX")
            found = requirement(text or options.editables[0], self._folder, path, number, editable=not text)
            group.requirements.append(replace(found, hashes=hashes))
            return
        for name in options.requirements:
            group.include(self._included(name, path))
        for name in options.constraints:
            included = self._included(name, path)
            group.include(Group("file", name, [], included.requirements + included.constraints, included.options))
        group.options += self._index_options(options, path)

    def _included(self, name: str, parent: str) -> Group:
        path = inside(posixpath.dirname(parent), name)
        if self._tree.read(path) is None:
            raise ValueError(f"{name} is not a file in the repository")
        if self._depth >= MAX_INCLUDE_DEPTH:
            raise PastLimitError(f"includes are nested more than {MAX_INCLUDE_DEPTH} deep")
        self._depth += 1
        try:
            return self.file(path)
        finally:
            self._depth -= 1

    def _index_options(self, options: Values, path: str) -> list[str]:
        # The index that the box is given would silently win over an --index-url.
        indexes = filter(None, (options.index_url, *options.extra_index_urls))
        found = [f"--extra-index-url {url}" for url in indexes]
        found += [self.find_links(link, path) for link in options.find_links]
        found += [f"--no-binary {names}" for names in options.no_binary or ()]
        found += [f"--only-binary {names}" for names in options.only_binary or ()]
        if options.no_index:
            found.append("--no-index")
        if options.pre:
            found.append("--pre")
        return found

    def find_links(self, link: str, path: str) -> str:
        """The option's line. Like pip, this looks for a folder beside the file first."""
        if _URL.match(link) and not link.startswith("file:"):
            return f"--find-links {quote(link, safe=':/?&=%@+')}"
        link = re.sub(r"^file:(//)?", "", link)
        beside = inside(posixpath.dirname(path), link)
        folder = beside if beside in self._tree or self._tree.below(beside) else inside(self._folder, link)
        self.link_folders.add(folder)
        # pip passes over a folder that is missing, and uv stops.
        exists = folder in self._tree or self._tree.below(folder)
        return f"--find-links file://{quote(in_box(folder))}" if exists else ""


@lru_cache(maxsize=256)
def _parse_options(flags: str) -> Values:
    parser = pip_format.build_parser()
    for option in _NEWER_OPTIONS:
        parser.add_option(option)
    options: Values = parser.parse_args(shlex.split(flags))[0]
    return options
