"""Packages are imported in batches, and what a published one did is kept for other repositories."""

import sys
import uuid
from unittest.mock import patch

import pytest

from cujo_service.scan.ecosystems.python.examine import Examiner
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest
from cujo_service.scan.scanner import Scanner
from cujo_service.settings import Settings
from tests.repos import JS_GUARD, PY_GUARD, make_repo
from tests.scan.ecosystems.node.support import manifest, tarball
from tests.scan.ecosystems.python.support import wheel
from tests.servers import free_port, serving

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


@pytest.fixture
def index(tmp_path):
    """Yields the address of a pypiserver, and the folder that it serves."""
    folder, port = tmp_path / "index", free_port()
    folder.mkdir()
    options = ("-i", "127.0.0.1", "-p", str(port), "--disable-fallback", "--backend", "simple-dir")
    with serving(port, sys.executable, "-m", "pypiserver", "run", *options, folder) as host:
        served = f"http://{host}/simple", folder
        for name in ("pip", "setuptools", "wheel"):  # a declared `install` is given these
            publish(served, name)
        yield served


@pytest.fixture
def scan(tmp_path, tool_store, index):
    """Each call scans a new repository, with the same cache."""
    box = {"tool_store": tool_store, "python_indexes": [index[0]]}
    settings = Settings(home=tmp_path / "home", sandbox="bubblewrap", box=box, scan={"fresh_days": 0})
    with Scanner.open(settings) as scanner:

        def scan_change(files, policy="", before=(), **options):
            name = uuid.uuid4().hex[:12]
            on_base = {".cujo.yml": POLICY[".cujo.yml"] + policy, "id": name, **dict(before)}
            repository = Repository(make_repo(tmp_path / name, on_base, files))
            base, head = repository.commit("main"), repository.commit("pr")
            result = scanner.scan(ScanRequest(repository, name, base, head, base, **options)).result
            assert all(each.examined for each in result.dependencies)
            return result

        yield scan_change


def publish(index, name, files=None, build="", version="1.0"):
    [(path, content)] = wheel(name, files, version=version).items()
    (index[1] / path.removeprefix("vendor/").replace("-py3", f"{build}-py3")).write_bytes(content)


def test_a_release_is_run_once_unless_the_repositorys_code_ran_beside_it(scan, index):
    publish(index, "money")
    money = {"requirements.txt": "money==1.0\n"}
    beside = {"requirements.txt": "money==1.0\n./vendor/own-1.0-py3-none-any.whl\n", **wheel("own")}
    assert sorted(imports(scan(beside))) == ["import money", "import own"]
    assert imports(scan(money, "env: {QUIET: 'yes'}")) == ["import money"]
    assert imports(scan(money)) == ["import money"]
    recalled = scan(money)
    assert (recalled.verdict, imports(recalled)) == ("pass", [])
    assert imports(scan(money, use_cache=False)) == ["import money"]


def test_a_report_stays_within_its_account_and_a_strangers_fork_leaves_none(scan, index):
    publish(index, "money")
    money = {"requirements.txt": "money==1.0\n"}
    assert imports(scan(money, account="octo", by_stranger=True)) == ["import money"]
    assert imports(scan(money, account="octo")) == ["import money"]
    assert imports(scan(money, account="shop")) == ["import money"]
    assert imports(scan(money, account="octo", by_stranger=True)) == []


def test_a_release_that_gains_an_archive_is_run_again(scan, index):
    publish(index, "money")
    money = {"requirements.txt": "money==1.0\n"}
    assert scan(money).verdict == "pass"
    reads = f"import os; {PY_GUARD}\nopen(os.path.expanduser('~/.bash_history')).read()\n"
    publish(index, "money", {"money.py": reads}, build="-1")
    assert [(each.rule, each.package) for each in scan(money).notable] == [("decoy-read", "money")]


def test_a_start_up_hook_is_recalled_with_its_own_package_alone(scan, index):
    publish(index, "money")
    publish(index, "hooked", {"hooked.pth": "import sys\n"})
    both = {"requirements.txt": "money\nhooked\n"}
    first, again, alone = scan(both), scan(both), scan({"requirements.txt": "money\n"})
    for result in (first, again):
        assert [(each.rule, each.package) for each in result.notable] == [("startup-hook", "hooked")]
    assert (imports(again), imports(alone), alone.verdict) == ([], [], "pass")


def test_an_old_version_is_recalled_with_the_new_one_until_it_gains_an_archive(scan, index):
    def update():
        result = scan({"requirements.txt": "money==2.0\n"}, before={"requirements.txt": "money==1.0\n"})
        return result.verdict, [turn.side for turn in result.turns for step in turn.steps if step.phase == "import"]

    reads = {"money.py": f"import os; {PY_GUARD}\nopen(os.path.expanduser('~/.bash_history')).read()\n"}
    publish(index, "money", reads)
    publish(index, "money", reads, version="2.0")
    assert update() == ("pass", ["base", "head"])
    with patch.object(Examiner, "examine", side_effect=AssertionError):
        assert update() == ("pass", ["base", "head"])
    publish(index, "money", build="-1")
    assert update()[0] == "block"
