from hypothesis import given
from hypothesis import strategies as st

from cujo_service.scan.analysis.comparison import Difference, compare, passed_later, under_heads_labels
from cujo_service.scan.ecosystems import interface

IDS = st.builds(
    "{}.py::test_{}{}".format, st.sampled_from("ab"), st.sampled_from("xyz"), st.sampled_from(["", "[1]", "[2]"])
)
RESULTS = st.dictionaries(IDS, st.sampled_from(["passed", "failed", "skipped"]))


def run(results, errors=(), **changes):
    cases = tuple(interface.TestCase(name, status) for name, status in results.items())
    failed = tuple(interface.TestCase(name, "failed") for name in errors)
    facts = {"exit_ok": "failed" not in results.values() and not errors, "complete": True} | changes
    return interface.TestRun(cases=cases, collection_errors=failed, **facts)


def ids(cases):
    return sorted(case.id for case in cases)


@given(RESULTS)
def test_a_run_does_not_differ_from_itself_in_any_order(results):
    difference = compare(run(results), run(dict(reversed(results.items()))))
    assert difference == Difference(still_failing=difference.still_failing)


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


def test_a_moved_test_that_breaks_has_regressed():
    difference = compare(run({"a.py::test_x": "passed"}), run({"b.py::TestAll::test_x": "failed"}))
    assert (ids(difference.regressed), difference.removed) == (["b.py::TestAll::test_x"], [])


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
    assert passed_later(first, run({"a.py::t[9c]": "passed", "a.py::u": "failed"})) == {"a.py::t[3f]"}


def test_mending_a_test_is_no_crash_where_the_command_fails_on_base_too():
    assert not compare(run({"a.py::x": "failed"}), run({"a.py::x": "passed"}, exit_ok=False)).crashed


def test_a_project_is_followed_to_its_new_folder():
    base, renames = {"pypi:a": 1, "npm:a": 2, "pypi:gone": 3}, {"a/pyproject.toml": "b/pyproject.toml"}
    assert under_heads_labels(base, ["pypi:b", "npm:a"], renames) == {"pypi:b": 1, "npm:a": 2, "pypi:gone": 3}


def test_a_command_that_fails_before_its_runner_starts_is_a_crash_and_no_new_test():
    broken = run({"make test": "failed"}, by_exit_code=True)
    assert compare(run({"a.py::x": "passed"}), broken) == Difference(crashed=True)
    assert ids(compare(run({"make test": "passed"}, by_exit_code=True), broken).regressed) == ["make test"]
