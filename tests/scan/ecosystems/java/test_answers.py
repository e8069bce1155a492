"""What is made of the tools' reports and rows."""

import pytest

from cujo_sandbox.reports import StepReport
from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.ecosystems.java.descriptor import JAVA
from cujo_service.scan.ecosystems.java.install import RECORDER, REPOSITORY
from cujo_service.scan.model.accounting import Effect
from tests.scan.scripted import ScriptedRunner, fails

FILES = {"pom.xml": "<project/>", "a/src/test/kotlin/ATest.kt": "", "b/src/test/java/x/ATest.java": ""}
REPORT = """<testsuite name="x.ATest">
<testcase classname="x.ATest$Inner" name="sums()">
<failure message="no">at x.ATest$Inner.sums(ATest.java:7)</failure></testcase>
<testcase classname="x.ATest" name="[1] a"/><testcase classname="x.ATest" name="[1] a"><skipped/></testcase>
<testcase classname="x.ATest" name="races"><flakyFailure/></testcase>
<testcase classname="x.Generated" name="runs"/></testsuite>"""


def run_of(tree_with, report):
    return JAVA.projects.find(tree_with(FILES), "").test(ScriptedRunner(otherwise=report))


@pytest.mark.parametrize("folder", ["target/surefire-reports", "target/failsafe-reports", "build/test-results/test"])
def test_each_test_is_named_by_its_file(tree_with, folder):
    run = run_of(tree_with, StepReport(exit_code=0, collected={f"{CHECKOUT}/b/{folder}/TEST-x.ATest.xml": REPORT}))
    assert [(case.id, case.status, case.line, case.retried) for case in run.cases] == [
        ("b/src/test/java/x/ATest.java::Inner::sums", "failed", 7, False),
        ("b/src/test/java/x/ATest.java::[1] a", "passed", None, False),
        ("b/src/test/java/x/ATest.java::[1] a[2]", "skipped", None, False),
        ("b/src/test/java/x/ATest.java::races", "passed", None, True),
        ("b/src/test/java/x/ATest.java::Generated::runs", "passed", None, False),
    ]
    assert not run.exit_ok  # though the tool was told to go on


@pytest.mark.parametrize(
    "printed",
    [
        "[ERROR] {}/a/P.java:[5,16] cannot find symbol\n  symbol:   variable sum\n[INFO] 1 error",
        "  {}/a/P.java:5: error: cannot find symbol\n        return sum;\n1 error",
        "e: file://{}/a/P.kt:5:16 cannot find symbol: sum\n",
        "e: {}/a/P.kt: (5, 16): cannot find symbol: sum\n",
    ],
)
def test_a_file_that_does_not_compile_is_told_with_the_error(tree_with, printed):
    [error] = run_of(tree_with, fails(f"Compiling\n{printed.format(CHECKOUT)}\n" + "advice\n" * 30)).collection_errors
    assert (error.path[:3], error.line) == ("a/P", 5)
    assert error.message.startswith("cannot find symbol")
    assert "sum" in error.message


def rows(*lines):
    text = "".join(line.replace(" ", "\t") + "\n" for line in lines)
    return StepReport(exit_code=0, collected={f"{RECORDER.root}/rows": text})


def test_a_plugin_is_started_and_its_own_goals_are_run(tree_with):
    script = {
        "resolve.*": rows(
            "artifact s x:stamp 2 /r/stamp.jar ",
            "artifact s x:help 1 /r/help.jar x:stamp",
            "artifact s x:lost 1 ? x:help",
            "artifact t x:release 3 - ",
            "goal x:stamp /p/pom.xml x:stamp:2:write@default",
            "end",
        ),
        "fetch.*": rows("artifact t x:release 3 /r/release.jar ", "end"),
        "import.*": StepReport(exit_code=0, collected={f"{RECORDER.root}/tried": "tried"}),
    }
    runner, tree = ScriptedRunner(script), tree_with({"pom.xml": "<project>\n<artifactId>stamp</artifactId></project>"})
    resolution = JAVA.dependencies.resolve(runner, tree, "")
    examined = resolution.examine(resolution.packages)
    assert [(row.package.name, row.package.via, row.package.line, row.reason) for row in examined] == [
        ("x:stamp", (), 2, ""),
        ("x:help", ("x:stamp",), 2, ""),
        ("x:lost", ("x:stamp", "x:help"), 2, "it could not be downloaded"),
        ("x:release", (), None, ""),
    ]
    assert runner.names[3:] == ["import x:help", "import x:stamp", "run x:stamp", "import x:release"]
    assert "x:stamp:2:write@default" in runner.steps[5].command
    assert not runner.skipped


@pytest.mark.parametrize("answer", [fails("* What went wrong:\nno"), rows("artifact s x:a 1 /a.jar ")])
def test_a_build_that_does_not_name_all_its_dependencies_is_never_clean(tree_with, answer):
    runner = ScriptedRunner(otherwise=answer)
    JAVA.dependencies.resolve(runner, tree_with({"build.gradle": ""}), "")
    assert [record.effect for record in runner.skipped] == [Effect.INCONCLUSIVE]


def resolution_of(tree, *lines):
    return JAVA.dependencies.resolve(ScriptedRunner(otherwise=rows(*lines, "end")), tree, "")


@pytest.mark.parametrize("file", [f"{REPOSITORY}/x/pad/1/pad-1.jar", f"{CHECKOUT}/a/../jars/x/pad/1/pad-1.jar"])
def test_a_jar_from_the_repository_changes_with_its_file_and_is_no_published_release(tree_with, file):
    trees = (tree_with({"pom.xml": "", "jars/x/pad/1/pad-1.jar": content}) for content in "ab")
    lines = (f"artifact s x:pad 1 {file} ", f"artifact s x:real 1 {REPOSITORY}/x/real/1/real-1.jar ")
    old, new = (resolution_of(tree, *lines) for tree in trees)
    assert [package.name for package in new.packages if package not in old.packages] == ["x:pad"]
    assert [package.name for package in new.packages if new.is_published(package)] == ["x:real"]


def test_a_jar_is_not_compared_with_itself(tree_with):
    tried = StepReport(exit_code=0, collected={f"{RECORDER.root}/tried": "tried"})
    runner = ScriptedRunner({"resolve.*": rows("artifact s x:pad 1 /r/pad-1.jar ", "end")}, tried)
    resolution = JAVA.dependencies.resolve(runner, tree_with({"pom.xml": ""}), "")
    resolution.examine(resolution.packages)
    resolution.sleepers(dict.fromkeys(resolution.packages, "1"))
    assert '"old": ""' in runner.steps[-1].files[f"{RECORDER.root}/outlines.json"]


def test_a_jar_that_no_artifact_stands_for_is_started_by_its_path(tree_with):
    jars = ("libs/pad.jar", "src/test/resources/sample.jar", "gradle/wrapper/gradle-wrapper.jar", "other/libs/a.jar")
    tree = tree_with(dict.fromkeys(("build.gradle", "other/pom.xml", *jars), ""))
    assert [JAVA.dependencies.folders(tree, tree, [path]) for path in jars] == [[""], [], [""], ["other"]]
    runner = ScriptedRunner(otherwise=rows("artifact s :odd~name 1 /r/odd.jar ", "end"))
    resolution = JAVA.dependencies.resolve(runner, tree, "")
    assert [package.name for package in resolution.packages] == [":odd~name", "libs/pad.jar"]
    resolution.examine(resolution.packages[1:])
    [orders] = runner.steps[-1].files.values()
    assert orders.endswith(f"path\t/r/odd.jar\n-1\tjar\t{CHECKOUT}/libs/pad.jar\n")
