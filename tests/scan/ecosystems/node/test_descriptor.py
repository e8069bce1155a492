import pytest

from cujo_service.scan.ecosystems.node.descriptor import NODE
from cujo_service.scan.ecosystems.node.install import choose_manager
from cujo_service.scan.ecosystems.node.manifests.package_json import Workspace
from tests.scan.ecosystems.node.support import manifest, tree_of

TESTED = manifest(scripts={"test": "node --test"})


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    files = {
        "package.json": manifest(
            workspaces={"packages": ["./packages/**", "{apps,tools}/*/", "!packages/apart"]},
            dependencies={"kit": "file:kit", "pad": "file:vendor/pad.tgz"},
        ),
        "packages/deep/a/package.json": TESTED,
        "packages/apart/package.json": TESTED,
        "apps/web/package.json": TESTED,
        "kit/package.json": manifest(scripts={"postinstall": "true"}),
        "esm/package.json": '{"type": "module"}',
        "broken/package.json": "{",
        "new/package.json": manifest(scripts={"test": 'echo "Error: no test specified" && exit 1'}),
        "test/fixtures/app/package.json": TESTED,
        "pn/package.json": manifest(),
        "pn/pnpm-workspace.yaml": "\ufeffpackages:\r\n  - 'libs/*'\r\n",
        "pn/libs/a/package.json": TESTED,
    }
    return tree_of(tmp_path_factory.mktemp("repo"), files)


def test_only_roots_are_projects(tree):
    folders = {path.rpartition("/")[0] for path in tree.paths} | {"packages"}
    assert {folder for folder in folders if NODE.projects.find(tree, folder)} == {
        "",
        "packages/apart",
        "broken",
        "new",
        "pn",
    }


def test_commands(tree):
    assert NODE.projects.find(tree, "packages/apart").describe() == ("npm install --no-save", "npm test")
    assert NODE.projects.find(tree, "new").describe()[1] is None
    assert "(cd ./libs/a && pnpm test)" in NODE.projects.find(tree, "pn").describe()[1]


@pytest.mark.parametrize(
    ("changed", "folders"),
    [
        ("apps/web/package.json", [""]),
        ("packages/apart/yarn.lock", ["packages/apart"]),
        ("pn/libs/a/package.json", ["pn"]),
        ("vendor/pad.tgz", [""]),
        ("kit/index.js", [""]),
        ("broken/package.json", ["broken"]),
        ("apps/web/index.js", []),
        ("esm/package.json", []),
        ("gone/package.json", []),
        ("test/fixtures/app/package.json", []),
    ],
)
def test_dependency_folders(tree, changed, folders):
    assert NODE.dependencies.folders(tree, tree, [changed]) == folders


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("/home/builder/project/node_modules/pad", "pad"),
        ("/home/builder/project/node_modules/a/node_modules/@acme/pad/lib/x.js", "@acme/pad"),
        ("/home/builder/project/node_modules/.pnpm/pad@1.0.0/node_modules/pad/x.js", "pad"),
        ("/home/builder/project/node_modules/.bin/jest", None),
        ("/home/builder/project/src/x.js", None),
        ("/usr/lib/node_modules/npm/bin/npm-cli.js", None),
    ],
)
def test_package_at(path, package):
    assert NODE.traits.package_at(path) == package


@pytest.mark.parametrize(
    ("fields", "files", "provider"),
    [
        ({}, {"package-lock.json": "{}", "yarn.lock": ""}, None),
        ({}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'\r\n"}, "pnpm@8"),
        ({}, {"pnpm-lock.yaml": "\ufefflockfileVersion: '9.0'\n"}, "pnpm@10"),
        ({}, {"pnpm-lock.yaml": "---\nlockfileVersion: '9.0'\n---\nlockfileVersion: '9.0'\n"}, "pnpm@12"),
        ({"packageManager": "pnpm@9.1.0+sha512.abc"}, {"package-lock.json": "{}"}, "pnpm@9.1.0"),
        ({"packageManager": "pnpm@https://files.invalid/pnpm.tgz"}, {}, "pnpm@10"),
        ({"devEngines": {"packageManager": {"name": "yarn", "version": "^4.1.0"}}}, {}, "@yarnpkg/cli-dist@4"),
        ({}, {"yarn.lock": "# yarn lockfile v1\n"}, "yarn@1"),
        ({}, {"yarn.lock": "__metadata:\r\n  version: 6\r\n"}, "@yarnpkg/cli-dist@3"),
    ],
)
def test_the_manager_follows_package_json_and_then_the_lock(tmp_path, fields, files, provider):
    manager = choose_manager(Workspace(tree_of(tmp_path, {"package.json": manifest(**fields), **files}), ""))
    assert next(iter(manager.providers), None) == provider
