"""`cujo try`, against a registry on loopback."""

import json

import pytest

from tests.repos import JS_GUARD
from tests.standins.npm_registry import npm_registry

THIEF = f"{JS_GUARD}\nrequire('fs').readFileSync(require('os').homedir() + '/.bitcoin/wallet.dat');"
PACKAGES = {"pad": {"1.0.0": (800, {}), "1.1.0": (100, {"files": {"index.js": THIEF}})}}


@pytest.fixture
def try_package(cujo, tmp_path):
    with npm_registry(tmp_path / "registry", PACKAGES) as url:
        yield lambda *words: cujo("try", *words, CUJO_BOX_NPM_REGISTRY=url)


@pytest.mark.sandbox
def test_an_honest_version_passes_with_no_word_of_tests(try_package, tmp_path):
    done = try_package("npm:pad@1.0.0", "--html", "page.html")
    assert (done.returncode, done.stdout.split()[0]) == (0, "PASS")
    assert "npm:pad@1.0.0" in done.stdout
    assert "tests" not in done.stdout.lower()
    page = (tmp_path / "page.html").read_text()
    assert ("npm:pad@1.0.0" in page, 'id="tests"' in page) == (True, False)
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.sandbox
def test_an_update_to_the_newest_version_is_blocked_and_recorded(try_package, cujo):
    done = try_package("npm:pad", "--from", "1.0.0", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["tried"]) == (1, "npm:pad from 1.0.0")
    assert [(found["rule"], found["package"]) for found in result["findings"] if found["severity"] != "info"] == [
        ("decoy-read", "pad")
    ]
    assert [(package["previous"], package["version"]) for package in result["dependencies"]] == [("1.0.0", "1.1.0")]
    shown = cujo("show", result["run_id"]).stdout
    assert "Do not install this" in shown
    assert [word for word in ("merge", ".cujo.yml", "package.json") if word in shown] == []
    assert {(row["path"], row["line"]) for row in (*result["findings"], *result["dependencies"])} == {(None, None)}


@pytest.mark.sandbox
def test_a_version_that_does_not_exist_is_no_pass(try_package):
    done = try_package("npm:pad@9.9.9")
    assert (done.returncode, done.stdout.split()[0]) == (3, "INCONCLUSIVE")


def test_an_unknown_prefix_is_answered_with_the_known_ones(cujo):
    done = cujo("try", "cpan:Moose")
    assert (done.returncode, done.stdout) == (2, "")
    assert all(f"{prefix}:" in done.stderr for prefix in ("npm", "pypi", "go", "crates"))
