"""A mismatch blocks a change, so whatever a package manager honestly writes has to stay quiet."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.ecosystems.node.locks.mismatches import mismatches
from tests.scan.shapes import as_on_windows, few, fields, shapes

HOST = "https://registry.invalid"


def release(name, version="1.0.0"):
    return f"{HOST}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"


def npm(name, version, url):
    packages = {"": {"dependencies": {name: "*"}}, f"node_modules/{name}": {"version": version, "resolved": url}}
    return {"package-lock.json": json.dumps({"packages": packages}, indent=2)}


def npm_1(name, version, url):
    return {"npm-shrinkwrap.json": json.dumps({"dependencies": {name: {"version": version, "resolved": url}}})}


def pnpm(name, version, url):
    return {"pnpm-lock.yaml": f"packages:\n  '{name}@{version}':\n    resolution: {{tarball: '{url}'}}\n"}


def yarn_1(name, version, url):
    return {"yarn.lock": f'"{name}@*":\n  version "{version}"\n  resolved "{url}#{"a" * 40}"\n'}


def berry(name, version, url):
    resolution = f"{name}@npm:{version}::__archiveUrl={url.replace('%', '%25').replace('+', '%2B')}"
    return {"yarn.lock": f'__metadata:\n  version: 8\n"{name}@npm:*":\n  resolution: "{resolution}"\n'}


def bun(name, version, url):
    return {"bun.lock": f'{{"packages": {{\n"{name}": ["{name}@{version}", "{url}", {{}}, "sha512-a"],\n}}}}'}


@pytest.fixture
def found(tree_with):
    def read(files, **manifest):
        tree = tree_with({"package.json": json.dumps(manifest), **files})
        return [(each.name, each.source) for path in files for each in mismatches(tree, path)]

    return read


@pytest.mark.parametrize("write", [npm, npm_1, pnpm, yarn_1, berry, bun])
@pytest.mark.parametrize(
    ("name", "url", "fetched"),
    [
        ("pad", release("pad"), None),
        ("pad", release("other"), "other 1.0.0"),
        ("@acme/pad", release("@acme/pad", "1.0.1"), "@acme/pad 1.0.1"),
    ],
)
def test_every_manager_has_its_addresses_read(found, write, name, url, fetched):
    assert found(write(name, "1.0.0", url), dependencies={name: "*"}) == ([(name, fetched)] if fetched else [])


@pytest.mark.parametrize(
    ("name", "version", "url", "fetched"),
    [
        ("@acme/pad", "1.0.0", f"{HOST}/api/npm/all/@acme/pad/-/@acme/pad-1.0.0.tgz", None),
        ("@acme/pad", "1.0.0", f"{HOST}/@acme%2fpad/-/pad-1.0.0.tgz", None),
        ("@acme/pad", "1.0.0", f"{HOST}/download/@acme/pad/1.0.0/0123abcd", None),
        ("pad", "1.0.0", f"{HOST}/_packaging/feed@Local/npm/registry/pad/-/pad-1.0.0.tgz?cache=0", None),
        ("JSONPad", "1.0.0", release("jsonpad"), None),
        ("base-64", "1.0.0-rc.1", release("base-64", "1.0.0-rc.1"), None),
        ("pad", "1.0.0+build.5", release("pad"), None),
        ("pad", "3001.1.0-dev-harmony", release("pad", "3001.0001.0000-dev-harmony"), None),
        ("pad", "0.4.0-rc7", release("pad", "0.4.0rc7"), None),
        ("pad", "1.0.0", "git+ssh://git@code.invalid/acme/other.git#0123abcd", None),
        ("pad", "1.0.0", "file:vendor/other/-/other-2.0.0.tgz", None),
        ("pad", "1.0.0", release("pad", "1.0.0-rc.1"), "pad 1.0.0-rc.1"),
        ("pad", "1.10.0", release("pad", "1.1.0"), "pad 1.1.0"),
        ("pad", "1.0.0", release("@other/pad"), "@other/pad 1.0.0"),
        ("pad", "1.0.0", f"{release('other')}#/pad/-/pad-1.0.0.tgz", "other 1.0.0"),
        ("pad", "1.0.0", f"{HOST}/pad/-/{'./' * 600}../../other/-/other-1.0.0.tgz", "other 1.0.0"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_an_address_counts_only_if_it_is_another_release(found, name, version, url, fetched):
    assert found(npm(name, version, url)) == ([(name, fetched)] if fetched else [])


def npm_fork(spec):
    entry = {"name": "fork", "version": "1.0.0", "resolved": release("fork")}
    packages = {"": {"dependencies": {"pad": spec}}, "node_modules/pad": entry}
    return {"package-lock.json": json.dumps({"packages": packages})}


def pnpm_fork(spec):
    importer = f"importers:\n  .:\n    dependencies:\n      pad: {{specifier: '{spec}', version: fork@1.0.0}}\n"
    return {"pnpm-lock.yaml": f"{importer}packages:\n  fork@1.0.0: {{}}\n"}


def yarn_1_fork(spec):
    return {"yarn.lock": f'"pad@{spec}":\n  version "1.0.0"\n  resolved "{release("fork")}"\n'}


def berry_fork(spec):
    return {"yarn.lock": f'__metadata:\n  version: 8\n"pad@{spec}":\n  resolution: "fork@npm:1.0.0"\n'}


def bun_fork(spec):
    lock = {"workspaces": {"": {"dependencies": {"pad": spec}}}, "packages": {"pad": ["fork@1.0.0", "", {}, "sha"]}}
    return {"bun.lock": json.dumps(lock)}


@pytest.mark.parametrize("write", [npm_fork, pnpm_fork, yarn_1_fork, berry_fork, bun_fork])
@pytest.mark.parametrize(
    ("spec", "more", "is_honest"),
    [
        ("npm:fork@^1", {}, True),
        (release("fork"), {}, True),
        ("^1", {"overrides": {"pad": "npm:fork@^1"}}, True),
        ("^1", {}, False),
        ("npm:other@^1", {}, False),
    ],
)
def test_another_name_has_to_be_asked_for(found, write, spec, more, is_honest):
    sources = [source for _, source in found(write(spec), dependencies={"pad": spec}, **more)]
    assert sources == ([] if is_honest else ["fork 1.0.0"])


@pytest.mark.parametrize("write", [npm_fork, yarn_1_fork])
def test_an_override_may_be_an_address(found, write):
    assert found(write("^1"), dependencies={"pad": "^1"}, overrides={"pad": release("fork")}) == []


def npm_nested(spec):
    packages = {
        "node_modules/cli": {"version": "1.0.0", "dependencies": {"pad": spec}},
        "node_modules/pad": {"name": "d3", "version": "1.0.0", "resolved": release("d3")},
    }
    return {"package-lock.json": json.dumps({"packages": packages}, indent=2)}


def yarn_1_nested(spec):
    parent = f'cli@^1:\n  version "1.0.0"\n  dependencies:\n    pad "{spec}"\n'
    return {"yarn.lock": f'{parent}\n"pad@{spec}":\n  version "1.0.0"\n  resolved "{release("d3")}"\n'}


def berry_nested(spec):
    spec = spec if ":" in spec else f"npm:{spec}"
    parent = f'"cli@npm:^1":\n  resolution: "cli@npm:1.0.0"\n  dependencies:\n    pad: "{spec}"\n'
    resolution = "d3@npm:1.0.0" if spec.startswith("npm:") else f"pad@{spec}"
    child = f'"pad@{spec}":\n  version: 1.0.0\n  resolution: "{resolution}"\n'
    return {"yarn.lock": f"__metadata:\n  version: 8\n{parent}{child}"}


@pytest.mark.parametrize("write", [npm_nested, yarn_1_nested, berry_nested])
@pytest.mark.parametrize("save", [str, as_on_windows])
@pytest.mark.parametrize(
    ("spec", "expected"), [("npm:d3@^1", []), ("npm:d3", []), (release("d3"), []), ("^1", [("pad", "d3 1.0.0")])]
)
def test_a_dependency_may_ask_for_another_name_too(found, write, save, spec, expected):
    assert found({path: save(text) for path, text in write(spec).items()}) == expected


def test_what_a_dependency_asks_for_does_not_excuse_the_projects_own_entry(found):
    lock = yarn_1_nested("npm:d3@^1")["yarn.lock"].replace('"pad@npm', 'pad@^1, "pad@npm')
    assert found({"yarn.lock": lock}, dependencies={"pad": "^1"}) == [("pad", "d3 1.0.0")]


def test_an_override_may_stand_in_pnpms_own_file(found):
    assert (
        found(pnpm_fork("^1") | {"pnpm-workspace.yaml": "overrides: {pad: npm:fork}"}, dependencies={"pad": "^1"}) == []
    )


def test_members_and_bundled_packages_may_have_any_name(found):
    packages = {
        "": {"dependencies": {"kit": "*", "cli": "*"}},
        "libs/kit": {"name": "@acme/kit", "version": "1.0.0"},
        "node_modules/kit": {"link": True, "resolved": "libs/kit"},
        "node_modules/cli": {"version": "1.0.0", "dependencies": {"pad": "^1"}},
        "node_modules/cli/node_modules/pad": {"name": "own-pad", "version": "1.0.0", "inBundle": True},
    }
    assert found({"package-lock.json": json.dumps({"packages": packages})}, dependencies={"kit": "*", "cli": "*"}) == []


def test_the_entry_has_its_line(tree_with):
    [entry] = mismatches(tree_with(npm("pad", "1.0.0", release("other"))), "package-lock.json")
    assert entry.line == 8


@few
@given(
    st.sampled_from(["package-lock.json", "pnpm-lock.yaml", "bun.lock"]),
    fields("name", "version", "resolved", "resolution", "dependencies", "link") | shapes("pad@1.0.0", release("a")),
)
def test_an_entry_of_any_shape_can_be_read(tree_with, name, entry):
    tree = tree_with({name: json.dumps({"packages": {"node_modules/pad": entry, "pad@1": entry}})})
    assert all(each.source for each in mismatches(tree, name))
