import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cujo_service.scan.model.accounting import Effect
from cujo_service.scan.planning.foreign import main_foreign_language
from cujo_service.scan.planning.ownership import INERT, MAX_NAMED, MAX_RECORDS, walk
from cujo_service.scan.planning.plan import Plan
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.settings.scan import ScanSettings
from tests.repos import git, make_repo
from tests.scan.shapes import as_on_windows, few, soup

PROJECTS = {
    "pyproject.toml": "[project]\nname = 'a'\n",
    "requirements.txt": "--find-links vendor\npad\n",
    "package.json": '{"workspaces": ["packages/*"], "dependencies": {"kit": "file:archives/kit-1.tgz"}}',
    "Cargo.toml": "[package]\nname = 'a'\n[dependencies]\nz = {path = 'third_party/z'}\n",
    "third_party/z/Cargo.toml": "[package]\nname = 'z'\n",
    "go.mod": "module a.invalid/a\n",
}


@pytest.fixture(scope="module")
def walked(change_of):
    return lambda after, before=PROJECTS: walk(*change_of(before, after), {})


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("README.md", INERT),
        ("docs/intro.txt", INERT),
        ("assets/Logo.PNG", INERT),
        ("LICENSE-MIT", INERT),
        (".cujo.yml", "policy-changed"),
        (".vscode/tasks.json", "auto-run"),
        ("tools/release.py", "pypi"),
        ("docs/requirements.txt", "pypi"),
        ("tests/sample/requirements.txt", "pypi"),
        ("vendor/pad-1.0-py3-none-any.whl", "pypi"),
        ("packages/a/package.json", "npm"),
        (".github/scripts/package.json", "npm"),
        ("archives/kit-1.tgz", "npm"),
        ("third_party/z/zlib.c", "crates"),
        ("external/api/Cargo.toml", "crates"),
        ("external/api/go.mod", "go"),
    ],
)
def test_a_file_gets_the_owner_that_checks_it(walked, path, owner):
    found = walked({path: "{}" if path.endswith(".json") else ""})
    assert (found.owners, found.skipped) == ({path: owner}, [])


@pytest.mark.parametrize(
    ("path", "words", "effect"),
    [
        ("composer.json", "PHP dependencies", Effect.WARN),
        ("src/Shop.csproj", ".NET dependencies", Effect.WARN),
        ("deno.lock", "cannot read", Effect.WARN),
        ("tests/fixtures/broken/package.json", "not examined", Effect.NONE),
        ("tests/sample/pyproject.toml", "not examined", Effect.NONE),
        ("testdata/a/go.mod", "not examined", Effect.NONE),
        ("vendor/unused/Cargo.toml", "not examined", Effect.NONE),
        ("deploy/install.sh", "scripts", Effect.NONE),
        ("src/speedups.c", "C and C++ code", Effect.NONE),
        ("elsewhere/pad-1.0-py3-none-any.whl", "files of this kind", Effect.NONE),
        ("settings/app.ini", "files of this kind", Effect.NONE),
    ],
)
def test_a_file_that_nothing_checks_is_on_record(walked, path, words, effect):
    [record] = walked({path: "{}" if path.endswith(".json") else ""}).skipped
    assert (record.what, words in record.reason, record.effect) == (path, True, effect)


def test_a_program_is_not_inert_whatever_its_name(tmp_path):
    repository = Repository(make_repo(tmp_path, {"NEWS": ""}))
    git(tmp_path, "update-index", "--chmod=+x", "NEWS")
    git(tmp_path, "commit", "-m", "Change")
    base, head = repository.commit("main~"), repository.commit("main")
    plan = Plan.of(ScanRequest(repository, "run", base, head, base), ScanSettings())
    assert [record.what for record in plan.skipped] == ["NEWS"]


def test_a_list_that_is_cut_says_how_many_it_leaves_out(walked):
    found = walked({f"data/{number:03}.csv": "" for number in range(MAX_NAMED * MAX_RECORDS + 7)})
    assert found.skipped[-1].what == "7 more files, such as data/100.csv"


HOOKS = "repos:\n  - repo: https://hooks.invalid/tidy\n    rev: v{}\n    hooks: [{{id: tidy}}]\n  - repo: local\n"


@pytest.mark.parametrize("saved", [str, as_on_windows])
@pytest.mark.parametrize(
    ("path", "before", "after", "named"),
    [
        (
            "Dockerfile",
            "FROM images.invalid/a:1 AS build\nFROM images.invalid/b:1\n",
            "from --platform=x images.invalid/a:2 as Build\nFROM images.invalid/b:1\nCOPY --from=build a b\n",
            [("the image images.invalid/a:2", 1)],
        ),
        ("compose.yml", "", "services:\n  db:\n    image: 'postgres:16' # ours\n", [("the image postgres:16", 3)]),
        (
            ".pre-commit-config.yaml",
            HOOKS.format(1),
            HOOKS.format(2).replace("id: tidy", "id: tidy, additional_dependencies: [pad]"),
            [("the package pad", 2)],
        ),
        (".github/workflows/a.yml", "", "- uses: a/b@v1\n- run: pip install pad\n", [("the package pad", 2)]),
        (
            "ci/set-up.sh",
            "pip install old\n",
            "# pip install prose\npip install -r a.txt old \\\n  'pad>=1' . && npx -y kit@2 build\n",
            [("the package pad>=1", 2), ("the package kit@2", 2)],
        ),
        ("Makefile", "", "a:\n\tapt-get -y install jq | tee log\n", [("the package jq", 2)]),
        ("noxfile.py", "", 'session.install("pad==1", "-e", ".")\n', [("the package pad==1", 1)]),
        ("web/package.json", "{}", '{"scripts": {"a": "npx kit"}, "dependencies": {"kit": "1"}}', []),
        ("README.md", "", "pip install pad\n", []),
    ],
)
def test_a_dependency_that_nothing_examines_is_listed_by_name(walked, saved, path, before, after, named):
    found = walked({path: saved(after)}, PROJECTS | {path: saved(before)})
    assert [(record.what, record.line) for record in found.skipped if record.line] == named


@few
@given(soup("FROM", "AS", "pip install", "npx", "-r", "\\", "'", "repos:", "- repo:", "rev:", "image:", "#", "a==1"))
def test_any_text_can_be_searched_for_names(walked, text):
    paths = ["Dockerfile", ".pre-commit-config.yaml", "a.sh"]
    assert sorted(walked(dict.fromkeys(paths, text)).unowned) == ["Dockerfile", "a.sh"]


FOLDERS = ["", "src", "external", "vendor", "third_party", "tests", "fixtures", "node_modules", "docs", ".ci", "{{a}}"]
NAMES = [*PROJECTS, "go.sum", "tools.mod", "yarn.lock", "Gemfile", "a.py", "a.rs", "a.go", "a.md", "a.sh", "a.whl"]
PATHS = st.builds(
    lambda folders, name: "/".join(filter(None, (*folders, name))),
    st.lists(st.sampled_from(FOLDERS), max_size=3),
    st.sampled_from(NAMES) | st.from_regex(r"x[a-zé]{1,5}\.[a-z]{1,3}", fullmatch=True),
)
WITH_A_DEPENDENCY = {
    "package.json": '{"dependencies": {"pad": "1"}}',
    "go.mod": "module a.invalid/b\nrequire b.invalid/pad v1.0.0\n",
    "Cargo.toml": "[package]\nname = 'b'\n[dependencies]\npad = '1'\n",
    "pyproject.toml": "[project]\nname = 'b'\ndependencies = ['pad']\n",
    "requirements.txt": "pad==2\n",
}


@settings(max_examples=40)
@given(st.lists(PATHS, min_size=1, max_size=8, unique=True))
def test_every_changed_path_is_checked_listed_or_inert(commits, change_of, paths):
    files = {path: WITH_A_DEPENDENCY.get(path.rpartition("/")[2], "# changed\n") for path in paths}
    base, head, changes = change_of(PROJECTS, files)
    plan = Plan.of(ScanRequest(commits, "run", base.commit, head.commit, base.commit), ScanSettings())
    listed = {path for record in plan.skipped for path in record.what.split(", ")}
    owners = walk(base, head, changes, plan.dependency_folders).owners
    for path in paths:
        assert (path in listed) != (path in owners), path
        # An owner's word is not enough: a manifest that gains a dependency must be in a folder that is examined.
        if path in owners and path.rpartition("/")[2] in WITH_A_DEPENDENCY:
            assert any(path.startswith(folder) for folder in plan.dependency_folders[owners[path]]), path


@pytest.mark.parametrize(
    ("paths", "language"),
    [(["a.php", "b.php", "c.js"], "PHP"), (["a.php", "b.js", "c.js"], ""), (["vendor/a.php", "README.md"], "")],
)
def test_the_main_language_is_named_if_cujo_lacks_it(tree_with, paths, language):
    assert main_foreign_language(tree_with(dict.fromkeys(paths, ""))) == language
