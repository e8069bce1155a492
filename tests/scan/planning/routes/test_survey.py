import pytest

from cujo_service.scan.model.accounting import Effect
from cujo_service.scan.planning.routes.registry_facts import RegistryFacts
from cujo_service.scan.planning.routes.survey import Routes
from cujo_service.scan.repository.tree import MAX_FILE_BYTES


def entry(name, fetched):
    return f'[[package]]\nname = "{name}"\nversion = "1.0"\nfiles = [{{file = "{fetched}-1.0.tar.gz"}}]\n'


def told(routes):
    return [(each.rule, each.package, each.subject, each.path, each.line) for each in routes.notices]


def test_only_a_new_mismatch_is_blamed(change_of):
    change = change_of({"pdm.lock": entry("a", "b")}, {"pdm.lock": entry("a", "b") + entry("c", "d")})
    assert told(Routes.of(*change)) == [("lock-mismatch", "c", "d-1.0.tar.gz", "pdm.lock", 8)]


def test_a_moved_lock_file_brings_nothing_new(change_of):
    change = change_of({"pdm.lock": entry("a", "b")}, {"pdm.lock": None, "api/pdm.lock": entry("a", "b")})
    assert Routes.of(*change) == Routes()


PNPM_9 = """packages:
  '@acme/cli@1.0.0': {}
  d3@2.0.0: {}
snapshots:
  '@acme/cli@1.0.0(peer@1.0.0)':
    dependencies: {pad: d3@2.0.0}
"""
PNPM_6 = "packages:\n  /@acme/cli@1.0.0:\n    dependencies: {pad: /d3@2.0.0}\n  /d3@2.0.0: {}\n"


@pytest.mark.parametrize("lock", [PNPM_9, PNPM_6])
@pytest.mark.parametrize(
    ("published", "more", "is_swap"),
    [
        ({"pad": "^1"}, {}, True),
        ({"pad": ""}, {}, True),
        ({"pad": "npm:d3@^2"}, {}, False),
        ({}, {}, False),
        (None, {}, False),
        ({"pad": "^1"}, {"package.json": '{"pnpm": {"overrides": {"pad": "npm:d3@2"}}}'}, False),
        ({"pad": "^1"}, {".pnpmfile.cjs": "pkg.dependencies.pad = 'npm:d3'"}, False),
    ],
)
def test_the_registry_tells_pnpms_nested_swaps_from_aliases(change_of, lock, published, more, is_swap):
    answers = {} if published is None else {("npm", "@acme/cli", "1.0.0"): published}
    facts = RegistryFacts(requirements=lambda releases: {each: answers[each] for each in {*releases} & {*answers}})
    found = Routes.of(*change_of({"package.json": "{}"} | more, {"pnpm-lock.yaml": lock}), facts)
    assert [each[:3] for each in told(found)] == ([("lock-mismatch", "pad", "d3 2.0.0")] if is_swap else [])
    unanswered = [(skipped.what, skipped.effect) for skipped in found.skipped if "registry" in skipped.reason]
    assert unanswered == ([("why pnpm-lock.yaml fetches d3 2.0.0 for pad", "warn")] if published is None else [])


def test_the_registry_is_asked_once_for_all_lock_files(change_of):
    questions = []

    def answer(releases):
        questions.append(releases)
        return {release: {"pad": "^1"} for release in releases}

    locks = {"a/pnpm-lock.yaml": PNPM_9, "b/pnpm-lock.yaml": PNPM_6}
    found = Routes.of(*change_of({}, locks), RegistryFacts(requirements=answer))
    assert [each.path for each in found.notices] == list(locks)
    assert len(questions) == 1


def test_an_alias_that_base_has_is_not_asked_about(change_of):
    change = change_of({"pnpm-lock.yaml": PNPM_9}, {"pnpm-lock.yaml": f"# a note\n{PNPM_9}"})
    assert Routes.of(*change, RegistryFacts(requirements=pytest.fail)) == Routes()


def test_only_changed_conda_packages_are_named(change_of):
    before = "dependencies:\n  - python=3.12\n  - zlib=1.2\n"
    change = change_of({"ci.yml": before}, {"ci.yml": before.replace("=1.2", "=1.3")})
    assert told(Routes.of(*change)) == [("not-examined", "zlib", "1.3", "ci.yml", 3)]


def test_a_file_past_the_limit_is_named_and_hides_no_other(change_of):
    found = Routes.of(*change_of({}, {"install.sh": b"#" * (MAX_FILE_BYTES + 1), "pdm.lock": entry("a", "b")}))
    assert [(each.path, each.effect) for each in found.skipped] == [("install.sh", Effect.WARN)]
    assert [each.rule for each in found.notices] == ["lock-mismatch"]
