"""What is read from manifests, and chosen from it, with no box."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cujo_service.scan.ecosystems.python.dependencies.uv_output import Nodes
from cujo_service.scan.ecosystems.python.descriptor import PYTHON
from cujo_service.scan.ecosystems.python.locks.graph import locked_nodes
from cujo_service.scan.ecosystems.python.manifests.groups import all_groups
from cujo_service.scan.ecosystems.python.manifests.reader import Manifests
from cujo_service.scan.ecosystems.python.manifests.requirements import MAX_LINE, requirement
from cujo_service.scan.ecosystems.python.tests.requirements import select
from cujo_service.scan.repository.tree import Entry, Tree
from tests.scan.ecosystems.node.support import tree_of

ROOT = "file:///home/builder/project"
PYTEST_FILE = {"tests/test_a.py": "def test_a(): pass\n"}
UNITTEST_FILE = "import unittest\nclass A(unittest.TestCase): pass\n"


def listed(tmp_path, files):
    return Manifests(tree_of(tmp_path, files), "").reader.file("requirements.txt")


@pytest.mark.parametrize(
    ("line", "expected", "name"),
    [
        ("Python_Slugify[Uni] == 8.0  # why", "Python_Slugify[Uni]==8.0", "python-slugify"),
        ("a==1 \\\n  ; os_name == 'nt' \\\n  --hash=sha256:ab", 'a==1; os_name == "nt" --hash=sha256:ab', "a"),
        ("a --config-settings x=y --global-option=z", "a", "a"),
        ("a @ https://h.invalid/a.zip ; os_name=='nt'", 'a @ https://h.invalid/a.zip ; os_name == "nt"', "a"),
        ("https://h.invalid/a_b-1-py3-none-any.whl", "a-b @ https://h.invalid/a_b-1-py3-none-any.whl", "a-b"),
        ("-e git+https://h.invalid/r@v1#egg=a&subdirectory=s", "a @ git+https://h.invalid/r@v1#subdirectory=s", "a"),
        ("git+ssh://git@h.invalid/r", "git+ssh://git@h.invalid/r", None),
        ("-e ./libs/a[test]", f"-e {ROOT}/libs/a[test]", None),
        ("--editable=.", f"-e {ROOT}", None),
        ("vendor/my libs/a-1.0.tar.gz", f"a @ {ROOT}/vendor/my%20libs/a-1.0.tar.gz", "a"),
        ("a @ file:vendor/a.zip", f"a @ {ROOT}/vendor/a.zip", "a"),
    ],
)
def test_forms_of_a_requirement(tmp_path, line, expected, name):
    [found] = listed(tmp_path, {"requirements.txt": f"# first\n{line}\n"}).requirements
    assert (found.as_line(), found.name, found.line, found.problem) == (expected, name, 2, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_requirements_file_as_people_save_it(tmp_path, encoding, newline):
    text = newline.join(["a==1\t# café", "", "  b  ", ""]).encode(encoding)
    assert [(each.text, each.line) for each in listed(tmp_path, {"requirements.txt": text}).requirements] == [
        ("a==1", 1),
        ("b", 3),
    ]


def test_includes_constraints_and_options(tmp_path):
    group = listed(
        tmp_path,
        {
            "requirements.txt": "-i https://h.invalid/simple\n-rmore/a.txt\n--pre --no-binary a\n",
            "more/a.txt": "a\n-c pins.txt\n-r ../requirements.txt\n-f wheels\n",
            "more/pins.txt": "b==1\n",
            "more/wheels/x": "",
        },
    )
    assert [(each.text, each.path) for each in group.requirements] == [("a", "more/a.txt")]
    assert [each.text for each in group.constraints] == ["b==1"]
    assert group.options == [
        "--extra-index-url https://h.invalid/simple",
        f"--find-links {ROOT}/more/wheels",
        "--no-binary a",
        "--pre",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("six=1.0", "Expected"),
        ("--unheard-of", "no such option"),
        ("-r ../../etc/passwd", "is not a file in the repository"),
        ("a --hash='sha256:ab --no-deps'", "sha256:HEX"),
        ("-f 'open", "quotation"),
        pytest.param("a " * MAX_LINE, "Cujo's limit", id="long"),
    ],
)
def test_a_bad_line_names_its_place_and_spares_the_others(tmp_path, line, cause):
    first, bad, last = listed(tmp_path, {"requirements.txt": f"a\n{line}\nb\n"}).requirements
    assert (first.name, last.name) == ("a", "b")
    assert bad.problem.startswith("requirements.txt:2 cannot be read")
    assert cause in bad.problem


PROJECT = "[project]\nname = 'app'\ndependencies = ['run']\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(
            {
                "pyproject.toml": PROJECT
                + "[project.optional-dependencies]\ntests = ['t', 'app[fast]']\nfast = ['f']\ndocs = ['d']\ndev = ['x']"
            },
            {"run", "t", "f"},
            id="extras",
        ),
        pytest.param(
            {"pyproject.toml": PROJECT + "[dependency-groups]\ndev = [{include-group = 'a'}]\na = ['t']\nlint = ['l']"},
            {"run", "t"},
            id="groups",
        ),
        pytest.param({"pyproject.toml": PROJECT + "[tool.uv]\ndev-dependencies = ['t']"}, {"run", "t"}, id="uv"),
        pytest.param({"pyproject.toml": PROJECT + "[tool.pdm.dev-dependencies]\ntest = ['t']"}, {"run", "t"}, id="pdm"),
        pytest.param(
            {
                "pyproject.toml": PROJECT
                + "[tool.hatch.envs.default]\ndependencies = ['a']\n"
                + "[tool.hatch.envs.test]\nextra-dependencies = ['pytest']\n"
                + "[tool.hatch.envs.docs]\ndependencies = ['d']"
            },
            {"run", "a", "pytest"},
            id="hatch",
        ),
        pytest.param(
            {
                "pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\nrun = '^1.2'\n"
                "maybe = {version = '*', optional = true}\n"
                "[tool.poetry.group.test.dependencies]\nt = {version = '~2.1', extras = ['x'], python = '<3.11'}\n"
                "[tool.poetry.group.docs.dependencies]\nd = '*'\n"
            },
            {"run<2.0,>=1.2", 't[x]<2.2,>=2.1; python_version < "3.11"'},
            id="poetry",
        ),
        pytest.param({"Pipfile": "[packages]\nrun = '*'\n[dev-packages]\nt = '==1'"}, {"run", "t==1"}, id="pipfile"),
        pytest.param(
            {
                "tox.ini": "[tox]\nenvlist = py{39,312}-web{4,5}, docs\n[base]\ndeps = b\n[testenv]\ndeps =\n"
                "  pytest  # runner\n  {[base]deps}\n  -r{toxinidir}/more.txt\n  web4: web<5\n  web{5,6}: web<6\n"
                "  !docs: e\n  py27: old\n[testenv:docs]\ndeps = d\n",
                "more.txt": "m\n",
                "requirements-dev.txt": "x\n",
            },
            {"pytest", "b", "m", "web<6", "e"},
            id="tox.ini",
        ),
        pytest.param(
            {
                "pyproject.toml": PROJECT
                + "[dependency-groups]\nci = ['t']\ntest = ['x']\n[tool.tox.env_run_base]\ndependency_groups = ['ci']"
            },
            {"run", "t"},
            id="tox in pyproject",
        ),
        pytest.param(
            {"tox.ini": "[tox]\nenvlist = py3-{tests,types}\n[testenv]\ndeps =\n tests: pytest\n types: x\n"},
            {"pytest"},
            id="tox factors",
        ),
        pytest.param(
            {
                "tox.ini": "[tox]\nenvlist = py{312,py3}-{fast,nofast}, py39-webmain\n"
                "[testenv]\ndeps =\n pytest\n fast: f\n webmain: x\n"
            },
            {"pytest", "f"},
            id="tox's usual environment",
        ),
        pytest.param(
            {"setup.cfg": "[options]\ninstall_requires =\n  run\n[options.extras_require]\ntesting = t\ndocs = d\n"},
            {"run", "t"},
            id="setup.cfg",
        ),
        pytest.param(
            {"setup.py": "import setuptools\nT = ['t']\nsetuptools.setup(tests_require=T + ['u'])"},
            {"t", "u"},
            id="setup.py",
        ),
        pytest.param(
            {f"requirements/{name}.txt": name for name in ("base", "test", "docs", "dev", "test-min")},
            {"base", "test"},
            id="files",
        ),
    ],
)
def test_the_tests_get_what_they_need_and_no_more(tmp_path, files, expected):
    assert {each.text for each in select(Manifests(tree_of(tmp_path, files), "")).group.requirements} == expected


@pytest.mark.parametrize(
    ("files", "install", "test"),
    [
        (PYTEST_FILE, "uv pip install pytest", "python -m pytest"),
        ({"tests/test_a.py": UNITTEST_FILE}, "true", "python -m unittest discover -s ./tests -t ./tests"),
        (
            {"src/a/__init__.py": "", "src/a/tests/__init__.py": "", "src/a/tests/test_a.py": UNITTEST_FILE},
            "true",
            "python -m unittest discover -s ./src/a -t ./src",
        ),
        ({"manage.py": "", "shop/tests.py": UNITTEST_FILE}, "true", "python manage.py test --noinput"),
        ({"requirements.txt": "pytest", "pytest.ini": ""}, "uv pip install -r requirements.txt", None),
        (
            {**PYTEST_FILE, "pytest.ini": "addopts = --cov=a", "examples/test_b.py": "", "sub/pyproject.toml": PROJECT},
            "uv pip install pytest pytest-cov",
            "python -m pytest --ignore=sub --ignore=examples",
        ),
        (
            {
                **PYTEST_FILE,
                "pyproject.toml": PROJECT + "optional-dependencies.test = ['t']\n[build-system]\nrequires = []",
                "tox.ini": "[testenv]\nextras = test\ncommands = pytest -v -m 'not slow' --cov a {posargs:tests}",
            },
            "uv pip install -e '.[test]' pytest",
            "python -m pytest '-mnot slow' ./tests",
        ),
    ],
)
def test_the_commands_that_would_run(tmp_path, files, install, test):
    assert PYTHON.projects.find(tree_of(tmp_path, files), "").describe() == (install, test)


def test_which_folders_are_projects(tmp_path):
    files = {
        "pyproject.toml": "[tool.ruff]\n",
        "api/pyproject.toml": PROJECT,
        "api/tests/fixtures/sample/pyproject.toml": PROJECT,
        "api/tests/requirements.txt": "",
        "api/tests/test_a.py": "",
        "app/requirements.txt": "",
        "app/test_app.py": "",
        "docs/requirements.txt": "",
        "wizard/setup.py": "print('welcome')",
    }
    tree = tree_of(tmp_path, files)
    assert {folder for folder in (path.rpartition("/")[0] for path in files) if PYTHON.projects.find(tree, folder)} == {
        "api",
        "app",
    }


@pytest.mark.parametrize(
    ("changed", "folders"),
    [
        ("README.md", []),
        ("notes.txt", []),
        ("tests/fixtures/requirements.txt", []),
        ("docs/requirements.txt", [""]),
        ("pins.list", [""]),
        ("vendor/a-1.0.tar.gz", [""]),
        ("shared/common.txt", ["api"]),
        ("api/uv.lock", ["api"]),
    ],
)
def test_which_changes_call_for_a_dependency_turn(tmp_path, changed, folders):
    files = {
        "requirements.txt": "-f vendor\n-r pins.list\n",
        "api/pyproject.toml": PROJECT,
        "api/requirements.txt": "-r ../shared/common.txt\n",
    }
    tree = tree_of(tmp_path, {**files, changed: ""})
    assert PYTHON.dependencies.folders(tree, tree, [changed]) == folders


def test_a_poetry_dependency_for_no_python_is_a_bad_line(tmp_path):
    tree = tree_of(tmp_path, {"pyproject.toml": "[tool.poetry.dependencies]\na = {python = '<1,>2'}"})
    [found] = Manifests(tree, "").named["runtime", ""].requirements
    assert found.problem.startswith("pyproject.toml:2 cannot be read")


def test_an_optional_poetry_dependency_is_examined_though_no_extra_names_it(tmp_path):
    tree = tree_of(tmp_path, {"pyproject.toml": "[tool.poetry.dependencies]\na = {version = '1', optional = true}"})
    assert [each.name for group in all_groups(Manifests(tree, "")) for each in group.requirements] == ["a"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Pipfile", "[scripts]\nb = 'c'\n[docs]\na = '*'"),
        ("pyproject.toml", "[tool.rye]\ndev-dependencies = ['a']"),
        ("pyproject.toml", "[tool.hatch.build.targets.wheel.hooks.b]\ndependencies = ['a']"),
        ("pyproject.toml", "[tool.hatch.envs.b.overrides]\nmatrix.c.dependencies = [{value = 'a', if = ['d']}]"),
        ("hatch.toml", "[env]\nrequires = ['a']"),
        ("pyproject.toml", "[tool.uv.extra-build-dependencies]\nb = [{requirement = 'a'}]"),
        ("pyproject.toml", "[tool.poetry.requires-plugins]\na = '^1'"),
        ("pyproject.toml", "[tool.pdm]\nplugins = ['a']"),
        ("pyproject.toml", "[tool.pdm.resolution.overrides]\na = '1.0'"),
        ("tox.ini", "[tox]\nrequires = a"),
    ],
)
def test_what_only_a_tool_installs_is_examined_and_kept_from_the_tests(name, text):
    manifests = Manifests(Files({name: text.encode()}), "")
    assert [(each.name, each.line) for group in all_groups(manifests) for each in group.requirements] == [
        ("a", text.count("\n") + 1)
    ]
    assert "rye" in text or not select(manifests).group.requirements


def test_each_uv_source_keeps_its_marker_and_its_group():
    text = (
        "[project]\ndependencies = ['a']\n[dependency-groups]\nfast = ['b']\nslow = ['b']\n[tool.uv.sources]\n"
        "a = [{path = 'mac.zip', marker = 'os_name == \"mac\"'}, {path = 'nt.zip', marker = 'os_name == \"nt\"'}]\n"
        "b = [{path = 'b.zip', group = 'fast'}]\n"
    )
    named = Manifests(Files({"pyproject.toml": text.encode()}), "").named
    assert {
        name: [(each.local, each.marker) for each in group.requirements]
        for (_, name), group in named.items()
        if group.requirements
    } == {
        "": [(None, ""), ("mac.zip", 'os_name == "mac"'), ("nt.zip", 'os_name == "nt"')],
        "fast": [("b.zip", "")],
        "slow": [(None, "")],
    }


def test_a_pipfile_package_keeps_its_index_and_its_marker():
    text = "".join(f"[[source]]\nname = '{name}'\nurl = 'https://{name}.invalid'\n" for name in ("main", "own", "idle"))
    text += "[packages]\na = {index = 'own', os_name = \"== 'nt'\"}\nb = {index = 'main'}"
    [group] = all_groups(Manifests(Files({"Pipfile": text.encode()}), ""))
    assert group.options == ["--extra-index-url https://own.invalid"]
    assert [each.marker for each in group.requirements] == ['os_name == "nt"', ""]


@pytest.mark.parametrize(
    ("files", "changed", "folders"),
    [
        ({"pyproject.toml": PROJECT}, "pylock.dev.toml", [""]),
        ({"pyproject.toml": PROJECT}, "requirements-dev.lock", [""]),
        ({"requirements.txt": ""}, "requirements.lock", []),
        ({"setup.py": "import setuptools\nopen('deps/base.txt')"}, "deps/base.txt", [""]),
        ({"setup.py": "import setuptools"}, "notes.txt", []),
    ],
)
def test_lists_of_packages_under_other_names(files, changed, folders):
    tree = Files({path: text.encode() for path, text in {**files, changed: ""}.items()})
    assert PYTHON.dependencies.folders(tree, tree, [changed]) == folders


def test_a_uv_workspace_shares_its_test_tools_and_its_members():
    package = "[build-system]\nrequires = []\n[project]\nname = '{}'\n"
    files = {
        "pyproject.toml": "[dependency-groups]\ndev = ['t']\n"
        "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/old']",
        **{f"libs/{name}/pyproject.toml": package.format(name[-3:]) for name in ("one", "old", "one/demo/app")},
    }
    tree = Files({path: text.encode() for path, text in files.items()})
    assert [PYTHON.projects.find(tree, folder).describe()[0] for folder in ("", "libs/one", "libs/old")] == [
        "uv pip install t -e ./libs/one",
        "uv pip install -e . t",
        "uv pip install -e .",
    ]


def locked(tree):
    manifests = Manifests(tree, "")
    maker = Nodes(manifests, "3.12.1")
    return {node.name: node for lock in manifests.locks.values() for node in locked_nodes(lock, manifests, maker)}


def test_poetry_lock(tmp_path):
    lock = """\
[[package]]
name = "Top"
version = "1"
files = [{file = "top-1.tar.gz", hash = "sha256:ab"}]
[package.dependencies]
below = "*"
windows = {version = "*", markers = 'os_name == "nt"'}
[[package]]
name = "below"
version = "2"
source = {type = "git", url = "https://h.invalid/r", resolved_reference = "c0ffee"}
[[package]]
name = "windows"
version = "3"
"""
    nodes = locked(tree_of(tmp_path, {"poetry.lock": lock}))
    assert nodes["top"].requirement == "Top==1 --hash=sha256:ab\n"
    assert nodes["below"].requirement == "below @ git+https://h.invalid/r@c0ffee\n"
    assert (nodes["below"].via, nodes["below"].package.line) == (("top",), 9)
    assert [name for name, node in nodes.items() if node.other_platform] == ["windows"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pdm.lock", "[[package]]\nname = 'a'\nversion = '1'\nfiles = [{hash = 'sha256:ab'}]"),
        ("pylock.toml", "[[packages]]\nname = 'a'\nversion = '1'\nwheels = [{hashes = {sha256 = 'ab'}}]"),
        ("Pipfile.lock", '{"_meta": {"x": 1}, "default": {"a": {"version": "==1", "hashes": ["sha256:ab"]}}}'),
    ],
)
def test_other_lock_files(tmp_path, name, text):
    assert [node.requirement for node in locked(tree_of(tmp_path, {name: text})).values()] == [
        "a==1 --hash=sha256:ab\n"
    ]


@pytest.mark.parametrize(
    "url", ["https://other.invalid/a-1-py3-none-any.whl", "https://h.invalid/b-1-py3-none-any.whl"]
)
def test_a_file_slipped_into_a_locked_release_is_not_passed_over(tmp_path, url):
    lock = "[[package]]\nname = 'a'\nversion = '1'\nsdist.url = 'https://h.invalid/a-1.tar.gz'\n"
    lock += f"wheels = [{{url = '{url}'}}]"
    assert url in locked(tree_of(tmp_path, {"uv.lock": lock}))["a"].reason


class Files(Tree):
    """A tree whose objects are already in hand, since a git repository for each example would be too slow."""

    def __init__(self, files):
        super().__init__(None, "")
        self.entries = {path: Entry("100644", path, len(content)) for path, content in files.items()}
        self._blobs = files


def read_everything(files):
    tree = Files({**files, "tests/test_a.py": b""})
    PYTHON.projects.blank(tree).describe()
    locked(tree)
    for group in all_groups(Manifests(tree, "")):
        for each in group.requirements:
            assert each.problem or not ("\n" in each.as_line() or each.text.startswith("-"))
        assert not any("\n" in option for option in group.options)


WORDS = [
    *(
        "-r ",
        "-e ",
        "-f ",
        "-i ",
        "--hash=",
        "--no-binary ",
        "requirements.txt",
        "a",
        "==1",
        " @ ",
        "file:",
        "https://h",
    ),
    *("[testenv]\n", "[tox]\n", "[options]\n", "deps =", "envlist =", "install_requires =", "{[testenv]deps}", "py: "),
    *("setup(", "install_requires=", "import setuptools\n", "#egg=", "# coding: "),
    *"\n \\;#[]{}()'\",./%\0",
]
TEXTS = st.binary() | st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=30).map(
    lambda p: "".join(p).encode()
)


@given(st.sampled_from(["requirements.txt", "tox.ini", "setup.cfg", "setup.py", "uv.lock", "Pipfile.lock"]), TEXTS)
@settings(max_examples=max(500, settings().max_examples))
def test_any_text_is_read_without_an_error_or_a_smuggled_line(name, content):
    read_everything({name: content})


KEYS = {
    "pyproject.toml": [
        *("project.name", "project.dependencies", "project.requires-python", "project.optional-dependencies.test"),
        *("dependency-groups.dev", "tool.poetry.dependencies.python", "tool.poetry.dependencies.a", "tool.uv.index"),
        *("tool.uv.sources.a", "tool.uv.find-links", "tool.uv.workspace.members", "tool.hatch.envs.default"),
        *("tool.tox.env_run_base.deps", "tool.tox.legacy_tox_ini", "tool.setuptools.dynamic.dependencies"),
    ],
    "uv.lock": ["source", "dependencies", "wheels", "markers", "version", "vcs", "optional-dependencies"],
}
FIELDS = st.sampled_from(["version", "git", "url", "path", "python", "name", "file", "marker", "type", "include-group"])
VALUES = st.recursive(
    st.sampled_from(
        ["1", "true", '"a"', '"^1"', '"a\\n--no-deps"', '"-e ."', '"https://h\\n-x"', '"["', '""', '"<1,>2"']
    ),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(FIELDS, inner, max_size=3).map(lambda d: "{" + ", ".join(map(" = ".join, d.items())) + "}")
    ),
    max_leaves=5,
)


@given(*(st.dictionaries(st.sampled_from(keys), VALUES, max_size=4) for keys in KEYS.values()))
@settings(max_examples=max(500, settings().max_examples))
def test_any_shape_of_toml_is_read_without_an_error_or_a_smuggled_line(pyproject, entry):
    first, second = ("\n".join(map(" = ".join, each.items())) for each in (pyproject, entry))
    read_everything({"pyproject.toml": first.encode(), "uv.lock": f"[[package]]\nname = 'a'\n{second}".encode()})


@given(st.from_regex(r"[a-z][a-z0-9]{0,8}(\[[a-z]{1,3}\])?((==|>=)[0-9](\.[0-9]){0,2})?", fullmatch=True))
def test_a_rewritten_requirement_reads_back_the_same(text):
    first = requirement(text, "", "r.txt", 1)
    assert not first.problem
    assert requirement(first.text, "", "r.txt", 1) == first
