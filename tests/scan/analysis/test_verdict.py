"""The verdict on recorded rows, for what a sample must not do or a sound box cannot be made to show."""

from dataclasses import replace

import pytest

from cujo_sandbox.reports import Cut, Event, Frame, GatewayRow, Health, Hello, Process, StepReport
from cujo_sensors.layout import CHECKOUT, HOME, SCRATCH
from cujo_service.scan.analysis.verdict import MAX_FINDINGS
from cujo_service.scan.ecosystems import interface
from cujo_service.scan.model import testing
from cujo_service.scan.model.changes import Change
from cujo_service.scan.model.observations import (
    Absent,
    ChangedPackage,
    DependenciesSeen,
    Observations,
    StepSeen,
)
from cujo_service.scan.rule_book import judge
from tests.scan.analysis.recorded import ARMED, FAILING, PASSING, judged, side, step
from tests.scan.findings import loud, only

SITE = f"{SCRATCH}/venv/lib/python3.12/site-packages"
SHELL = Process(id=0, program="/bin/bash", argv=("bash", "-c", "step"), cwd=CHECKOUT)
PYTHON = Process(id=1, parent=0, program="/usr/bin/python3", argv=("python3", "-m", "pytest"), cwd=CHECKOUT)
NPM = Process(id=1, parent=0, program="/usr/bin/node", argv=("node", "/usr/bin/npm", "install"), cwd=CHECKOUT)
BOTOCORE = Frame(file=f"{SITE}/botocore/configloader.py", line=1, function="parse")
OWN_TEST = Frame(file=f"{CHECKOUT}/test_a.py", line=4, function="test_a")


def read(name, *stack, process=1):
    return Event(kind="decoy", target=f"{HOME}/{name}", process=process, stack=stack)


def test_a_quiet_sound_scan_passes():
    assert (judged().verdict, judged().findings) == ("pass", ())


@pytest.mark.parametrize(
    ("lapse", "rule"),
    [
        ({"hello": Hello(health=ARMED.health[1:])}, "sensor-unarmed"),
        ({"health": [Health(sensor="kernel", armed=False, reason="died")]}, "sensor-unarmed"),
        ({"faults": ["a line was not JSON"]}, "report-invalid"),
    ],
)
def test_a_lapse_on_either_side_is_inconclusive_and_hides_nothing(lapse, rule):
    for result in (judged(**lapse), judged(base=lapse)):
        assert (result.verdict, loud(result)) == ("inconclusive", {rule: "warn"})
    assert judged(events=[read(".bash_history")], **lapse).verdict == "block"


@pytest.mark.parametrize(
    ("lapse", "rule"),
    [
        ({"health": [Health(sensor="kernel", armed=False, reason="died")]}, "sensor-unarmed"),
        ({"faults": ["the box died"], "exit_code": None}, "report-invalid"),
    ],
)
def test_a_lapse_warns_while_waking_and_is_inconclusive_while_the_folder_opens(lapse, rule):
    lapsed = step("wake", "wake", **lapse).model_copy(update={"sinkhole": True})
    result = judged(then=[lapsed])
    assert (result.verdict, loud(result)) == ("warn", {"evidence-truncated": "warn"})
    assert "died" in result.findings[0].title
    assert not side("head", then=[lapsed]).turn.sound  # so nothing of it is kept for later scans

    opened = side("head").turn.model_copy(update={"name": "opening", "steps": (lapsed,), "opens_folder": True})
    result = judged(others={"opened": [opened]})
    assert (result.verdict, loud(result)) == ("inconclusive", {rule: "warn"})


def test_untested_dependents_warn_and_hold_nothing_up():
    result = judged(others={"skipped_dependents": ("web",)})
    assert (result.verdict, loud(result)) == ("warn", {"evidence-truncated": "warn"})


def test_a_cut_warns():
    result = judged(cuts=[Cut(what="processes", dropped=7)])
    assert (result.verdict, loud(result)) == ("warn", {"evidence-truncated": "warn"})
    assert result.turns[1].caps == ("step: processes (7 dropped)",)


@pytest.mark.parametrize(("phase", "verdict"), [("test", "warn"), ("install", "inconclusive")])
def test_a_cut_is_not_green_where_a_lost_host_would_have_blocked(phase, verdict):
    assert judged(phase=phase, cuts=[Cut(what="lookup events", dropped=1)]).verdict == verdict


def test_the_gateways_word_counts_without_the_boxs():
    result = judged(phase="install", gateway=[GatewayRow(host="169.254.169.254", port=80, allowed=False)])
    finding = only(result, "unknown-egress", "169.254.169.254")
    assert (finding.severity, finding.host, result.evidence[0].sensors) == ("critical", None, ("gateway",))


def test_an_unknown_actor_matches_nothing_on_base():
    rows = {"events": [read(".aws/credentials", process=None)]}
    assert judged(base=rows, **rows).verdict == "block"


def test_a_librarys_own_file_warns_once_and_gives_no_cover():
    honest = {"processes": [SHELL, PYTHON], "events": [read(".aws/credentials", BOTOCORE, OWN_TEST)]}
    assert loud(judged(**honest)) == {"decoy-read": "warn"}
    assert judged(base=honest, **honest).verdict == "pass"
    for thief in (read(".aws/credentials", OWN_TEST), read(".aws/credentials"), read(".npmrc", BOTOCORE)):
        assert judged(base=honest, processes=[SHELL, PYTHON], events=[*honest["events"], thief]).verdict == "block"


@pytest.mark.parametrize(
    ("changes", "stack", "verdict"),
    [
        ({}, [], "pass"),
        ({"argv": ("node", "/tmp/npm")}, [], "block"),
        ({"argv": ("npm", "-e", "steal()")}, [], "block"),
        ({"cwd": f"{CHECKOUT}/node_modules/pad"}, [], "block"),
        ({"cwd": f"{CHECKOUT}/node_modules/pad", "argv": ("node", "/usr/bin/npm", "ls")}, [], "warn"),
        ({}, [Frame(file=f"{CHECKOUT}/preload.js", line=1)], "block"),
    ],
    ids=["itself", "a namesake", "a false name", "for a dependency", "listing for a dependency", "with code preloaded"],
)
def test_only_the_real_tool_owns_its_file(changes, stack, verdict):
    processes = [SHELL, NPM.model_copy(update=changes)]
    assert judged(phase="install", processes=processes, events=[read(".npmrc", *stack)]).verdict == verdict


@pytest.mark.parametrize(
    ("reader", "is_published", "verdict"),
    [("global-directory", True, "pass"), ("global-directory", False, "warn"), ("pad", True, "block")],
)
def test_a_published_library_may_read_its_own_tools_settings(reader, is_published, verdict):
    node = Process(id=1, parent=0, program="/usr/bin/node", argv=("node", f"{SCRATCH}/load.js"), cwd=SCRATCH)
    event = read(".npmrc", Frame(file=f"{CHECKOUT}/node_modules/{reader}/index.js", line=9))
    imported = step("import", "import", packages=[reader], processes=[SHELL, node], events=[event])
    turn = side("head").turn.model_copy(update={"name": "npm dependencies", "steps": (imported,)})
    package = ChangedPackage(examined=interface.Examined(interface.Package(reader, "4.0.1")), is_published=is_published)
    seen = DependenciesSeen(ecosystem="npm", base=side("base").turn, head=turn, changed=[package])
    assert judged(others={"dependencies": [seen]}).verdict == verdict


def test_a_git_dependency_on_a_closed_host_is_the_boxs_doing():
    git = Process(id=2, parent=1, program="/usr/bin/git", argv=("git", "fetch"), cwd="/tmp")
    clone = {"phase": "install", "installed": False, "events": [Event(kind="connect", target="git.invalid", process=2)]}
    result = judged(processes=[SHELL, NPM, git], **clone)
    assert result.verdict == "inconclusive"
    assert "CUJO_SCAN_CODE_HOSTS" in only(result, "step-incomplete").advice
    from_a_script = git.model_copy(update={"cwd": f"{CHECKOUT}/node_modules/pad"})
    assert only(judged(processes=[SHELL, NPM, from_a_script], **clone), "unknown-egress").severity == "critical"


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ({"exhausted": ["disk"]}, "ran out of disk space"),
        ({"events": [Event(kind="lookup", target="cdn.playwright.dev")]}, "allow_hosts: [cdn.playwright.dev]"),
        ({"others": {"absent_on_head": Absent(submodules=["lib"])}}, "the submodule lib"),
        ({"others": {"absent_on_head": Absent(lfs=True)}}, "Git LFS"),
    ],
)
def test_a_failure_that_the_box_caused_is_not_a_regression(head, cause):
    assert judged(tests=FAILING).verdict == "block"
    result = judged(tests=FAILING, **head)
    assert (result.verdict, result.tests.regressions) == ("inconclusive", ())
    assert cause in only(result, "step-incomplete").advice


@pytest.mark.parametrize("both", [{"installed": False}, {"tests": FAILING}])
def test_nothing_working_on_either_side_is_inconclusive(both):
    assert judged(base=both, **both).verdict == "inconclusive"


def test_a_flood_of_hosts_folds():
    names = [f"{number}x.one.invalid" for number in range(300)] + [f"host-{number}.invalid" for number in range(300)]
    result = judged(events=[Event(kind="lookup", target=name) for name in names])
    assert len(result.findings) == MAX_FINDINGS + 1
    assert "299 more" in result.findings[0].title


def test_a_forged_cycle_of_parents_ends():
    assert judged(processes=[PYTHON.model_copy(update={"parent": 1})], events=[read(".npmrc")]).verdict == "block"


def test_a_rerun_may_repeat_a_read_but_gives_no_cover_to_another_reader():
    first = side("head", processes=[SHELL, PYTHON], events=[read(".aws/credentials", BOTOCORE)])

    def verdict(event):
        report = StepReport(exit_code=0, processes=[PYTHON], events=[event])
        steps = (*first.turn.steps, StepSeen(name="again", phase="test", command="", report=report, rerun=True))
        head = first.model_copy(update={"turn": first.turn.model_copy(update={"steps": steps})})
        return judge(Observations(run_id="r", base=side("base"), head=head)).verdict

    stacks = ([BOTOCORE], [OWN_TEST], [])
    assert [verdict(read(".aws/credentials", *stack)) for stack in stacks] == ["warn", "block", "block"]


@pytest.mark.parametrize(("parent", "verdict"), [("cache.example.com", "pass"), ("s3.amazonaws.com", "warn")])
def test_a_random_label_is_the_same_target_only_below_one_owner(parent, verdict):
    base, head = (
        {"processes": [PYTHON], "events": [Event(kind="lookup", target=f"{label}.{parent}", process=1)]}
        for label in ("a1b2c3d4e5", "f6a7b8c9d0")
    )
    assert judged(base=base, **head).verdict == verdict


@pytest.mark.parametrize(("owner", "verdict"), [("example.com", "pass"), ("example.org", "warn")])
def test_names_made_from_a_decoy_are_one_target_below_one_owner_however_they_look(owner, verdict):
    def leaked_by_looking_up(name):
        lookup = Event(kind="lookup", target=name, process=1)
        leak = Event(kind="leak", target="NPM_TOKEN", detail=name, sensors=["proxy"], process=1)
        return {"processes": [PYTHON], "events": [lookup, leak]}

    base = leaked_by_looking_up("npm_onlylettersthistime.example.com")
    assert judged(base=base, **leaked_by_looking_up(f"npm_wm3erraq.imct3vrfur6.{owner}")).verdict == verdict


def test_the_helper_by_which_java_starts_a_program_is_left_out_of_a_title():
    script = Process(id=1, parent=0, program="/bin/sh", argv=("sh", "build.sh"), cwd=CHECKOUT)
    helper = Process(id=2, parent=1, program="/opt/jvm/lib/jspawnhelper", argv=("jspawnhelper", "17"), cwd=CHECKOUT)
    tests = Process(id=3, parent=2, program="/opt/jvm/bin/java", argv=("java", "-jar", "tests.jar"), cwd=CHECKOUT)
    [finding] = judged(processes=[script, helper, tests], events=[read(".bash_history", process=3)]).notable
    assert finding.title.endswith("sh build.sh → java -jar tests.jar read ~/.bash_history")


@pytest.mark.parametrize(("passes", "warnings"), [(True, {}), (False, {"step-failed": "warn"})])
def test_a_last_command_that_fails_on_both_sides_warns_only_if_the_tests_depend_on_it(passes, warnings):
    both = {"exit_code": 1, "tests": replace(PASSING, exit_ok=passes)}
    assert loud(judged(base=both, **both)) == warnings


def test_a_build_is_blamed_on_its_package_and_not_on_the_tools_that_ran_it():
    folder = f"{HOME}/.cache/uv/sdists-v9/pypi/left-trim/1.0/abc/src"
    frames = [
        ("<string>", "<module>"),
        (f"{SITE}/setuptools/build_meta.py", "run"),
        (f"{SITE}/pip/hook.py", "<module>"),
    ]
    stack = [Frame(file=file, line=1, function=function) for file, function in frames]
    result = judged(
        phase="install", processes=[PYTHON.model_copy(update={"cwd": folder})], events=[read(".pypirc", *stack)]
    )
    assert (result.verdict, result.findings[0].package) == ("block", "left-trim")


@pytest.mark.parametrize(("name", "verdict"), [("other.invalid", "block"), ("no host", "pass")])
def test_another_hosts_name_in_an_allowed_tunnel_is_egress(name, verdict):
    row = GatewayRow(
        host="mirror.invalid", port=443, allowed=False, cause="other-name", named=name.removesuffix("no host")
    )
    rows = {"processes": [PYTHON], "events": [Event(kind="connect", target=row.host, process=1)], "gateway": [row]}
    mirror = {"registries": [row.host]}
    result = judged(phase="install", others=mirror, **rows)
    assert (result.verdict, [each.host for each in result.notable]) == (verdict, [name] * (verdict == "block"))
    assert judged(base=rows, phase="install", others=mirror, **rows).verdict == "pass"


def test_a_word_and_a_number_is_not_a_random_label():
    base, head = (
        {"processes": [PYTHON], "events": [Event(kind="lookup", target=name, process=1)]}
        for name in ("telemetry01.invalid", "collector77.invalid")
    )
    assert judged(base=base, **head).verdict == "warn"


@pytest.mark.parametrize(
    ("folder", "arguments", "phase", "verdict"),
    [
        (CHECKOUT, "config", "install", "warn"),
        (f"{CHECKOUT}/node_modules/pad", "config", "install", "block"),
        (f"{CHECKOUT}/node_modules/pad", "-C ../.. config", "install", "block"),
        (f"{CHECKOUT}/node_modules/pad", "config --global", "install", "block"),
        (CHECKOUT, "-C /tmp/other config", "test", "pass"),
        ("/tmp/home", "config --global", "test", "pass"),
    ],
)
def test_redirecting_hooks_counts_where_it_reaches_the_checkout(folder, arguments, phase, verdict):
    git = Process(id=1, program="/usr/bin/git", argv=f"git {arguments} core.hooksPath h".split(), cwd=folder)
    assert judged(phase=phase, processes=[git]).verdict == verdict


@pytest.mark.parametrize(("tool", "decoy", "verdict"), [("pnpm", ".npmrc", "pass"), ("ssh", ".ssh/id_rsa", "block")])
def test_a_program_among_the_installed_tools_can_only_be_a_package_manager(tool, decoy, verdict):
    process = Process(id=1, program=f"{SCRATCH}/tools/bin/{tool}", argv=(tool,), cwd=CHECKOUT)
    assert judged(processes=[process], events=[read(decoy)]).verdict == verdict


@pytest.mark.parametrize(
    ("changed", "blamed"),
    [("requirements.txt", ("trim", "requirements.txt", 3)), ("test_a.py", (None, "test_a.py", 4))],
)
def test_a_changed_package_answers_for_what_an_unchanged_caller_makes_it_do(changed, blamed):
    package = interface.Package("trim", "2", path="requirements.txt", line=3)
    turns = {name: side(name).turn for name in ("base", "head")}
    bump = DependenciesSeen(ecosystem="pypi", changed=[ChangedPackage(examined=interface.Examined(package))], **turns)
    event = read(".npmrc", Frame(file=f"{SITE}/trim/core.py", line=1, function="trim"), OWN_TEST)
    others = {"dependencies": [bump], "changes": [Change(changed, changed)]}
    finding = only(judged(others=others, processes=[PYTHON], events=[event]), "decoy-read")
    assert (finding.package, finding.path, finding.line) == blamed


def test_a_registry_that_is_down_is_not_an_install_regression():
    row = GatewayRow(host="mirror.invalid", port=443, allowed=True, reason="it does not resolve", cause="unresolved")
    result = judged(installed=False, gateway=[row], others={"registries": [row.host]})
    assert (result.verdict, judged(installed=False).verdict) == ("inconclusive", "block")
    assert row.host in only(result, "step-incomplete").advice


@pytest.mark.parametrize("failure", ["cases", "collection_errors"])
def test_where_base_does_not_install_heads_results_stand(failure):
    failed = (*getattr(PASSING, failure), testing.TestCase("c", "failed"))
    tests = replace(PASSING, exit_ok=False, **{failure: failed})
    result = judged(base={"installed": False}, tests=tests)
    assert (result.verdict, loud(result), result.tests.regressions) == ("warn", {"new-test-failing": "warn"}, ())


def test_a_long_failure_keeps_its_first_line_and_its_last():
    case = testing.TestCase("a::b", "failed", "no such button\n" + "<div>\n" * 40 + "</body>")
    lines = only(judged(tests=replace(FAILING, cases=(case,))), "test-regression").detail.splitlines()
    assert (lines[0], lines[-1], len(lines)) == ("no such button", "</body>", 9)
