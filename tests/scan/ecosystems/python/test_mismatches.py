"""A mismatch blocks a change, so whatever a package manager honestly writes has to stay quiet."""

import pytest
from hypothesis import given

from cujo_service.scan.ecosystems.python.locks.mismatches import mismatches
from tests.scan.shapes import as_on_windows, as_toml, few, fields, quickly

HOST = "https://files.invalid/packages"
FORMS = {
    "uv.lock": '[[package]]\n{}source = {{ registry = "https://index.invalid" }}\nwheels = [{{ url = "{}/{}" }}]\n',
    "poetry.lock": '[[package]]\n{0}\nfiles = [{{file = "{2}"}}]\n[package.source]\ntype = "legacy"\nurl = "{1}"\n',
    "pdm.lock": '[[package]]\n{0}\nfiles = [{{url = "{1}/{2}"}}]\n',
    "pylock.toml": '[[packages]]\n{0}\nsdist = {{url = "{1}/{2}"}}\n',
    "api/pylock.dev.toml": '[[packages]]\n{0}\nwheels = [{{path = "vendor/{2}"}}]\n',
}


def lock(filename, name="left-pad", version="1.0", path="uv.lock"):
    return FORMS[path].format(f'name = "{name}"\nversion = "{version}"\n', HOST, filename)


@pytest.fixture
def found(tree_with):
    return lambda text, path="uv.lock": [(each.source, each.line) for each in mismatches(tree_with({path: text}), path)]


@pytest.mark.parametrize("path", FORMS)
def test_every_manager_has_its_files_read(found, path):
    assert found(lock("left_pad-1.0.tar.gz", path=path), path) == []
    assert found(as_on_windows(lock("other-1.0.tar.gz", path=path)), path) == [("other-1.0.tar.gz", 5)]


@pytest.mark.parametrize(
    ("filename", "version"),
    [
        ("Left.Pad-1.0.0-py2.py3-none-any.whl", "1.0"),
        ("left_pad-1.0-2-cp312-abi3-linux_x86_64.whl#sha256=ab", "1.0"),
        ("left_pad-1.0%2Bcpu-py3-none-any.whl?signature=a-1.whl", "1.0+cpu"),
        ("left_pad-1.0-py3-none-any.whl", "1.0+cpu"),
        ("left_pad-1.0_cpu-py3-none-any.whl", "1.0+cpu"),
        ("left_pad-1.0rc1-py3-none-any.whl", "1.0-RC.1"),
        ("left_pad-1!2.0-py3-none-any.whl", "1!2.0"),
        ("left-pad-1.0b1.tar.gz", "1.0b1"),
        ("left-pad-1.0.post1.tar.gz", "1.0"),
        ("left-pad-1.0-1.2.3.tar.gz", "1.0"),
        ("left-pad-1.0-2.tar.gz", "1.0.post2"),
        ("left-pad-2013d.zip", "2013d"),
        ("left-pad-1.0.win32.zip", "1.0"),
        ("left_pad-1.0-py2.7.egg", "1.0"),
        ("0a1b2c3d-1234-5678.tar.gz", "1.0"),
        (f"left_pad-{'1' * 5_000}-py3-none-any.whl", "1" * 5_000),
        ("left_pad-1.0-py3-none-any.whl", "1" * 5_000),
    ],
    ids=lambda value: value[:40],
)
def test_a_releases_own_files_are_quiet(found, filename, version):
    assert found(lock(filename, version=version)) == []


@pytest.mark.parametrize(
    "filename",
    [
        "left_pads-1.0-py3-none-any.whl",
        "left_pad-1.0.1-py3-none-any.whl",
        "left_pad-1.0rc1-py3-none-any.whl",
        "left-pad-1.1.zip",
        "left-pad-extra-1.0.tar.gz",
        "other-1.0b1.tar.gz",
    ],
)
def test_a_file_of_another_release_is_found(found, filename):
    assert found(lock(filename)) == [(filename, 5)]


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("uv.lock", {"source": {"url": HOST}}),
        ("uv.lock", {"source": {"path": "vendor/main.zip"}}),
        ("poetry.lock", {"source": {"type": "url", "url": HOST}}),
        ("pdm.lock", {"url": HOST}),
    ],
)
def test_an_archive_that_the_manifest_names_may_have_any_version(found, path, place):
    names = ["project-2.0.tar.gz", "left_pad-1.33.7rc0-py3-none-any.whl", "other-1.0-py3-none-any.whl"]
    entry = {"name": "left-pad", "version": "1.0", "files": [{"file": each} for each in names], **place}
    assert found(as_toml({"package": [entry]}), path) == [("other-1.0-py3-none-any.whl", 1)]


def test_other_files_and_broken_ones_have_none(found):
    assert found(lock("other-1.0.tar.gz"), "Cargo.lock") == found("[[package") == []


def test_a_name_that_stands_for_millions_of_tags_costs_no_time(found):
    tags = ".".join(f"t{number}" for number in range(130))
    with quickly():
        assert found(lock(f"left_pad-1.0-{tags}-{tags}-{tags}.whl")) == []


@few
@given(fields("name", "version", "source", "sdist", "wheels", "files", "url", "file", "a-1-b-c-d.whl"))
def test_an_entry_of_any_shape_can_be_read(tree_with, entry):
    tree = tree_with({"uv.lock": as_toml({"package": [entry]})})
    assert all(each.source for each in mismatches(tree, "uv.lock"))
