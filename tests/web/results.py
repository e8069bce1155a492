"""Results to show: a typical one, and one with a given text in every field."""

from cujo_service.scan.model.result import ScanResult

SENSORS = [{"name": name, "armed": True} for name in ("decoy", "proxy", "fsdiff", "audit", "kernel")]


def step(name, processes=(), **fields):
    defaults = {"phase": "install", "command": name, "exit_code": 0, "started": 0, "seconds": 1}
    return defaults | {"name": name, "processes": processes} | fields


def turn(name, steps, side="head", **fields):
    return {"name": name, "side": side, "commit": "b" * 40, "sensors": SENSORS, "steps": steps} | fields


def result(verdict="pass", **fields):
    defaults = {"run_id": "r1", "verdict": verdict, "base": "a" * 40, "head": "b" * 40, "seconds": 4}
    return ScanResult.model_validate(defaults | fields)


def blocked():
    """A package's build script starts `cat` on a decoy."""
    processes = [
        {"id": 0, "command": "pip install left-trim"},
        {"id": 1, "parent": 0, "command": "python setup.py bdist_wheel", "new": True},
        {"id": 2, "parent": 1, "command": "cat ~/.aws/credentials", "new": True},
        {"id": 3, "parent": 0, "command": "uname -rs"},
    ]
    read = {"id": "e1", "turn": "head", "step": 0, "kind": "decoy", "target": "~/.aws/credentials", "process": 2}
    finding = {"rule": "decoy-read", "severity": "critical", "title": "left-trim opened ~/.aws/credentials"}
    return result(
        "block",
        findings=[finding | {"package": "left-trim", "path": "requirements.txt", "line": 3, "evidence": ["e1"]}],
        evidence=[read | {"new": True, "sensors": ["decoy"]}],
        tests={"base": {"passed": 9}, "head": {"passed": 8, "skipped": 1}},
        dependencies=[{"ecosystem": "pypi", "name": "left-trim", "version": "1.1", "examined": True}],
        turns=[
            turn("base", [step("install")], "base"),
            turn("head", [step("install", processes), step("test", phase="test", started=1, seconds=2)]),
        ],
    )


def saying(text):
    """Every string that a pull request could choose is `text`."""
    finding = dict.fromkeys(["rule", "title", "package", "path", "detail", "advice", "host"], text)
    row = dict.fromkeys(["id", "turn", "target", "detail", "actor"], text) | {"sensors": [text], "stack": [text]}
    package = dict.fromkeys(["ecosystem", "name", "version", "previous", "path", "reason"], text)
    ran = step(
        text, [{"id": 0, "command": text, "new": True}], output=text, files=[{"path": text, "change": text}], seconds=4
    )
    return result(
        "block",
        **dict.fromkeys(["run_id", "base", "head", "policy_digest", "sandbox"], text),
        findings=[finding | {"severity": severity, "evidence": [text]} for severity in ("critical", "warn", "info")],
        evidence=[row | {"kind": kind, "step": 0, "process": 0, "new": True} for kind in ("connect", text)],
        tests={key: [text] for key in ("regressions", "flaky", "new_failing", "removed", "fixed", "still_failing")},
        not_checked=[{"what": text, "reason": text}] * 3,
        environment={"tools": {text: text}, "services": [text], "from": [text]},
        coverage={"changed_lines": 1, "not_run": [{"path": text, "line": 1, "end_line": 1}]},
        dependencies=[package | {"examined": False, "via": [text]}],
        turns=[turn(text, [ran], commit=text, caps=[text], sensors=[{"name": text, "armed": False, "reason": text}])],
    )


HOSTILE = (
    "\"'></title></style></script></pre></svg><script>alert(1)</script><img src=x onerror=alert(2) class=injected>"
    "{{ 7 * 7 }} \N{RIGHT-TO-LEFT OVERRIDE}\x1b[31m ghp_" + "a" * 36 + " " + "W" * 400
)


def assert_only_text(page):
    """The page shows HOSTILE, as text, with every fold open and at a phone's width."""
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert "<script>alert(1)</script>" in page.inner_text("body")
    assert page.locator("img, .injected, [onerror], a[href^='javascript']").count() == 0
    for hidden in ("\N{RIGHT-TO-LEFT OVERRIDE}", "\x1b", "ghp_a"):
        assert hidden not in page.text_content("html")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.complaints == []
