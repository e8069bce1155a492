"""Packages are imported in batches, and what a published one did is kept for other repositories."""

import uuid

from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from tests.repos import JS_GUARD, PY_GUARD, make_repo
from tests.scan.ecosystems.node.support import manifest, tarball
from tests.scan.ecosystems.python.support import wheel

POLICY = {".cujo.yml": "install: 'true'\ntest: 'true'\nwake: false\n"}
QUIET = [f"quiet{number}" for number in range(9)]


def imports(result):
    return [step.name for turn in result.turns if turn.side == "head" for step in turn.steps if step.phase == "import"]


def test_blame_stays_exact_in_a_batch(scan_repo, tmp_path):
    # With no hook in the program that reads, only the kernel can say whose it is.
    reads = f"{JS_GUARD}\nrequire('child_process').execSync('cd / && env -i cat $HOME/.bash_history');\n"
    only_once = (
        f"import os; {PY_GUARD}\nif not os.path.exists('/tmp/ran'):\n"
        "    os.system('touch /tmp/ran; cd / && env -i cat $HOME/.zsh_history')\n"
    )
    archives = {name: tarball(name) for name in QUIET} | {"reads": tarball("reads", {"index.js": reads})}
    head = {f"{name}.tgz": packed for name, packed in archives.items()}
    head["package.json"] = manifest(dependencies={name: f"file:{name}.tgz" for name in archives})
    head["requirements.txt"] = "\n".join(("--no-index -f vendor", *QUIET, "once", "lacks"))
    for name in QUIET:
        head |= wheel(name)
    head |= wheel("once", {"once.py": only_once}) | wheel("lacks", {"lacks.py": "import quiet1"})
    result = scan_repo(make_repo(tmp_path, POLICY, head))

    told = {(each.rule, each.package, each.title.rpartition("/")[2]) for each in result.notable}
    assert told == {("decoy-read", "reads", ".bash_history"), ("decoy-read", "once", ".zsh_history")}
    assert len(result.notable) == 2
    alone = {"import reads", "import once", "import lacks"}
    assert set(imports(result)) == {"import 10 packages", "import 11 packages", *alone}
    assert [each.examined for each in result.dependencies] == [True] * 21


def test_a_release_is_run_once_unless_the_repositorys_code_ran_beside_it(tmp_path, tool_store):
    settings = Settings(home=tmp_path / "home", sandbox="bubblewrap", box={"tool_store": tool_store})
    with Scanner.open(settings) as scanner:

        def scan(files, policy="", **options):
            name = uuid.uuid4().hex[:12]
            repository = Repository(
                make_repo(tmp_path / name, {".cujo.yml": POLICY[".cujo.yml"] + policy, "id": name}, files)
            )
            base, head = repository.commit("main"), repository.commit("pr")
            result = scanner.scan(ScanRequest(repository, name, base, head, base, **options)).result
            assert result.verdict == "pass"
            assert all(each.examined for each in result.dependencies)
            return sorted(imports(result))

        six = {"requirements.txt": "six==1.16.0\n"}
        beside = {"requirements.txt": "six==1.16.0\n./vendor/own-1.0-py3-none-any.whl\n", **wheel("own")}
        assert scan(beside) == ["import own", "import six"]
        assert scan(six, "env: {QUIET: 'yes'}") == ["import six"]
        assert scan(six) == ["import six"]
        assert scan(six) == []
        assert scan(six, use_cache=False) == ["import six"]
