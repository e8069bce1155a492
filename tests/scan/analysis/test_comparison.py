import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.analysis.comparison import Difference, compare, is_same_test, results_in, under_heads_ids
from cujo_service.scan.model import testing
from cujo_service.scan.model.ids import ProjectId

IDS = st.builds(
    "{}.py::test_{}{}".format, st.sampled_from("ab"), st.sampled_from("xyz"), st.sampled_from(["", "[1]", "[2]"])
)
RESULTS = st.dictionaries(IDS, st.sampled_from(["passed", "failed", "skipped"]))


def run(results, errors=(), **changes):
    cases = tuple(testing.TestCase(name, status) for name, status in results.items())
    failed = tuple(testing.TestCase(name, "failed") for name in errors)
    facts = {"exit_ok": "failed" not in results.values() and not errors, "complete": True} | changes
    return testing.TestRun(cases=cases, collection_errors=failed, **facts)


def ids(cases):
    return sorted(case.id for case in cases)


@given(RESULTS)
def test_a_run_does_not_differ_from_itself_in_any_order(results):
    difference = compare(run(results), run(dict(reversed(results.items()))))
    assert difference == Difference(still_failing=difference.still_failing, on_base=difference.on_base)


@given(RESULTS, RESULTS)
def test_every_failure_on_head_is_accounted_for_once(base, head):
    difference = compare(run(base), run(head))
    failures = difference.regressed + difference.still_failing + difference.new_failing
    assert ids(failures) == sorted(name for name, status in head.items() if status == "failed")
    assert {name for name in head if (base.get(name), head[name]) == ("passed", "failed")} <= set(
        ids(difference.regressed)
    )


@given(RESULTS)
def test_moving_files_and_changing_parameters_changes_nothing(results):
    moved = {f"moved/{name}".replace("[", "[tmp"): status for name, status in results.items()}
    difference = compare(run(results), run(moved))
    assert difference.regressed + difference.new_failing + difference.removed == []


def test_a_namesake_that_fails_is_new_unless_its_text_shows_that_it_moved():
    runs = run({"a.py::test_x": "passed"}), run({"b.py::test_x": "failed"})
    assert (ids(compare(*runs).new_failing), compare(*runs).regressed) == (["b.py::test_x"], [])
    assert ids(compare(*runs, moved=["b.py::test_x"]).regressed) == ["b.py::test_x"]
    old, new = "def test_x():\n    assert one()\n", "def test_x():\n\n    assert {}()\n"
    for line in (1, 3):
        case = testing.TestCase("b.py::test_x", "failed", line=line)
        assert [is_same_test(old, new.format(name), case) for name in ("one", "two")] == [True, False]


def test_a_bare_name_in_another_file_and_class_is_another_test():
    difference = compare(run({"a.py::Cart::test_new": "passed"}), run({"b.py::User::test_new": "failed"}))
    assert (ids(difference.removed), ids(difference.new_failing)) == (
        ["a.py::Cart::test_new"],
        ["b.py::User::test_new"],
    )


@pytest.mark.parametrize(
    ("before", "after", "edited"),
    [
        ("on 2026-01-02T03:04:05.678Z", "on 2026-01-02T03:04:09.001Z", ["a.js"]),
        ("in /tmp/cart-abcdef/x", "in /tmp/cart-GhijkL/x", ["a.js"]),
        ("for 0c5e3f0a-aaaa-4bbb-8ccc-0123456789ab", "for ffe3f0aa-1aaa-4bbb-8ccc-abcdefabcdef", ["a.js"]),
        ("of 0.25 and k3j2", "of 17.5 and 9zq", []),
    ],
)
def test_a_generated_title_is_neither_removed_nor_a_hiding_place(before, after, edited):
    base = run({f"a.js::rate {before}": "passed"})
    assert compare(base, run({f"a.js::rate {after}": "passed"}), edited=edited) == Difference()
    assert len(compare(base, run({f"a.js::rate {after}": "failed"}), edited=edited).regressed) == 1


@pytest.mark.parametrize("title", ["t[{}]", "rounds {} up"])
def test_a_number_that_the_author_changed_makes_a_new_test(title):
    base, head = run({f"a.py::{title.format(1)}": "passed"}), run({f"a.py::{title.format(2)}": "failed"})
    difference = compare(base, head, edited=["a.py"])
    assert (difference.regressed, len(difference.new_failing)) == ([], 1)


def test_a_random_word_in_a_file_that_nobody_edited_removes_no_test():
    runs = run({"a.js::greets Ann": "passed"}), run({"a.js::greets Bo": "passed"})
    assert [len(compare(*runs, edited=edited).removed) for edited in ([], ["a.js"])] == [0, 1]


def test_a_renamed_file_is_followed_before_a_namesake():
    base = run({"a.py::test_x": "passed", "b.py::test_x": "failed"})
    head = run({"c.py::test_x": "failed", "d.py::test_x": "passed"})
    assert ids(compare(base, head, {"a.py": "c.py", "b.py": "d.py"}).regressed) == ["c.py::test_x"]


def test_an_added_parameter_that_fails_is_a_new_test():
    difference = compare(run({"a.py::t[1]": "passed"}), run({"a.py::t[1]": "passed", "a.py::t[2]": "failed"}))
    assert (ids(difference.new_failing), difference.regressed) == (["a.py::t[2]"], [])


def test_tests_in_a_file_that_no_longer_loads_were_not_removed():
    base = run({"t/a.py::x": "passed", "b.py::y": "passed", "b.py::z": "passed"}, errors=["old.py"])
    difference = compare(base, run({"b.py::y": "passed"}, errors=["t", "old.py"]))
    assert (ids(difference.broken_files), ids(difference.still_broken_files)) == (["t"], ["old.py"])
    assert ids(difference.removed) == ["b.py::z"]


def test_a_failing_exit_that_no_test_explains_is_a_crash_only_if_new():
    sound, failing = run({"a.py::x": "passed"}), run({"a.py::x": "passed"}, exit_ok=False)
    assert [compare(*pair).crashed for pair in ((sound, failing), (failing, failing), (sound, sound))] == [
        True,
        False,
        False,
    ]


def test_a_rerun_is_matched_though_its_parameters_are_random():
    first = run({"a.py::t[3f]": "failed", "a.py::u": "failed"})
    results = results_in(run({"a.py::t[9c]": "passed", "a.py::u": "failed"}), first)
    assert {name: case.status for name, case in results.items()} == {"a.py::t[3f]": "passed", "a.py::u": "failed"}


def test_mending_a_test_is_no_crash_where_the_command_fails_on_base_too():
    assert not compare(run({"a.py::x": "failed"}), run({"a.py::x": "passed"}, exit_ok=False)).crashed


def test_a_project_is_followed_to_its_new_folder():
    base, renames = (
        {ProjectId("pypi", "a"): 1, ProjectId("npm", "a"): 2, ProjectId("pypi", "gone"): 3},
        {"a/pyproject.toml": "b/pyproject.toml"},
    )
    assert under_heads_ids(base, [ProjectId("pypi", "b"), ProjectId("npm", "a")], renames) == {
        ProjectId("pypi", "b"): 1,
        ProjectId("npm", "a"): 2,
        ProjectId("pypi", "gone"): 3,
    }


def test_a_command_that_fails_before_its_runner_starts_is_a_crash_and_no_new_test():
    broken = run({"make test": "failed"}, by_exit_code=True)
    assert compare(run({"a.py::x": "passed"}), broken) == Difference(crashed=True)
    assert ids(compare(run({"make test": "passed"}, by_exit_code=True), broken).regressed) == ["make test"]
