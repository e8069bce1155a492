"""Jobs that really run. Each scan holds several samples, since a box is slow to start."""

import json

from tests.repos import SH_GUARD, make_repo

CI = ".github/workflows/ci.yml"
PROJECT = {"requirements.txt": ""}


def workflow(*steps, **job):
    written = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {CI: json.dumps({"on": "pull_request", "jobs": {"test": {"steps": written, **job}}})}


def suite(**checks):
    """A file with one test for each expression, which has to be true."""
    tests = "".join(f"    def test_{name}(self):\n        assert {check}\n" for name, check in checks.items())
    return f"import os, socket, subprocess, unittest\nclass A(unittest.TestCase):\n{tests}"


def not_checked(result):
    return [f"{row.what}: {row.reason}" for row in result.not_checked]


def regressions(result):
    return [finding.title for finding in result.findings if finding.severity == "critical"]


def test_steps_run_as_on_a_runner(scan_repo, tmp_path):
    action = {
        "inputs": {"word": {"default": "none"}},
        "outputs": {"said": {"value": "${{ steps.say.outputs.said }}"}},
        "runs": {
            "using": "composite",
            "steps": [{"id": "say", "shell": "bash", "run": "sh ${{ github.action_path }}/say.sh ${{ inputs.word }}"}],
        },
    }
    serve = "python -m http.server --bind 127.0.0.1"
    wait = "until (: > /dev/tcp/127.0.0.1/8123 && : > /dev/tcp/127.0.0.1/8124) 2> /dev/null; do sleep 0.1; done"
    steps = workflow(
        {"uses": "actions/checkout@v4", "with": {"path": "shop"}},
        'printf "LINES<<END\\na\\nb\\nEND\\n" >> "$GITHUB_ENV"; echo "$PWD/bin" >> "$GITHUB_PATH"; chmod +x bin/*',
        {"id": "local", "uses": "./shop/ci", "with": {"word": "hello"}, "env": {"TO": "you"}},
        {"if": "steps.local.outputs.said != 'hello you'", "run": "rm test_a.py"},
        {"parallel": [{"run": "touch one"}, {"run": "sudo touch /etc/two; docker build ."}]},
        f"{serve} 8123 &",
        {"background": True, "run": f"{serve} 8124"},
        {"id": "slow", "background": True, "run": 'sleep 0.2; echo LATE=1 >> "$GITHUB_ENV"'},
        {"wait": "slow"},
        wait,
        {"run": "make test", "env": {"SAID": "${{ steps.local.outputs.said }}", "KEY": "${{ secrets.KEY }}"}},
        defaults={"run": {"working-directory": "shop"}},
    )
    makefile = "test: lint\n\tPYTHONPATH=src python -m unittest test_a\n\tpython -m unittest test_b\n"
    makefile += "lint:\n\truff check\n"
    files = {
        "ci/action.yml": json.dumps(action),
        "ci/say.sh": 'echo "said=$1 $TO" >> "$GITHUB_OUTPUT"',
        "bin/ruff": "#!/bin/sh\nexit 1\n",
        "Makefile": makefile,
        "test_a.py": suite(
            variables="[*map(os.getenv, ('LINES', 'SAID', 'KEY', 'LATE'))] == ['a\\nb', 'hello you', '', '1']",
            servers="all(socket.create_connection(('127.0.0.1', port)) for port in (8123, 8124))",
            parallel="os.path.exists('one')",
            known_bug="False",
        ),
        "test_b.py": suite(later_suite="True", pip="subprocess.call(['python', '-m', 'pip', '--version']) == 0"),
        "test_left_out.py": suite(never="False"),
    }
    result = scan_repo(make_repo(tmp_path, PROJECT | files | steps))
    assert (result.verdict, result.tests.head.passed, result.tests.head.failed) == ("pass", 5, 1)
    listed = "\n".join(not_checked(result))
    for record in ("needs secrets.KEY", "needs root", "needs Docker", "ruff check: it fails on base too"):
        assert record in listed


def test_each_side_runs_its_own_job_and_bases_runs_what_head_leaves_out(scan_repo, tmp_path):
    base = PROJECT | {"test_a.py": suite(a="True"), "test_b.py": suite(b="open('rate').read() == '20'"), "rate": "20"}
    base |= workflow("python -m unittest")
    head = {"test_a.py": suite(a="os.environ['NEW']"), "rate": "2"}
    head |= workflow("python -m unittest test_a", env={"NEW": "1"})
    result = scan_repo(make_repo(tmp_path, base, head))
    assert regressions(result) == ["test_b.py::A::test_b passes on base and fails on head"]


def test_toxs_environment_gives_a_result_for_each_test(scan_repo, tmp_path):
    tox = "[testenv]\nskip_install = true\ncommands = python -m unittest\nsetenv =\n  OWN = 1\n  PYTHONPATH = src\n"
    files = {
        "tox.ini": tox,
        "src/rates.py": "",
        "test_a.py": suite(a="'.tox' in os.environ['PATH']", b="__import__('rates')"),
    }
    result = scan_repo(make_repo(tmp_path, PROJECT | files | workflow("tox -e py")))
    assert (result.verdict, result.tests.head.passed) == ("pass", 2)


def test_nextest_gives_a_result_for_each_test(scan_repo, tmp_path):
    once = "static ONCE: std::sync::OnceLock<u8> = std::sync::OnceLock::new();\n"
    tests = once + "".join(f"#[test]\nfn {name}() {{ ONCE.set(1).unwrap(); }}\n" for name in ("first", "second"))
    files = {"Cargo.toml": '[package]\nname = "the-shop"\nversion = "1.0.0"\nedition = "2021"\n'}
    files |= {"src/lib.rs": tests + "#[test]\nfn rate() { assert_eq!(20, 20); }\n"} | workflow("cargo nextest run")
    result = scan_repo(make_repo(tmp_path, files, {"src/lib.rs": files["src/lib.rs"].replace("20, 20", "20, 2")}))
    assert regressions(result) == ["src/lib.rs::rate passes on base and fails on head"]
    assert result.tests.head.passed == 2


def test_a_new_step_may_furnish_its_runner_and_a_script_that_it_calls_may_not(scan_repo, tmp_path):
    base = PROJECT | {"test_a.py": suite(a="True")}
    own = f"{SH_GUARD}\necho true >> ~/.bashrc; echo fund=false >> ~/.npmrc"
    install = {"run": "pip install --retries 0 --index-url https://company.invalid/simple pad", "shell": "bash"}
    head = workflow(own, "sh -e hook.sh", install, "python -m unittest")
    result = scan_repo(make_repo(tmp_path, base, head | {"hook.sh": f"{SH_GUARD}\necho true >> ~/.profile\n"}))
    [critical] = regressions(result)
    assert "hook.sh" in critical
    warned = " ".join(finding.title for finding in result.findings if finding.severity == "warn")
    assert all(target in warned for target in (".bashrc", ".npmrc", "company.invalid"))
