import pytest
from hypothesis import given

from cujo_service.scan.planning.routes.registry_facts import RegistryFacts
from cujo_service.scan.planning.routes.sources import MAX_NOTICES
from cujo_service.scan.planning.routes.survey import Routes
from tests.scan.shapes import as_on_windows, few, soup

URL = "https://index.invalid/simple"
OLD = "https://usual.invalid/simple"


def sources(*change):
    return [notice for notice in Routes.of(*change).notices if notice.rule == "source-changed"]


@pytest.fixture
def found(change_of):
    return lambda before, after: [(each.subject, each.line) for each in sources(*change_of(before, after))]


REGISTRIES = [
    (".npmrc", f"fund=false\n@acme:registry={URL}/", 2),
    ("web/.yarnrc.yml", f"npmScopes:\n  acme:\n    npmRegistryServer: '{URL}'", 3),
    ("bunfig.toml", f'[install.scopes]\nacme = "{URL}"', 2),
    ("requirements/dev.txt", f"pad\n\n-i {URL}  # ours", 3),
    ("requirements.txt", f"--extra-index-url \\\n  {URL}", 2),
    ("requirements.txt", "--index-url https://me:secret@INDEX.invalid/simple?key=secret", 1),
    ("requirements.txt", "--index-url https://${USER}:${TOKEN}@index.invalid/simple", 1),
    ("pyproject.toml", f'[[tool.uv.index]]\nname = "a"\nurl = "{URL}"', 3),
    ("pyproject.toml", f'[tool.uv]\nextra-index-url = [\n  "{URL}",\n]', 3),
    ("pyproject.toml", f'[tool.uv]\nindex = [{{url = "{URL}"}}]', 2),
    ("pyproject.toml", f'[[tool.poetry.source]]\nurl = "{URL}"', 2),
    ("uv.toml", f'[[index]]\nurl = "{URL}"', 2),
    ("Pipfile", f'[[source]]\nurl = "{URL}"', 2),
    ("pip.conf", f"[global]\nindex-url = {URL}", 2),
    ("tox.ini", f"[testenv]\nsetenv =\n  PIP_INDEX_URL = {URL}", 3),
    ("tox.ini", f"[testenv]\ninstall_command = pip install --index-url {URL} {{packages}}", 2),
    (".cargo/config.toml", f'[registries.acme]\nindex = "{URL}"', 2),
    ("environment.yml", f"channels:\n- {URL}", 2),
    ("Dockerfile", f"ENV GOPROXY={URL},direct", 1),
    (".github/workflows/ci.yml", "env:\n  UV_INDEX: https://me:${{ secrets.KEY }}@index.invalid/simple", 2),
]
OTHER_ADDRESSES = [
    ("README.md", f"--index-url {URL}"),
    (".npmrc", f"; registry={URL}\nproxy={URL}"),
    (".yarnrc.yml", f"npmPublishRegistry: {URL}"),
    ("requirements.txt", f"# -i {URL}\npad @ {URL}/pad.zip"),
    ("pyproject.toml", f'[project]\ndescription = "An index of parcels, see {URL}"'),
    ("pyproject.toml", f'[project.urls]\n"Package Index" = "{URL}"'),
    ("pyproject.toml", f'[tool.uv.sources]\nllama-index = {{git = "{URL}"}}'),
    ("pyproject.toml", f'[[tool.uv.index]]\npublish-url = "{URL}"'),
    ("environment.yml", f"channels:\n  - conda-forge\ndependencies:\n  - pip:\n    - {URL}/pad.zip"),
    ("tox.ini", f"[testenv:docs]\ncommands =\n    doc2pack --index-page a.html --online {URL}"),
    ("install.sh", f"curl -f {URL}"),
]


@pytest.mark.parametrize(("path", "text", "line"), REGISTRIES)
def test_a_new_registry_is_named_without_its_login(found, path, text, line):
    assert found({}, {path: text}) == [(URL, line)]


def test_files_from_windows_give_the_same(found):
    files = {f"{number:02}/{path}": as_on_windows(text) for number, (path, text, _) in enumerate(REGISTRIES[:-1])}
    assert found({}, files) == [(URL, line) for _, _, line in REGISTRIES[:-1]]


@pytest.mark.parametrize(("path", "text"), OTHER_ADDRESSES)
def test_other_addresses_are_quiet(found, path, text):
    assert found({}, {path: text}) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        (".github/workflows/publish.yml", "", f"with:\n  registry-url: '{URL}'", []),
        ("requirements.txt", "pad", f"-i {URL}/\n--extra-index-url {OLD}", [OLD]),
        ("requirements.txt", f"-i {OLD}", f"-i {OLD}\n--extra-index-url {URL}", [URL]),
        (".npmrc", f"@acme:registry={OLD}", f"@acme:registry={URL}", [URL]),
    ],
)
def test_the_default_registry_is_quiet_only_where_no_other_was(change_of, path, before, after, expected):
    notices = sources(*change_of({path: before}, {path: after}), RegistryFacts(defaults=lambda: [f"{URL}/"]))
    assert [each.subject for each in notices] == expected


def test_an_address_is_not_excused_by_its_own_words(found):
    assert found({}, {".npmrc": "registry=https://publish.invalid"}) == [("https://publish.invalid", 1)]


def test_a_source_replacement_is_one(found):
    assert found({}, {".cargo/config": '[source.crates-io]\nreplace-with = "ours"'}) == [("ours", 2)]


@pytest.mark.parametrize(
    "after",
    [{".npmrc": f"fund=false\nregistry={URL}/\n"}, {".npmrc": None}, {".npmrc": None, "a/.npmrc": f"registry={URL}\n"}],
)
def test_a_registry_that_was_there_is_quiet(found, after):
    assert found({".npmrc": f"registry={URL}\n"}, after) == []


@pytest.mark.parametrize("save", [str, as_on_windows])
def test_a_new_conda_channel_is_one_in_a_file_of_any_name(change_of, save):
    before = "channels:\n- ours\ndependencies:\n- numpy\n"
    after = "channels:\n- stranger  # faster\n- ours\n- conda-forge\ndependencies:\n- other::numpy=2\n"
    found = sources(*change_of({"ci/py.yml": before}, {"ci/py.yml": save(after)}))
    assert {each.subject: each.line for each in found} == {
        "the conda channel stranger": 2,
        "the conda channel other": 6,
    }


def poetry(kind):
    return f'[[package]]\n[package.source]\ntype = "{kind}"\nurl = "{URL}"\n'


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("uv.lock", f'source = {{ registry = "{OLD}" }}', f'source = {{ registry = "{URL}" }}', [(URL, 1)]),
        ("Cargo.lock", f'source = "registry+{OLD}"', f'source = "sparse+{URL}"', [(f"sparse+{URL}", 1)]),
        ("poetry.lock", "", poetry("legacy"), [(URL, 4)]),
        ("poetry.lock", "", poetry("git"), []),
        ("poetry.lock", "", poetry("url"), []),
        ("poetry.lock", None, poetry("legacy"), []),
        ("Cargo.lock", '[[package]]\nname = "shop"', f'source = "registry+{URL}"', []),
        ("Cargo.lock", f'source = "registry+{OLD}"', f'source = "git+{URL}"', []),
    ],
)
def test_a_lock_file_counts_where_its_registry_changes(found, path, before, after, expected):
    assert found({} if before is None else {path: before}, {path: after}) == expected


def test_one_file_gives_few_notices(found):
    assert len(found({}, {".npmrc": "".join(f"@a{n}:registry={URL}{n}\n" for n in range(50))})) == MAX_NOTICES


@few
@given(soup("registry=", "[source.a]", "https://", "[", "]", "me:secret@", "${", "}", ":99999", "\\"))
def test_any_text_can_be_read(found, text):
    assert all(subject and line for subject, line in found({}, {".npmrc": text, ".cargo/config": text}))
