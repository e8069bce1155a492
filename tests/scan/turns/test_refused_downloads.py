"""An install that fails only for want of a download, and a side project that does not install at all."""

import pytest

from cujo_sandbox.reports import Event, GatewayRow, Process, StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.turns.refused_downloads import MAX_INSTALLS, install_past_downloads
from tests.repos import JS_GUARD, SH_GUARD, UNITTEST_PROJECT, make_repo
from tests.scan.ecosystems.node.support import manifest, tarball
from tests.scan.scripted import WORKS, ScriptedRunner

TESTS = {"test/a.test.js": "require('node:test')('adds', () => {});\n"}
ARCHIVES = {
    "vendor/by-node.tgz": tarball(
        "by-node",
        {"get.js": f"{JS_GUARD} require('https').get('https://files.invalid/');"},
        scripts={"postinstall": "node get.js"},
    ),
    "vendor/by-curl.tgz": tarball(
        "@shop/by-curl", {"get.sh": f"{SH_GUARD}\ncurl -s https://other.invalid/\n"}, scripts={"install": "sh get.sh"}
    ),
    "vendor/compiled.tgz": tarball("compiled", scripts={"install": "echo 'module.exports = 7' > index.js"}),
}
WANTED = {
    "by-node": "file:vendor/by-node.tgz",
    "@shop/by-curl": "file:vendor/by-curl.tgz",
    "compiled": "file:vendor/compiled.tgz",
}


def failure(folder, host="files.invalid", **report):
    processes = [
        Process(id=0, program="/bin/npm", cwd=CHECKOUT),
        Process(id=1, parent=0, program="/bin/sh", cwd=f"{CHECKOUT}/{folder}"),
    ]
    events = [Event(kind="connect", target=host, port=443, process=1)]
    return StepReport(exit_code=1, processes=processes, events=events, **report)


def installs_after(first, *later):
    runner, reports, forgiven = ScriptedRunner(), iter(later), []

    def run_again(shell):
        forgiven.append(shell.env["CI_FORGIVEN"])
        return next(reports)

    install_past_downloads(runner, first, run_again)
    return forgiven, [skipped.what for skipped in runner.skipped]


@pytest.mark.parametrize(
    "report",
    [
        StepReport(exit_code=1, output="npm error path node_modules/a\ngetaddrinfo ENOTFOUND files.invalid"),
        failure("scripts"),
        failure("node_modules/a", "registry.invalid"),
        failure("node_modules/a", gateway=[GatewayRow(host="files.invalid", port=443, allowed=True)]),
        failure("node_modules/a").model_copy(update={"exit_code": None}),
    ],
)
def test_nothing_is_forgiven_unless_the_sensors_saw_a_packages_script_refused(report):
    assert installs_after(report) == ([], [])


def test_it_goes_on_while_each_try_shows_another_package_and_no_longer():
    first, second = failure("node_modules/a"), failure("node_modules/b", "other.invalid")
    listed = ["what a downloads from files.invalid", "what b downloads from other.invalid"]
    assert installs_after(first, second, WORKS) == (["a", "a b"], listed)
    assert installs_after(first, first) == (["a"], [])
    assert len(installs_after(*(failure(f"node_modules/p{number}") for number in range(50)))[0]) == MAX_INSTALLS


def test_where_base_has_the_packages_too_the_tests_run_and_other_scripts_still_count(scan_repo, tmp_path):
    base = ARCHIVES | TESTS | {"package.json": manifest(scripts={"test": "node --test"}, dependencies=WANTED)}
    test = "require('node:test')('is built', () => require('assert').equal(require('compiled'), 7));\n"
    result = scan_repo(make_repo(tmp_path, base | {".cujo.yml": "wake: false\n"}, {"test/b.test.js": test}))
    assert (result.verdict, result.tests.head.passed) == ("pass", 2)
    listed = {entry.what for entry in result.not_checked}
    assert {"what by-node downloads from files.invalid", "what @shop/by-curl downloads from other.invalid"} <= listed


def test_a_new_package_whose_download_is_refused_is_examined_and_breaks_no_install(scan_repo, tmp_path):
    base = TESTS | {"package.json": manifest(scripts={"test": "node --test"}), ".cujo.yml": "wake: false\n"}
    package_json = manifest(scripts={"test": "node --test"}, dependencies={"by-node": WANTED["by-node"]})
    result = scan_repo(make_repo(tmp_path, base, ARCHIVES | {"package.json": package_json}))
    assert [finding.rule for finding in result.notable] == ["unknown-egress"]
    assert result.tests.head.passed == 1


def test_a_side_project_without_tests_holds_up_only_a_change_that_touches_it(scan_repo, tmp_path):
    base = UNITTEST_PROJECT | {
        "package.json": manifest(scripts={"postinstall": "exit 1"}),
        ".cujo.yml": "wake: false\n",
    }
    assert scan_repo(make_repo(tmp_path / "a", base, {"README.md": "More.\n"})).verdict in ("pass", "warn")
    assert scan_repo(make_repo(tmp_path / "b", base, {"site.js": "\n"})).verdict == "inconclusive"
