"""One set of dependencies, as each package manager writes it."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.errors import CujoError
from cujo_service.scan.ecosystems.node.locks.npm import read_npm_lock
from cujo_service.scan.ecosystems.node.locks.pnpm import read_pnpm_lock
from cujo_service.scan.ecosystems.node.locks.yarn import read_yarn_lock
from cujo_service.scan.ecosystems.node.manifests.package_json import NpmRequirement, key_lines

SPECS = {"@acme/odd": "^3.0.0", "num": "npm:number@7.0.0", "pad": "file:vendor/pad.tgz"}
DECLARED = [NpmRequirement(alias, spec, "web/package.json", None) for alias, spec in SPECS.items()]

NPM_3 = {
    "packages": {
        "": {"dependencies": SPECS},
        "node_modules/@acme/odd": {"version": "3.0.1", "integrity": "sha512-odd", "dependencies": {"number": "^6"}},
        "node_modules/@acme/odd/node_modules/number": {"version": "6.0.0"},
        "node_modules/num": {"name": "number", "version": "7.0.0"},
        "node_modules/pad": {"version": "1.0.0", "resolved": "file:vendor/pad.tgz"},
    }
}
NPM_1 = {
    "dependencies": {
        "@acme/odd": {
            "version": "3.0.1",
            "integrity": "sha512-odd",
            "requires": {"number": "^6"},
            "dependencies": {"number": {"version": "6.0.0"}},
        },
        "num": {"version": "npm:number@7.0.0"},
        "pad": {"version": "file:vendor/pad.tgz"},
    }
}
PNPM_5 = """\
lockfileVersion: 5.4
specifiers: {'@acme/odd': ^3.0.0, num: 'npm:number@7.0.0', pad: 'file:vendor/pad.tgz'}
dependencies: {'@acme/odd': 3.0.1_peer@1.0.0, num: /number/7.0.0, pad: 'file:vendor/pad.tgz'}
packages:
  /@acme/odd/3.0.1_peer@1.0.0:
    resolution: {integrity: sha512-odd}
    dependencies: {number: 6.0.0}
  /number/6.0.0: {}
  /number/7.0.0: {}
  file:vendor/pad.tgz:
    resolution: {tarball: 'file:vendor/pad.tgz'}
    name: pad
"""
PNPM_6 = """\
lockfileVersion: '6.0'
dependencies:
  '@acme/odd': {specifier: ^3.0.0, version: 3.0.1(peer@1.0.0)}
  num: {specifier: 'npm:number@7.0.0', version: /number@7.0.0}
  pad: {specifier: 'file:vendor/pad.tgz', version: 'file:vendor/pad.tgz'}
packages:
  /@acme/odd@3.0.1(peer@1.0.0):
    resolution: {integrity: sha512-odd}
    dependencies: {number: 6.0.0}
  /number@6.0.0: {}
  /number@7.0.0: {}
  file:vendor/pad.tgz:
    resolution: {tarball: 'file:vendor/pad.tgz'}
    name: pad
"""
PNPM_9 = """\
---
lockfileVersion: '9.0'
importers:
  .:
    configDependencies: {}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      '@acme/odd': {specifier: ^3.0.0, version: 3.0.1(peer@1.0.0)}
      num: {specifier: 'npm:number@7.0.0', version: number@7.0.0}
      pad: {specifier: 'file:vendor/pad.tgz', version: 'file:vendor/pad.tgz'}
packages:
  '@acme/odd@3.0.1':
    resolution: {integrity: sha512-odd}
  number@6.0.0: {}
  number@7.0.0: {}
  pad@file:vendor/pad.tgz:
    resolution: {tarball: 'file:vendor/pad.tgz'}
snapshots:
  '@acme/odd@3.0.1(peer@1.0.0)':
    dependencies: {number: 6.0.0}
  number@6.0.0: {}
"""
YARN_1 = """\
# yarn lockfile v1

"@acme/odd@^3.0.0", "@acme/odd@^3.0.1":
  version "3.0.1"
  resolved "https://registry.invalid/@acme/odd/-/odd-3.0.1.tgz#0123456789012345678901234567890123456789"
  integrity sha512-odd
  dependencies:
    number "^6"

number@^6:
  version "6.0.0"

"num@npm:number@7.0.0":
  version "7.0.0"

"pad@file:vendor/pad.tgz":
  version "1.0.0"
  resolved "file:vendor/pad.tgz#0123456789012345678901234567890123456789"
"""
YARN_4 = """\
__metadata:
  version: 8

"@acme/odd@npm:^3.0.0, @acme/odd@npm:^3.0.1":
  resolution: "@acme/odd@npm:3.0.1"
  dependencies:
    number: "npm:^6"
  checksum: sha512-odd

"number@npm:^6":
  resolution: "number@npm:6.0.0"

"number@patch:number@npm%3A^6#fix.patch":
  resolution: "number@patch:number@npm%3A6.0.0#fix.patch::version=6.0.0"

"num@npm:number@7.0.0":
  resolution: "number@npm:7.0.0"

"pad@file:vendor/pad.tgz::locator=shop%40workspace%3A.":
  resolution: "pad@file:vendor/pad.tgz#vendor/pad.tgz::hash=abc&locator=shop%40workspace%3A."

"shop@workspace:.":
  resolution: "shop@workspace:."
"""
LOCKS = {
    "npm 1": (read_npm_lock, json.dumps(NPM_1, indent=2)),
    "npm 3": (read_npm_lock, json.dumps(NPM_3, indent=2)),
    "pnpm 5": (read_pnpm_lock, PNPM_5),
    "pnpm 6": (read_pnpm_lock, PNPM_6),
    "pnpm 9": (read_pnpm_lock, PNPM_9),
    "yarn 1": (read_yarn_lock, YARN_1),
    "yarn 4": (read_yarn_lock, YARN_4),
}
READERS = (read_npm_lock, read_pnpm_lock, read_yarn_lock)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", LOCKS)
def test_every_format_gives_the_same_graph(name, newline):
    read, text = LOCKS[name]
    graph = read(text.replace("\n", newline), "web/lock", DECLARED)
    odd, six, seven, pad = sorted(graph.pins, key=lambda pin: (pin.name, pin.version))

    assert [(pin.name, pin.version) for pin in (odd, six, seven)] == [
        ("@acme/odd", "3.0.1"),
        ("number", "6.0.0"),
        ("number", "7.0.0"),
    ]
    assert (odd.edges, odd.integrity or odd.checksum) == ({"number": six}, "sha512-odd")
    assert (pad.name, pad.url) == ("pad", "file:web/vendor/pad.tgz")
    assert all(pin.name[:3] in text.split("\n")[pin.line - 1] for pin in graph.pins)
    # npm's first format does not record the ranges.
    assert graph.roots == ({} if name == "npm 1" else dict(zip(DECLARED, (odd, seven, pad), strict=True)))


@pytest.mark.parametrize("name", LOCKS)
def test_a_range_that_the_lock_does_not_record_is_not_answered(name):
    read, text = LOCKS[name]
    assert read(text, "web/lock", [NpmRequirement("@acme/odd", "^4.0.0", "web/package.json", None)]).roots == {}


KEYS = "packages dependencies importers snapshots resolution version resolved link inBundle os __metadata"
NAMES = ". / ../.. @ node_modules/a node_modules/a/node_modules/b a@1.0.0 npm: file: a@npm:1::x"
WORDS = st.sampled_from(KEYS.split() + NAMES.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=4),
)


@st.composite
def damaged_locks(draw):
    _, text = draw(st.sampled_from(list(LOCKS.values())))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(WORDS | st.text(max_size=3)) + text[start + draw(st.integers(0, 20)) :]


@given(st.text() | VALUES.map(json.dumps) | damaged_locks())
def test_any_text_is_read_or_refused_by_name(text):
    for read in READERS:
        with suppress(CujoError):
            graph = read(text, "web/lock", DECLARED)
            assert set(graph.roots.values()) <= set(graph.pins)


@given(st.dictionaries(st.text("ab@/-", min_size=1), st.text()), st.sampled_from(["\n", "\r\n"]))
def test_each_key_is_found_on_its_line(dependencies, newline):
    text = json.dumps({"scripts": dependencies, "dependencies": dependencies}, indent=1).replace("\n", newline)
    lines = key_lines(text)
    first = lines["", "dependencies"] + 1
    assert [lines["dependencies", name] for name in dependencies] == list(range(first, first + len(dependencies)))


def test_a_lock_that_nests_without_end_is_refused():
    with pytest.raises(CujoError, match="limit"):
        read_npm_lock(json.dumps({"packages": {"node_modules/a/" * 100 + "node_modules/a": {}}}), "lock", [])
