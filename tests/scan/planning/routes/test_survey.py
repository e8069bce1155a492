import pytest

from cujo_service.scan.accounting import Effect
from cujo_service.scan.planning.routes.survey import Routes
from cujo_service.scan.planning.routes.unread import unread_manifests
from cujo_service.scan.repository.tree import MAX_FILE_BYTES


def entry(name, fetched):
    return f'[[package]]\nname = "{name}"\nversion = "1.0"\nfiles = [{{file = "{fetched}-1.0.tar.gz"}}]\n'


def told(routes):
    return [(each.rule, each.package, each.subject, each.path, each.line) for each in routes.notices]


def test_only_a_new_mismatch_is_blamed(change_of):
    change = change_of({"pdm.lock": entry("a", "b")}, {"pdm.lock": entry("a", "b") + entry("c", "d")})
    assert told(Routes.of(*change, ())) == [("lock-mismatch", "c", "d-1.0.tar.gz", "pdm.lock", 8)]


def test_a_moved_lock_file_brings_nothing_new(change_of):
    change = change_of({"pdm.lock": entry("a", "b")}, {"pdm.lock": None, "api/pdm.lock": entry("a", "b")})
    assert Routes.of(*change, ()) == Routes()


def test_only_changed_conda_packages_are_named(change_of):
    before = "dependencies:\n  - python=3.12\n  - zlib=1.2\n"
    change = change_of({"ci.yml": before}, {"ci.yml": before.replace("=1.2", "=1.3")})
    assert told(Routes.of(*change, ())) == [("conda", "zlib", "1.3", "ci.yml", 3)]


def test_a_file_past_the_limit_is_named_and_hides_no_other(change_of):
    found = Routes.of(*change_of({}, {"install.sh": b"#" * (MAX_FILE_BYTES + 1), "pdm.lock": entry("a", "b")}), ())
    assert [(each.path, each.effect) for each in found.skipped] == [("install.sh", Effect.WARN)]
    assert [each.rule for each in found.notices] == ["lock-mismatch"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("composer.json", [("PHP", Effect.WARN)]),
        ("docs/Gemfile.lock", [("Ruby", Effect.WARN)]),
        ("src/Shop.csproj", [(".NET", Effect.WARN)]),
        ("tests/fixtures/broken/package.json", [("it", Effect.NONE)]),
        ("tests/sample/pyproject.toml", [("it", Effect.NONE)]),
        ("tests/examined/pyproject.toml", []),
        ("docs/composer.json.md", []),
        ("contests/pyproject.toml", []),
        ("go.mod", []),
    ],
)
def test_a_manifest_that_nothing_examines_is_on_record(path, expected):
    assert [(each.reason.split()[0], each.effect) for each in unread_manifests([path], {"tests/examined"})] == expected
