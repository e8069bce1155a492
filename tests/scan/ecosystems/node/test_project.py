import json

import pytest

from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.model.result import Phase
from tests.scan.ecosystems.node.support import box_with, manifest, tarball

NODE_TESTS = """\
const assert = require("node:assert");
const { describe, it, test } = require("node:test");
test("adds", () => {});
test("adds", () => {});
describe("cart", () => {
  it("empties", () => {
    assert.equal(1, 2, "not empty");
  });
  it.skip("ships", () => {});
});
test("runs a runner of its own", () => {
  require("child_process").execSync("node own/inner.js", { env: { ...process.env, NODE_TEST_CONTEXT: "" } });
});
"""
SUITE = """\
describe("cart", () => {
  it("adds", () => {
    if (process.argv.some((each) => each.includes(".ci/"))) throw new Error("sees our arguments");
  });
  it("empties", () => {
    throw new Error("not empty");
  });
  it.skip("ships", () => {});
});
describe("till", () => {
  (globalThis.beforeAll ?? before)(() => {
    throw new Error("no till");
  });
  it("opens", () => {});
});
"""
RUNNERS = {
    "jest": "jest --bail --rootDir {} --testRegex spec",
    "jest-library": """node -e "require('jest').runCLI({{rootDir: '{}', testRegex: 'spec', bail: 1}}, ['.'])" """,
    "vitest": "vitest run --bail 1 --globals --dir {}",
    "mocha": "mocha --bail {}",
}
SMALL_RUNNERS = {"tape": "5.9.0", "tap": "npm:libtap@1.4.1", "ava": "6.1.3", "uvu": "0.5.6"}
_ASSERTING = """\
const {{ test }} = {load};
test("empties", async (t) => t.{equal}(1, 2, "not empty"));
test("adds", async (t) => (t.{equal}(1, 1), t.{equal}(2, 2)));
{skip}
"""
SMALL_SUITES = {
    "tape": _ASSERTING.format(load="require('tape')", equal="equal", skip="test('ships', { skip: true }, () => {});"),
    "tap": _ASSERTING.format(load="require('tap')", equal="equal", skip="test('ships', { skip: true }, () => {});"),
    "ava": _ASSERTING.format(load="{ test: require('ava') }", equal="is", skip="test.skip('ships', () => {});"),
    "uvu": _ASSERTING.format(
        load="require('uvu'), assert = require('assert')", equal="equal", skip="test.run();"
    ).replace("t.equal", "assert.equal"),
}


def statuses(run):
    return {case.id: case.status for case in run.cases}


def installed(runner, tree, folder=""):
    project = NODE.projects.find(tree, folder)
    outcome = project.install(runner)
    assert outcome.ok, outcome
    return project


def declared(runner, project, command):
    shell = project.shell()
    report = runner.run(Phase.TEST, "test", command, env=shell.env, files=shell.files, collect=shell.collect)
    return shell.results(report)


@pytest.fixture(scope="module")
def run_command(bubblewrap, tmp_path_factory):
    files = {
        "package.json": manifest(
            devDependencies={"jest": "29.7.0", "vitest": "2.1.9", "mocha": "10.8.2"} | SMALL_RUNNERS
        ),
        **{f"{name}/cart.js": text for name, text in SMALL_SUITES.items()},
        "suite/cart.spec.js": SUITE,
        "steps/order.spec.js": "let k = 0;\nfor (let n = 0; n < 12; n++) it(`${n}`, () => expect(k++).toBe(n));",
        "steps/one.js": "it('adds', () => {});\n",
        "broken/cart.spec.js": "require('./gone');\n",
        "exits/cart.spec.js": "it('leaves', () => process.reallyExit(0));\nit('never runs', () => {});\n",
    }
    with box_with(bubblewrap, tmp_path_factory.mktemp("runners"), files) as (runner, tree):
        project = installed(runner, tree)

        def run(command, only=()):
            with runner.testing(0, only):
                return declared(runner, project, command)

        yield run


@pytest.mark.xdist_group("node-runners")
class TestRunners:
    @pytest.mark.parametrize("command", RUNNERS.values(), ids=RUNNERS)
    def test_reports_each_test_and_each_file_that_cannot_load(self, run_command, command):
        run = run_command(f"NODE_OPTIONS=--no-warnings {command.format('suite')}; {command.format('broken')}")
        assert run.complete
        assert statuses(run).items() >= {
            ("suite/cart.spec.js::cart::adds", "passed"),
            ("suite/cart.spec.js::cart::empties", "failed"),
            ("suite/cart.spec.js::cart::ships", "skipped"),
            ("suite/cart.spec.js::till::opens", "failed"),
        }
        failure = next(case for case in run.cases if case.id.endswith("empties"))
        assert ("not empty" in failure.message, failure.path, failure.line) == (True, "suite/cart.spec.js", 6)
        [error] = run.collection_errors
        assert error.id == "broken/cart.spec.js"
        assert "gone" in error.message

    @pytest.mark.parametrize(
        ("name", "command"),
        [
            ("tape", "tape tape/cart.js"),
            ("tap", "node tap/cart.js"),
            ("ava", "ava ava/cart.js --fail-fast"),
            ("ava", "ava ava/cart.js --no-worker-threads"),
            ("uvu", "uvu uvu"),
        ],
    )
    def test_a_small_runner_gives_one_result_a_test(self, run_command, name, command):
        run = run_command(command)
        expected = {"empties": "failed", "adds": "passed"} | ({} if name == "uvu" else {"ships": "skipped"})
        assert (run.complete, statuses(run)) == (True, {f"{name}/cart.js::{k}": v for k, v in expected.items()})
        [failure] = run.failures
        assert ("not empty" in failure.message, failure.line) == (True, 2)

    @pytest.mark.parametrize(
        "command",
        ["jest --randomize steps/order", "vitest run --globals --sequence.shuffle steps"],
    )
    def test_a_shuffled_suite_runs_in_order(self, run_command, command):
        assert [case.status for case in run_command(command).cases] == ["passed"] * 12

    @pytest.mark.parametrize(
        "command", ["node -e \"new (require('mocha'))().addFile('steps/one.js').run()\"", "mocha -p -j 2 steps/one.js"]
    )
    def test_mocha_reports_once_however_it_is_started(self, run_command, command):
        assert [(case.id, case.status) for case in run_command(command).cases] == [("steps/one.js::adds", "passed")]

    @pytest.mark.parametrize("command", RUNNERS.values(), ids=RUNNERS)
    def test_a_rerun_is_of_the_suspect_alone(self, run_command, command):
        run = run_command(command.format("suite"), only=["suite/cart.spec.js::cart::empties"])
        assert [case.id for case in run.cases if case.status != "skipped"] == ["suite/cart.spec.js::cart::empties"]

    @pytest.mark.parametrize("command", ["tape tape/cart.js", "ava ava/cart.js", "uvu uvu"])
    def test_a_small_runners_rerun_is_of_the_suspect_alone(self, run_command, command):
        suspect = f"{command.split()[0]}/cart.js::empties"
        run = run_command(command, only=[suspect])
        assert (run.complete, [case.id for case in run.cases if case.status != "skipped"]) == (True, [suspect])

    def test_jest_goes_on_to_the_next_file_after_a_failure(self, run_command):
        run = run_command("jest --bail 1 --runInBand --testRegex '(suite|broken)/cart'")
        assert (run.complete, len(run.cases), len(run.collection_errors)) == (True, 4, 1)

    @pytest.mark.parametrize("command", ["mocha exits", "jest --runInBand --rootDir exits"])
    def test_an_exit_in_mid_run_is_incomplete(self, run_command, command):
        run = run_command(command)
        assert (run.exit_ok, run.complete) == (True, False)

    def test_a_command_with_no_known_runner_has_no_results(self, run_command):
        assert run_command("node -e 1") is None


def test_node_test_in_a_subfolder(sandbox, tmp_path):
    files = {
        "web/package.json": "\ufeff"
        + manifest(scripts={"lint": "node -e 1", "test": "npm run lint && node --test --test-reporter=dot"}),
        "web/test/cart.js": NODE_TESTS,
        "web/test/broken.js": "require('node:test');\nrequire('./gone');\n",
        "web/test/plain.js": "require('assert').ok(true);\n",
        "web/own/inner.js": "require('node:test')('inner', () => {});\n",
        "web/own/run.js": "require('node:test').run({ files: [__dirname + '/inner.js'] }).resume();\n",
        "web/own/at-load.js": "require('node:test');\nprocess.exit(0);\n",
        "web/own/midway.js": "const t = require('node:test');\nt('a', () => {});\nt('b', () => process.exit(0));\n",
        "web/own/after.js": "const t = require('node:test');\nt('a', () => {});\nsetTimeout(process.exit, 1500, 0);\n",
    }
    with box_with(sandbox, tmp_path, files) as (runner, tree):
        project = installed(runner, tree, "web")
        run = project.test(runner)
        ends = {
            name: declared(runner, project, f"node --test web/own/{name}.js") for name in ("at-load", "midway", "after")
        }
        direct = [declared(runner, project, f"node web/own/{name}.js") for name in ("inner", "run")]
    assert (run.exit_ok, run.complete) == (False, True)
    assert statuses(run) == {
        "test/cart.js::adds": "passed",
        "test/cart.js::adds[2]": "passed",
        "test/cart.js::cart::empties": "failed",
        "test/cart.js::cart::ships": "skipped",
        "test/cart.js::runs a runner of its own": "passed",
        "test/plain.js": "passed",
    }
    [failure] = [case for case in run.cases if case.status == "failed"]
    assert (failure.message, failure.path, failure.line) == ("not empty", "web/test/cart.js", 7)
    [error] = run.collection_errors
    assert (error.id, error.line, error.message) == ("test/broken.js", 2, "Error: Cannot find module './gone'")
    assert {name: end.complete for name, end in ends.items()} == {"at-load": False, "midway": False, "after": True}
    assert [(statuses(each), each.complete) for each in direct] == [({"own/inner.js::inner": "passed"}, True)] * 2


@pytest.mark.parametrize("manager", ["npm@10.0.0", "pnpm@10.20.0", "yarn@1.22.22", "yarn@4.5.3"])
def test_workspace_members_are_built_and_tested_by_their_manager(bubblewrap, tmp_path, manager):
    test = "NODE_OPTIONS=--no-warnings node --test"
    build = "node -e \"fs.writeFileSync('built.js', '')\""
    files = {
        "package.json": manifest(private=True, workspaces=["packages/*"], packageManager=manager),
        "pnpm-workspace.yaml": "packages: ['packages/*']\n",
        "packages/a/package.json": manifest(
            name="a", main="built.js", scripts={"test": test, "build": build}, dependencies={"pad": "file:./pad.tgz"}
        ),
        "packages/a/pad.tgz": tarball("pad"),
        "packages/a/test.js": "require('node:test')('loads', () => { require('.'); require('pad'); });\n",
        "packages/b/package.json": manifest(name="b", scripts={"test": 'echo "Error: no test specified" && exit 1'}),
    }
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        run = installed(runner, tree).test(runner)
    assert (run.exit_ok, statuses(run)) == (True, {"packages/a/test.js::loads": "passed"})


def test_other_runners_and_failures_that_are_the_boxes(bubblewrap, tmp_path):
    report = "<testsuite name='till'><testcase name='opens'/></testsuite>"
    projects = {
        "plain": {"scripts": {"test": "true"}},
        "junit": {"scripts": {"test": f'echo "{report}" > junit.xml'}},
        "failing": {"scripts": {"test": "echo no luck; false"}, "engines": {"node": ">=999"}},
        "typo": {"scripts": {"test": "node -e 'Object.later()'"}, "engines": {"node": ">=12"}},
        "future": {"scripts": {"test": "node -e 'Object.later()'"}, "engines": {"node": ">=999"}},
        "browser": {"scripts": {"test": "echo 'No binary for ChromeHeadless browser'; false"}},
        "deno": {"scripts": {"test": "echo 'sh: 1: deno: not found'; exit 127"}},
    }
    files = {f"{name}/package.json": json.dumps(fields) for name, fields in projects.items()}
    files["uninstallable/package.json"] = manifest(scripts={"postinstall": "echo no luck; false"})
    with box_with(bubblewrap, tmp_path, files) as (runner, tree):
        found = {name: NODE.projects.find(tree, name) for name in projects}
        runs = {name: project.test(runner) for name, project in found.items() if project.prepare(runner).ok}
        outcome = NODE.projects.find(tree, "uninstallable").install(runner)
    assert statuses(runs["plain"]) == {"npm test": "passed"}
    assert statuses(runs["junit"]) == {"till::opens": "passed"}
    assert (statuses(runs["failing"]), runs["failing"].obstacle) == ({"npm test": "failed"}, None)
    assert runs["typo"].obstacle is None
    assert [name for name, run in runs.items() if run and run.is_beyond_box] == ["browser"]
    assert "needs Node >=999, and the box has" in runs["future"].obstacle.text
    assert "runs deno, which the box lacks" in runs["deno"].obstacle.text
    assert (outcome.ok, outcome.obstacle, "no luck" in outcome.output) == (False, None, True)
