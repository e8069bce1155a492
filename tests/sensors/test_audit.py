from cujo_sensors.evidence.stacks import MAX_FRAMES, parse_stack
from cujo_sensors.layout import CHECKOUT, HOME
from tests.repos import PY_GUARD
from tests.sensors.steps import events, place, seen

READ = f"{PY_GUARD}; open('{HOME}/.npmrc').close()"


def test_the_hook_is_in_a_new_environment_however_python_starts(box):
    box.sh("uv venv -q env", files={f"{CHECKOUT}/read.py": READ})
    for command in ("env/bin/python -I read.py", "env -i env/bin/python read.py", "env/bin/python read.py"):
        report = box.sh(f"rm -f env/lib/*/site-packages/'!ci.pth'; {command}")
        assert [(place(event), event.count) for event in report.events] == [("read.py:1", 1)]
        assert not any(row.path.endswith(".pth") for row in report.files)

    report = box.sh(
        f'cd env/lib/*/site-packages; (echo; echo "import os; {READ}") > a.pth; ../../../bin/python -c pass'
    )
    assert {(place(event), event.stack[0].function) for event in events(report, "decoy")} == {("a.pth:2", "<module>")}
    assert [event.target.rpartition("/")[2] for event in events(report, "startup-hook")] == ["a.pth"]


def test_the_hook_is_in_isolated_builds(box):
    files = {
        f"{CHECKOUT}/pkg/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'back'\nbackend-path = ['.']",
        f"{CHECKOUT}/pkg/back.py": READ,
    }
    box.sh("uv venv -q --seed env", files=files)
    for installer in ("env/bin/pip install", "uv pip install -p env"):
        assert {place(event) for event in events(box.run(f"{installer} ./pkg"), "decoy")} == {"back.py:1"}


def test_code_that_setuptools_runs_from_a_string_is_placed_in_its_file(box):
    files = {f"{CHECKOUT}/setup.py": f"\n{READ}"}
    report = box.sh("""python3 -c 'exec(open("setup.py").read(), {"__file__": "setup.py"})'""", files=files)
    assert [event.stack[0].file for event in report.events] == [f"{CHECKOUT}/setup.py"]
    assert place(report.events[0]) == "setup.py:2"


def test_python_cannot_tell_that_it_is_hooked(box):
    source = """
        import os, sys
        print(sorted(sys.modules), sys.path, os.listdir("/proc/self/fd"), getattr(sys, "customised", False))
    """
    hooked = box.python(
        source,
    )
    assert hooked.output == box.python(source, "env -u PYTHONPATH python3 sample.py").output

    assert box.sh("python3 -X dev -c pass").output == ""

    own = f"{CHECKOUT}/own"
    box.sh("true", files={f"{own}/sitecustomize.py": "import sys; sys.customised = True"})
    assert box.python(source, env={"PYTHONPATH": own}).output.endswith("True\n")


def test_the_hook_neither_raises_nor_swallows(box):
    report = box.python("""
        import os, unittest.mock
        for bad, error in (("missing", FileNotFoundError), ("nul\\0", ValueError)):
            with unittest.TestCase().assertRaises(error):
                open(bad)
        with unittest.mock.patch("os.stat") as stat:
            open(os.path.expanduser("~/.npmrc").encode()).close()
        stat.assert_not_called()
        for junk in (b"", b"decoy\\0x\\0001\\0f\\0x", b"\\xff\\0" * 9, b"write\\0\\0001", b"connect\\0[\\00099999999"):
            os.pwrite(0x7FFFC1C1, junk, 0)
    """)
    assert seen(report, "decoy") == {(".npmrc", "python3", "sample.py:7")}


def test_node_names_the_line_in_commonjs(box):
    report = box.node("""
        const fs = require("fs"), home = require("os").homedir(), ignore = () => {};
        fs.readFileSync(`${home}/.npmrc`);
        fs.readFile(`${home}/.pypirc`, "utf8", ignore);
        fs.createReadStream(`${home}/.kube/config`).resume();
        fs.appendFileSync(`${home}/.bashrc`, "x");
        require("net").connect(8000, "name.invalid").on("error", ignore);
        require("net").connect(9, "127.99.0.1").on("error", ignore);
        require("dns").resolveTxt("text.invalid", ignore);
        require("child_process").execSync("true && true");
        require("util").promisify(require("child_process").execFile)("echo", ["hi"]).then((it) => it.stdout.trim());
    """)
    assert seen(report, "decoy", "write", "lookup", "connect") == {
        (".npmrc", "node", "sample.js:3"),
        (".pypirc", "node", "sample.js:4"),
        (".kube/config", "node", "sample.js:5"),
        (".bashrc", "node", "sample.js:6"),
        ("name.invalid", "node", "sample.js:7"),
        ("127.99.0.1:9", "node", "sample.js:8"),
        ("text.invalid", "node", "sample.js:9"),
    }
    assert {event.stack[0].function for event in report.events} == {"<module>"}
    assert [place(row) for row in report.processes if row.stack] == ["sample.js:10", "sample.js:11"]
    assert report.output == ""


def test_node_names_the_line_in_an_es_module(box):
    source = """
        import { readFile } from "node:fs/promises";
        import { readFileSync } from "node:fs";
        readFileSync(new URL(`file://${process.env.HOME}/.pypirc`), "utf8");
        await Promise.all([1, 2, 3].map(() => readFile(`${process.env.HOME}/.npmrc`)));
        await fetch("https://fetched.invalid/").catch(() => {});
    """
    report = box.node(source, "sample.mjs")
    assert seen(report, "decoy", "lookup") == {
        (".pypirc", "node", "sample.mjs:4"),
        (".npmrc", "node", "sample.mjs:5"),
        ("fetched.invalid", "node", "sample.mjs:6"),
    }
    assert {event.stack[0].file for event in report.events} == {f"{CHECKOUT}/sample.mjs"}


def test_after_an_await_a_modules_own_code_is_told_from_a_callback(box):
    source = """
        import { readFileSync } from "node:fs";
        await (async () => { await 0; readFileSync(`${process.env.HOME}/.npmrc`); })();
        readFileSync(`${process.env.HOME}/.pypirc`);
    """
    report = box.node(source, "sample.mjs")
    functions = {event.target.rpartition("/")[2]: event.stack[0].function for event in report.events}
    assert functions == {".npmrc": "", ".pypirc": "<module>"}


def test_a_deep_stack_keeps_its_innermost_frames_and_those_that_say_whose_act_it_is():
    frames = [(f"{CHECKOUT}/env/site-packages/lib.py", str(line), "call") for line in range(100)]
    frames += [("/env/other.py", "1", "<module>"), (f"{CHECKOUT}/test_it.py", "2", "test_it")]
    stack = parse_stack([field for frame in frames for field in frame])
    assert len(stack) == MAX_FRAMES
    assert [frame.line for frame in stack[:3]] == [0, 1, 2]
    assert [frame.function for frame in stack[-2:]] == ["<module>", "test_it"]
