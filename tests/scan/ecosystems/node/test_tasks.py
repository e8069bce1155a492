import json
import subprocess

import pytest

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.commands import Role, commands
from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.node.scripts import HELPERS
from cujo_service.scan.ecosystems.node.tasks import Tasks
from cujo_service.scan.ecosystems.node.tests import script
from tests.scan.ecosystems.node.support import manifest
from tests.scan.shapes import quickly

SCRIPTS = {
    "ci": "run-s 'check:*'",
    "check:a": "eslint .",
    "check:b": "c8 -r text mocha",
    "test": "./own.js",
    "test:types": "tsc",
    "build": "rollup",
    "loop": "npm run loop",
}
ROLES = {
    Role.TEST: ["npm t", "yarn ci", "pnpm run /^check:.*/", "node --run test", "npx -p a jest", "pnpm -r test"],
    Role.BROWSER_TEST: ["npx playwright test", "karma start", "npm test -w web", "npm --prefix web test"],
    Role.CHECK: ["npm run test:types", "npm audit", "yarn eslint ."],
    Role.BUILD: ["npm run build", "turbo run build"],
    Role.INSTALL: ["npm ci", "yarn", "npm i -g npm@11", "corepack enable"],
    None: ["npm run loop", "npm i pad", "yarn global add jest-test", "npm remove eslint", "node fill.js"],
}


@pytest.fixture(scope="module")
def tree(tree_with):
    member = manifest(name="web", scripts={"test": "cypress run"})
    return tree_with({"package.json": manifest(scripts=SCRIPTS, workspaces=["web"]), "web/package.json": member})


@pytest.mark.parametrize(("text", "expected"), [(each, key) for key, texts in ROLES.items() for each in texts])
def test_what_a_command_is_for(tree, text, expected):
    assert Tasks(tree).role(commands(text)[0]) == expected


def written(tree_with, scripts, **others):
    files = {f"{folder}/package.json": manifest(scripts=each) for folder, each in others.items()}
    writer = script.TestScript(tree_with({"package.json": manifest(scripts=scripts), **files}))
    return writer, writer.write([("npm test", "")])


@pytest.mark.parametrize(
    ("test", "ran", "code"),
    [
        ("eslint 1 && jest 0", ["eslint", "jest"], 0),
        ("jest 1 && mocha 0", ["jest", "mocha"], 1),
        ("eslint 0 && fill 1 && jest 0", ["eslint", "fill"], 1),
        ("jest 0 && cypress run", ["jest"], 0),
    ],
)
def test_only_a_failed_preparation_stops_the_suites_after_it(tree_with, tmp_path, test, ran, code):
    _, text = written(tree_with, {"test": test})
    programs = "".join(
        f"{name}() {{ echo {name} >> ran; return $1; }}\n" for name in ("eslint", "jest", "mocha", "fill")
    )
    local = text.replace(CHECKOUT, str(tmp_path)).replace(HELPERS, str(tmp_path))
    done = subprocess.run(["bash", "-c", programs + local], cwd=tmp_path, check=False)
    assert ((tmp_path / "ran").read_text().split(), done.returncode) == (ran, code)


def test_each_script_has_a_shell_of_its_own(tree_with, tmp_path):
    scripts = {"test": "run-s 'test:*'", "test:a": "export X=1; cd a && jest; exit 0", "test:b": "cd b && jest"}
    local = written(tree_with, scripts)[1].replace(CHECKOUT, str(tmp_path)).replace(HELPERS, str(tmp_path))
    command = f"mkdir a b; jest() {{ basename $PWD$X; }}\n{local}"
    assert subprocess.check_output(["bash", "-c", command], cwd=tmp_path, text=True).split() == ["a1", "b"]


def test_one_plain_suite_is_left_to_the_package_manager(tree_with):
    assert written(tree_with, {"test": "jest"})[0].suites == ["npm test"]


def test_a_rerun_leaves_the_linters_out(tree_with):
    [line] = [line for line in written(tree_with, {"test": "eslint . && jest"})[1].splitlines() if "eslint" in line]
    assert line.startswith('[ -n "$CI_TEST_RERUN" ] ||')


def test_a_script_that_moves_calls_the_scripts_of_that_folder(tree_with):
    writer, text = written(tree_with, {"test": "eslint . && cd web && npm test"}, web={"test": "xo && jest"})
    assert (writer.suites, text.count("eslint")) == (["jest"], 1)


def test_scripts_that_call_each_other_cost_little(tree_with):
    with quickly():
        written(tree_with, {"test": "xo;" + "npm run a;" * 2_000, "a": f"jest {'x' * 20_000}"})


@pytest.mark.parametrize(
    ("fields", "needs"),
    [
        ({"scripts": {"test": "jest", "test:deno": "deno test"}}, []),
        ({"scripts": {"test": "npm run test:deno", "test:deno": "deno test"}}, [("deno", "")]),
        ({"packageManager": "bun@1.2.3"}, [("bun", ""), ("bun", "1.2.3")]),
        ({"devDependencies": {"@napi-rs/cli": "3"}}, [("rust", "")]),
        ({"engines": ["node"], "devEngines": {"runtime": 1}, "volta": "a"}, []),
    ],
)
def test_other_tools_are_needed_only_where_they_are_used(tree_with, fields, needs):
    found = NODE.projects.needs(tree_with({"package.json": json.dumps(fields)}), "")
    assert [(each.tool, each.versions) for each in found] == [("node", ""), *needs]


@pytest.mark.parametrize(("file", "command"), [("src/a_test.ts", "deno test --allow-all"), ("src/latest.ts", None)])
def test_a_deno_project_is_tested_if_it_has_test_files(tree_with, file, command):
    assert NODE.projects.find(tree_with({"deno.json": "{}", file: ""}), "").describe()[1] == command
