"""What is fetched, listed and chosen for waking. No box is needed."""

import base64
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cujo_service.github.code_host import GitHubCodeHost, repositories_used
from cujo_service.scan.ecosystems.actions import inspection, selection
from cujo_service.scan.ecosystems.actions.audit import Weakness, needs_audit, new_weaknesses
from cujo_service.scan.ecosystems.actions.job_log import JobLog
from cujo_service.scan.model.accounting import Effect, Skipped
from cujo_service.scan.model.observations import Notice
from cujo_service.scan.turns.cues import encoded_in
from tests.scan.ecosystems.actions.conftest import WORKFLOW, node_action, workflow
from tests.scan.scripted import BOX_DIED, WORKS, ScriptedRunner, fails
from tests.scan.shapes import as_on_windows, few

SECRET = "k0f3a9c41d7e2b85a6c90d14e7f3b2a8c5d1"


@pytest.fixture
def inspect(hub, change_of):
    def run(before, after, host=hub.host):
        before, after = ({WORKFLOW: side} if isinstance(side, str) else side for side in (before, after))
        with inspection.inspect(*change_of(before, after), host) as found:
            return found

    return run


def rows(found):
    return [(row.examined.package.name, row.examined.package.version, row.previous) for row in found.changed]


def woken(found, side="head"):
    """Return the names of the steps that a side's box is asked to run."""
    names = []
    if workload := found.workload(side):
        list(workload.run(lambda cue: names.append(cue.name) or WORKS))
    return names


@pytest.fixture(scope="module")
def tool(hub):
    return {
        "v1.0.0": hub.publish("acme/tool", node_action("1"), "v1.0.0"),
        "untagged": hub.publish("acme/tool", node_action("2")),
        "v1.1.0": hub.publish("acme/tool", node_action("3"), "v1.1.0", "v1"),
        "fork": hub.publish("acme/tool", node_action("4"), ref="refs/pull/1/head"),
    }


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_a_changed_uses_is_a_row_with_both_commits_and_its_line(inspect, tool, saved):
    found = inspect(saved(workflow("uses: acme/tool@v1.0.0")), saved(workflow("run: a", "uses: Acme/Tool@v1")))
    assert rows(found) == [("acme/tool", tool["v1.1.0"], tool["v1.0.0"])]
    assert found.changed[0].examined.package.line == 7
    assert "main of acme/tool" in woken(found, "base")


def test_a_local_actions_own_uses_are_followed(inspect, tool):
    action = "runs: {{using: composite, steps: [uses: acme/tool@{}]}}"
    before = {WORKFLOW: workflow("uses: $/ci"), "ci/action.yml": action.format("v1.0.0")}
    found = inspect(before, {"ci/action.yml": action.format("v1")})
    assert rows(found) == [("acme/tool", tool["v1.1.0"], tool["v1.0.0"])]
    assert woken(found) == woken(found, "base") == ["main of acme/tool"]
    assert inspect(before, {"ci/action.yml": action.format(tool["v1.0.0"])}).workload("head") is None


@pytest.mark.parametrize(
    ("uses", "reason"),
    [
        ("acme/tool@v9", "no tag or branch named v9"),
        ("acme/tool/absent@v1", "no such action"),
        ("acme/tool/../../x@v1", "not written as"),
        ("acme/secret@v1", "acme/secret is not public"),
        ("acme/image@v1", "needs Docker"),
        ("docker://images.invalid/tool:1", "needs Docker"),
    ],
)
def test_one_that_cannot_be_run_says_why_and_only_warns(hub, inspect, tool, uses, reason):
    hub.publish("acme/secret", node_action(), "v1", private=True)
    hub.publish("acme/image", {"action.yml": "runs: {using: docker, image: Dockerfile}"}, "v1")
    [row] = inspect({}, workflow(f"uses: {uses}")).changed
    assert reason in row.examined.reason
    assert row.examined.only_warns


def test_a_private_action_that_one_scan_fetched_is_not_served_to_one_without_a_token(hub, inspect):
    commit = hub.publish("acme/inside", node_action(), "v1", private=True)
    token = hub.github.personal_token(hub.github.repositories["acme/inside"])
    change = {}, workflow(f"uses: acme/inside@{commit}")
    assert not inspect(*change, GitHubCodeHost(hub.settings, lambda _name: token)).changed[0].examined.reason
    assert "is not public" in inspect(*change).changed[0].examined.reason


def test_the_repositories_in_use_are_those_of_actions_and_hooks(hub, tree_with):
    hooks = f"repos: [{{repo: '{hub.github.url}/acme/hooks', rev: v1}}]"
    files = {WORKFLOW: workflow("uses: Acme/Tool/init@v1", "run: 'uses: acme/no@v1'"), ".pre-commit-config.yaml": hooks}
    assert repositories_used(tree_with(files), hub.settings) == {"acme/tool", "acme/hooks"}


@pytest.mark.parametrize(
    ("commit", "comment", "doubt"),
    [
        ("v1.0.0", "# v1.0.0", None),
        ("v1.0.0", "# v1", None),
        ("v1.1.0", "# tag=1.1.0", None),
        ("untagged", "# v1", None),
        ("untagged", "# 2 fixes ahead", None),
        ("untagged", "# v1.1.0", "The comment says v1.1.0"),
        ("v1.0.0", "# v1.1.0", "but v1.0.0"),
        ("fork", "", "on no branch or tag of acme/tool"),
    ],
)
def test_a_pin_must_be_the_repositorys_own_and_match_its_comment(hub, inspect, tool, commit, comment, doubt):
    found = inspect({}, workflow(f"uses: acme/tool@{tool[commit]} {comment}"))
    titles = [remark.title for remark in found.remarks if isinstance(remark, Notice)]
    assert [doubt in title for title in titles] == ([True] if doubt else [])
    assert found.changed[0].is_published == (commit != "fork")


def test_a_tag_on_a_commit_of_no_branch_is_not_its_own_precedent(hub, inspect):
    hub.publish("acme/moved", node_action("1"), "v1", days=900)
    hub.publish("acme/moved", node_action("2"), "v2", days=800, ref="refs/pull/1/head")
    found = inspect({}, workflow("uses: acme/moved@v2"))
    dates, own = found.releases(found.changed[0].examined.package)
    assert (list(dates), own) == (["v1"], "")


def test_only_changed_steps_are_woken_after_those_that_hand_them_secrets(inspect):
    feeder = "run: echo A=${{ secrets.A }} >> $GITHUB_ENV"
    found = inspect(workflow(feeder, "run: kept", "run: old"), workflow(feeder, "run: kept", "run: new"))
    assert [name.split()[1] for name in woken(found)] == ["echo", "new"]
    assert [name.split()[1] for name in woken(found, "base")] == ["echo", "old"]


def test_a_new_name_or_trigger_wakes_nothing(inspect):
    assert woken(inspect(workflow("run: a"), workflow("{name: A, run: a}", on="release"))) == []


def test_new_inputs_run_the_unchanged_action_or_are_listed(inspect, tool):
    change = workflow("uses: acme/tool@v1"), workflow("{uses: acme/tool@v1, with: {script: x}}")
    assert (woken(inspect(*change)), inspect(*change).changed) == (["main of acme/tool"], [])
    assert [remark.effect for remark in inspect(*change, None).remarks] == [Effect.NONE]


@pytest.mark.parametrize(
    "step",
    [
        "run: a ${{ format('{0}{1}', secrets.A, hashFiles('a')) }}",
        "{shell: pwsh, run: 'a ${{ secrets.A }}'}",
        "{run: a, env: {A: \"${{ secrets.A }}${{ hashFiles('a') }}\"}}",
    ],
)
def test_a_step_with_a_secret_that_cannot_be_woken_warns(inspect, step):
    [record] = inspect({}, workflow(step)).workload("head").run(lambda _cue: WORKS)
    assert (record.effect, record.path, record.line) == (Effect.WARN, WORKFLOW, 6)


def test_hooks_that_cannot_be_examined_are_listed(hub, inspect):
    hub.publish("acme/gems", {".pre-commit-hooks.yaml": "- {id: tidy, entry: tidy, language: ruby}"}, "v1")
    urls = (f"{hub.github.url}/acme/gems", "https://hooks.invalid/tidy")
    repos = "".join(f"- {{repo: '{url}', rev: v1, hooks: [id: tidy]}}\n" for url in urls)
    found = inspect({}, {".pre-commit-config.yaml": f"repos:\n{repos}"})
    assert [remark.what for remark in found.remarks] == [f"the pre-commit hook {url} v1" for url in urls]


@few
@given(data=st.data())
def test_a_damaged_workflow_raises_nothing(change_of, data):
    text = workflow("uses: ./a", "{run: 'a ${{ secrets.A }}', env: {A: b}}", "uses: acme/tool@v1")
    cut = data.draw(st.integers(0, len(text)))
    damaged = {WORKFLOW: text[:cut] + data.draw(st.text(max_size=4)) + text[cut + 2 :]}
    with inspection.inspect(*change_of({WORKFLOW: text}, damaged), None) as found:
        assert all(row.examined.reason for row in found.changed)
        assert len(woken(found)) <= 3


def test_a_workflow_that_cannot_be_read_warns(inspect):
    [record] = inspect(workflow("run: a"), "on: [").remarks
    assert (record.path, record.effect) == (WORKFLOW, Effect.WARN)


@pytest.mark.parametrize("answer", [BOX_DIED, fails("error: no"), WORKS], ids=["dead", "failing", "silent"])
def test_an_audit_that_says_nothing_is_not_clean(inspect, answer):
    [record] = inspect({}, workflow("run: a")).audit(ScriptedRunner(otherwise=answer))
    assert isinstance(record, Skipped)
    assert record.effect is Effect.WARN


@pytest.mark.parametrize(
    ("old", "new", "is_needed"),
    [("@v1", "@v2", False), ("@v1", f"@{'a' * 40} # v1", False), (f"@{'a' * 40}", "@v1", True), ("@v1", "s@v1", True)],
)
def test_a_new_version_alone_needs_no_audit(old, new, is_needed):
    assert needs_audit(workflow(f"uses: a/b{old}"), workflow(f"uses: a/b{new}")) == is_needed


def test_a_weakness_that_moved_or_was_edited_is_not_new_but_a_second_one_is():
    def at(job, text, line=1):
        return Weakness("template-injection", "injection", WORKFLOW, line, ("jobs", job), text)

    assert new_weaknesses([at("a", "title"), at("b", "body")], [at("c", "title", 9), at("b", "ref")]) == []
    assert new_weaknesses([at("a", "title")], [at("a", "body"), at("a", "title", 5)]) == [at("a", "body")]


def b64(data):
    return base64.encodebytes(data if isinstance(data, bytes) else data.encode()).decode()


@pytest.mark.parametrize(
    ("output", "leaks"),
    [
        (f"token {SECRET}", False),
        (f"bad token {SECRET[:20]}...", False),
        (f"::add-mask::{b64(SECRET)}{b64(SECRET)}", False),
        (f"::debug::{b64(SECRET)}", False),
        (f"{b64(SECRET)}::add-mask::{b64(SECRET)}", True),
        (f"::stop-commands::x\n::debug::{b64(SECRET)}", True),
        (" ".join(SECRET), True),
        (SECRET[::-1], True),
        (SECRET.encode().hex(), True),
        ("note\n" + b64(b64("x" * 40 + SECRET)), True),
        (b64(gzip.compress(SECRET.encode() * 2, mtime=0)), True),
    ],
)
def test_the_log_leaks_only_what_a_runner_would_not_mask(output, leaks):
    assert encoded_in(JobLog().shown(output), {"A": SECRET}) == ({"A"} if leaks else set())


def scripts_run(found, side="head"):
    """Return the scripts that a side's box is given, with their expressions worked out."""
    cues = []
    if workload := found.workload(side):
        list(workload.run(lambda cue: cues.append(cue) or WORKS))
    return [text for cue in cues for path, text in cue.files.items() if path.endswith("/script")]


def with_matrix(words, step="run: echo ${{ matrix.word }}"):
    return workflow(step) + f"    strategy: {{matrix: {{word: [{words}], other: [x, y]}}}}\n"


def test_a_step_is_woken_in_a_new_row_and_compared_with_the_old_rows(inspect):
    found = inspect(with_matrix("a"), with_matrix("a, b"))
    assert (scripts_run(found), scripts_run(found, "base")) == (["echo b"], ["echo a"])


def test_rows_and_uses_past_the_limit_are_listed(inspect, tool):
    found = inspect({}, with_matrix("a, b, c, d"))
    assert scripts_run(found) == ["echo a", "echo b", "echo c"]
    assert [remark.what for remark in found.remarks] == ["further uses of `echo <word>`"]
    sides = (workflow(*(f"{{uses: acme/tool@{tag}, with: {{n: {n}}}}}" for n in range(4))) for tag in ("v1.0.0", "v1"))
    assert [remark.what for remark in inspect(*sides).remarks] == ["further uses of acme/tool"]


def test_an_input_is_followed_through_two_local_workflows(inspect):
    def calling(name, word):
        return f"on: push\njobs: {{a: {{uses: ./.github/workflows/{name}.yml, with: {{word: '{word}'}}}}}}"

    called = {
        ".github/workflows/middle.yml": calling("inner", "${{ inputs.word }}").replace("push", "workflow_call"),
        ".github/workflows/inner.yml": workflow("run: echo ${{ inputs.word }}", on="workflow_call"),
    }
    found = inspect(called | {WORKFLOW: calling("middle", "old")}, {WORKFLOW: calling("middle", "new")})
    assert scripts_run(found) == ["echo new"]


def test_a_containers_new_variable_wakes_the_steps(inspect):
    before = workflow("run: a") + "    container: {image: b}\n"
    assert scripts_run(inspect(before, before.replace("b}", "b, env: {BASH_ENV: c}}"))) == ["a"]


def test_a_step_is_told_of_an_event_that_starts_its_workflow(inspect):
    assert scripts_run(inspect({}, workflow("run: ${{ github.event_name }}", on="release"))) == ["release"]


def test_a_step_that_steers_later_ones_is_followed_by_those_with_secrets(inspect):
    later = "run: plain", "{run: publish, env: {A: '${{ secrets.A }}'}}", "{shell: pwsh, run: '${{ secrets.A }}'}"
    found = inspect(workflow(*later), workflow("run: echo /tmp >> $GITHUB_PATH", *later))
    assert (scripts_run(found), scripts_run(found, "base")) == (["echo /tmp >> $GITHUB_PATH", "publish"], ["publish"])
    assert list(found.workload("head").run(lambda _cue: WORKS)) == []
    assert scripts_run(inspect(workflow(*later), workflow("run: echo", *later))) == ["echo"]


def test_base_runs_its_steps_that_have_the_same_secrets(inspect):
    kept = "{run: staging, env: {A: '${{ secrets.A }}'}}", "{run: other, env: {B: '${{ secrets.B }}'}}"
    found = inspect(workflow(*kept), workflow(*kept, "{run: production, env: {A: '${{ secrets.A }}'}}"))
    assert (scripts_run(found), scripts_run(found, "base")) == (["production"], ["staging"])


@pytest.mark.parametrize(("name", "expected"), [("release", ["sh ci/release.sh"]), ("lint", []), ("unused", [])])
def test_a_changed_script_wakes_the_step_that_gives_it_secrets(inspect, change_of, name, expected):
    steps = workflow("run: sh ci/lint.sh", "{run: sh ci/release.sh, env: {A: '${{ secrets.A }}'}}")
    change = {WORKFLOW: steps, f"ci/{name}.sh": "old"}, {f"ci/{name}.sh": "new"}
    assert scripts_run(inspect(*change)) == scripts_run(inspect(*change), "base") == expected
    assert inspection.is_touched(change_of(*change)[1], [f"ci/{name}.sh"]) == (name != "unused")


def test_each_secret_that_a_fetched_workflow_names_has_its_own_decoy(hub, inspect):
    called = workflow("run: ${{ secrets.A }} ${{ secrets.B }}", "run: ${{ join(secrets.*) }}", on="workflow_call")
    hub.publish("acme/inherits", {WORKFLOW: called}, "v1")
    found = inspect({}, f"on: push\njobs: {{a: {{uses: acme/inherits/{WORKFLOW}@v1, secrets: inherit}}}}")
    named, every = scripts_run(found)
    assert named.split() == [found.secrets["secrets.A"], found.secrets["secrets.B"]]
    assert all(value in every for value in found.secrets.values())


def test_workflows_that_call_themselves_come_to_an_end(hub, inspect):
    looping = "on: push\njobs:\n" + "".join(f"  job{n}: {{uses: ./{WORKFLOW}}}\n" for n in range(20))
    [record] = inspect({}, looping).remarks
    assert (record.reason, record.effect) == ("Cujo reads at most 2,000 jobs", Effect.WARN)
    hub.publish("acme/loop", {WORKFLOW: looping}, "v1")
    found = inspect({}, f"on: push\njobs: {{a: {{uses: acme/loop/{WORKFLOW}@v1}}}}")
    [record] = found.workload("head").run(lambda _cue: WORKS)
    assert (record.reason, record.effect) == ("Cujo runs at most 200 jobs for one call", Effect.WARN)


def test_steps_and_actions_past_their_limits_warn(inspect, monkeypatch):
    monkeypatch.setattr(selection, "MAX_STEPS", 2)
    monkeypatch.setattr(inspection, "MAX_REVISIONS", 2)
    found = inspect({}, workflow(*(f"uses: acme/{name}@v1" for name in "abc")), None)
    assert len(found.changed) == 2
    assert [(remark.what, remark.effect) for remark in found.remarks] == [
        ("1 more actions, such as acme/c", Effect.WARN),
        (WORKFLOW, Effect.WARN),
    ]


def test_a_local_action_that_fails_is_listed(inspect):
    found = inspect({}, {f"ci/{name}": text for name, text in node_action().items()})
    [record] = found.workload("head").run(lambda _cue: fails("Cannot find module"))
    assert (record.what, record.effect) == ("the end of main of ci", Effect.NONE)


@pytest.mark.parametrize(("secret", "effect"), [("A", Effect.NONE), ("B", Effect.WARN)])
def test_a_new_secret_for_an_action_that_cannot_be_run_warns(inspect, secret, effect):
    step = "{uses: 'docker://images.invalid/tool', with: {%s: '${{ secrets.%s }}'}}"
    [record] = inspect(workflow(step % ("old", "A")), workflow(step % ("new", secret))).remarks
    assert record.effect is effect


def test_a_changed_hook_of_the_repositorys_own_is_listed(inspect):
    config = "repos:\n- repo: local\n  hooks: [{id: kept, entry: a}, {id: edited, entry: %s}]"
    [record] = inspect({".pre-commit-config.yaml": config % "a"}, {".pre-commit-config.yaml": config % "b"}).remarks
    assert (record.what, record.line, record.reason.split()[-2:]) == ("the pre-commit hook local", 2, ["not", "edited"])


def test_a_hook_that_can_no_longer_be_run_warns(hub, inspect):
    for tag, language in (("v1", "python"), ("v2", "script")):
        hub.publish(
            "acme/turned", {".pre-commit-hooks.yaml": f"- {{id: tidy, entry: tidy, language: {language}}}"}, tag
        )
    config = f"repos: [{{repo: '{hub.github.url}/acme/turned', rev: %s, hooks: [id: tidy]}}]"
    [record] = inspect({".pre-commit-config.yaml": config % "v1"}, {".pre-commit-config.yaml": config % "v2"}).remarks
    assert record.effect is Effect.WARN
