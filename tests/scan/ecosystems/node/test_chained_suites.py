from cujo_service.scan.analysis.comparison import compare
from cujo_service.scan.model import testing
from tests.repos import make_repo
from tests.scan.ecosystems.node.support import manifest


def by_exit_code(**statuses):
    cases = tuple(testing.TestCase(name, status) for name, status in statuses.items())
    return testing.TestRun("failed" not in statuses.values(), True, cases, by_exit_code=True)


def test_a_suite_with_no_known_runner_regresses_behind_one_that_already_fails(scan_repo, tmp_path):
    scripts = {f"test:{name}": f"node {name}.js" for name in "abc"}
    scripts["test"] = " && ".join(f"npm run {name}" for name in scripts)
    base = {
        ".cujo.yml": "wake: false",
        "package.json": manifest(scripts=scripts),
        "a.js": "throw 1",
        "b.js": "if (process.env.NO_COLOR) throw 3",
        "c.js": "",
    }
    result = scan_repo(make_repo(tmp_path, base, {"c.js": "throw 2"}))
    assert (result.tests.regressions, result.tests.still_failing) == (("npm run test:c",), ("npm run test:a",))


def test_splitting_a_suite_removes_nothing_and_hides_no_break():
    whole = by_exit_code(whole="passed")
    split, broken = (compare(whole, by_exit_code(a="passed", b=status)) for status in ("passed", "failed"))
    assert (split.suspect, split.removed, broken.suspect) == (False, [], True)
