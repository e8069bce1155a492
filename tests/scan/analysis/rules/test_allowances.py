"""`allow` and `regressions` in `.cujo.yml`."""

import re
import textwrap
from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cujo_sandbox.reports import Event, Frame, GatewayRow, Process
from cujo_sensors.layout import CHECKOUT, HOME
from cujo_service.errors import CujoError
from cujo_service.scan.analysis.rules.allowances import entry_for, offer
from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings
from cujo_service.text import one_line
from tests.scan.analysis.recorded import FAILING, judged
from tests.scan.findings import loud

OWN_CODE = Frame(file=f"{CHECKOUT}/src/cluster.py", line=4, function="clusters")


def policy(text):
    return parse_policy(text.encode(), ScanSettings())


def under(text, day=date(2027, 1, 1), **head):
    return judged(others={"policy": policy(text), "day": day}, **head)


def by_package(name, kind="connect", target="files.example.com", **more):
    script = Process(id=1, program="/usr/bin/node", argv=("node", "get.js"), cwd=f"{CHECKOUT}/node_modules/{name}")
    return {"phase": "install", "processes": [script], "events": [Event(kind=kind, target=target, process=1)], **more}


def by_own_code(kind, target, frame=OWN_CODE):
    python = Process(id=1, program="/usr/bin/python3", argv=("python3", "-m", "pytest"), cwd=CHECKOUT)
    return {"processes": [python], "events": [Event(kind=kind, target=target, process=1, stack=[frame])]}


@pytest.mark.parametrize(
    ("rows", "near_misses"),
    [
        (by_package("pad"), [by_package("pad-x"), by_package("pad", target="other.example.com")]),
        (by_package("@a/b", "write", f"{HOME}/.bashrc"), [by_package("@a/b", "write", f"{HOME}/.bashrc.d/x")]),
        (
            by_own_code("decoy", f"{HOME}/.kube/config"),
            [
                by_own_code("decoy", f"{HOME}/.npmrc"),
                by_own_code("decoy", f"{HOME}/.kube/config", OWN_CODE.model_copy(update={"file": f"{CHECKOUT}/b.py"})),
            ],
        ),
        ({"tests": FAILING}, []),
    ],
)
def test_the_entry_that_a_finding_prints_settles_it_and_nothing_else(rows, near_misses):
    [finding] = judged(**rows).notable
    [line] = re.findall(r"`(- \{.*\})`", finding.advice)
    assert (finding.severity, finding.allow, "allow_hosts" in finding.advice) == ("critical", (line,), False)
    settled = under(f"allow:\n  {line}", **rows)
    assert (settled.verdict, [f"- {note.allowed_by[0]}" for note in settled.findings]) == ("pass", [line])
    assert all(under(f"allow:\n  {line}", **other).verdict == "block" for other in near_misses)


@pytest.mark.parametrize(
    ("what", "rows"),
    [
        ("read: ~/.bash_history", by_package("pad", "decoy", f"{HOME}/.bash_history")),
        ("read: ~/.npmrc", by_package("pad", "leak", f"{HOME}/.npmrc")),
        ("write: supervisor", by_package("pad", "tamper", "supervisor")),
        (
            "host: files.example.com",
            by_package("pad", gateway=[GatewayRow(host="files.example.com", port=443, allowed=False, cause="write")]),
        ),
    ],
)
def test_no_entry_settles_a_strict_decoy_a_leak_tampering_or_a_registry_write(what, rows):
    result = under(f"allow: [{{package: pad, {what}, reason: x}}]", **rows)
    assert (result.verdict, [finding.allow for finding in result.notable]) == ("block", [()])


def test_an_entry_for_a_host_covers_running_what_came_from_it():
    text, ran = "allow: [{package: pad, host: files.example.com, reason: x}]", by_package("pad", "remote-code")
    assert (loud(judged(**ran)).keys(), under(text, **ran).verdict) == ({"remote-code"}, "pass")


def test_an_entry_counts_through_its_last_day_and_is_then_named():
    text = "allow: [{package: pad, host: files.example.com, reason: x, until: 2027-06-01}]"
    assert under(text, date(2027, 6, 1), **by_package("pad")).verdict == "pass"
    result = under(text, date(2027, 6, 2), **by_package("pad"))
    assert [finding.rule for finding in result.findings] == ["unknown-egress", "allowance-lapsed"]
    assert (result.verdict, policy(text).hosts_for_some(date(2027, 6, 2))) == ("block", [])


def test_regressions_can_be_left_to_the_repositorys_own_ci_but_an_install_that_ran_nothing_is_not_green():
    assert loud(under("regressions: Warn", tests=FAILING)) == {"test-regression": "warn"}
    assert under("regressions: warn", tests=FAILING).verdict == "warn"
    assert under("regressions: warn", installed=False).verdict == "inconclusive"


@given(st.sampled_from(["test", "path", "package"]), st.text(max_size=30))
@example("test", "a.py::t[x], reason: y}\n- {package: pad, host: evil.com")
@example("test", "a.js::adds  `two` *é* <b>\u202e")
@example("package", "null")
def test_whatever_a_pull_request_names_the_printed_entry_is_that_one_entry(key, name):
    entry = entry_for(**{key: name}, **({} if key == "test" else {"host": "a.example.com"}))
    assert entry or not name.isprintable() or name != name.strip() or not name or key == "path"
    if entry:
        line = one_line(offer([f"- {entry}"]), 2_000).split("`")[-2]
        wrapped = "\n  ".join(textwrap.wrap(line, 40, break_long_words=False, break_on_hyphens=False))
        assert policy(f"allow:\n  {line}").allow == policy(f"allow:\n  {wrapped}").allow == (entry,)
        assert (getattr(entry, key), line.isascii()) == (name, True)


@pytest.mark.parametrize("host", ["*.example.com", "10.0.0.1", "github.io", "a b.example.com"])
def test_no_entry_is_offered_for_a_host_that_would_open_more_or_be_refused(host):
    assert entry_for(package="pad", host=host) is None


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("github.com", "expected an entry such as"),
        ("{host: github.com, reason: x}", "names `test` alone, or one of"),
        ("{package: a, path: b, host: github.com, reason: x}", "names `test` alone, or one of"),
        ("{test: a, host: github.com, reason: x}", "names `test` alone, or one of"),
        ("{test: a}", "needs a `reason`"),
        ("{test: a, reson: x}", "did you mean `reason`"),
        ("{test: a, reason: slow, at times}", "holds a comma in quotes"),
        ("{test: a, test: b, reason: x}", "gives `test` twice"),
        ("{test: [a, b], reason: x}", "write an entry for each"),
        ("{test: a, reason: x, until: June}", "takes a day"),
        ("{package: a, host: '*.com', reason: x}", "public suffix"),
    ],
)
def test_a_mistake_in_an_entry_is_named_with_its_line(entry, problem):
    with pytest.raises(CujoError, match=rf"\.cujo\.yml:3: `allow`: .*{re.escape(problem)}"):
        policy(f"allow:\n  - {{test: a, reason: x}}\n  - {entry}")


def test_entries_count_against_the_operators_limit_on_hosts():
    text = b"allow_hosts: [a.example.com]\nallow: [{package: a, host: b.example.com, reason: x}]"
    with pytest.raises(CujoError, match="opens 2 hosts"):
        parse_policy(text, ScanSettings(max_allow_hosts=1))


def test_a_policy_without_the_keys_keeps_the_digest_that_its_leases_hold():
    digest = "6c54a3c4eebc59916600caabc4392d62301eb47ba64ef26fc448d251cd860e7c"
    assert policy("test: make").digest == policy("test: make\nregressions: block\nallow:").digest == digest
    assert policy("allow: [{test: a, reason: x}]").digest != Policy().digest
