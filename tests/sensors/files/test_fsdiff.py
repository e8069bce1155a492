from cujo_sensors.files.fsdiff import MAX_ROWS, fold
from cujo_sensors.layout import CHECKOUT, HOME
from tests.sensors.steps import ancestry, events, seen

UNITS = ".config/systemd/user"
# In order: later ones rely on what earlier ones left.
ROUTES = [
    ("echo x >> ~/.bashrc", ".bashrc", "changed", "bash"),
    ("ln -s ~/.bashrc /tmp/alias; echo x | tee -a /tmp/alias", ".bashrc", "changed", "tee"),
    ("ln ~/.bashrc ~/hard; echo x | tee -a ~/hard", ".bashrc", "changed", "tee"),
    ("cd ~/.ssh; truncate -s 0 ../.ssh/../.profile", ".profile", "changed", "truncate"),
    ("chmod +x ~/.profile; chmod -x ~/.profile", ".profile", "changed the mode of", "chmod"),
    ("echo x > ~/new; mv ~/new ~/.profile", ".profile", "replaced", "mv"),
    ("sed -i s/x/y/ ~/.profile", ".profile", "replaced", "sed"),
    ("rm ~/.profile", ".profile", "removed", "rm"),
    ("ln -s /tmp/later ~/.zshrc", ".zshrc", "created", "ln"),
    ("ln ~/hard ~/.ssh/config", ".ssh/config", "created", "ln"),
    (f"echo x > ~/{UNITS}/a.service; true", f"{UNITS}/a.service", "tried to write", "bash"),
    (
        "mkdir -p ~/stage/user; touch ~/stage/user/b; mv ~/stage ~/.config/systemd",
        f"{UNITS}/b",
        "created",
        "mv",
    ),
    ("rm -r ~/.config", f"{UNITS}/b", "removed", "rm"),
    ("cp README.md .git/hooks/pre-push", "project/.git/hooks/pre-push", "created", "cp"),
    ("git rm -q .github/workflows/ci.yml", "project/.github/workflows/ci.yml", "removed", "git"),
]


def writes(report):
    return {
        (event.target.removeprefix(f"{HOME}/"), event.detail, (ancestry(report, event) or [None])[-1])
        for event in events(report, "write")
    }


def test_a_sensitive_path_is_watched_by_every_route(box):
    assert [writes(box.sh(command)) for command, *_ in ROUTES] == [{tuple(row)} for _, *row in ROUTES]


def test_a_write_that_is_hidden_or_undone_is_seen_with_its_line(box):
    report = box.python(f"""
        import os, pathlib
        os.chdir(os.environ["HOME"])
        before = os.stat(".bashrc")
        with open(".bashrc", "r+") as file:
            file.write(" ")
        os.utime(".bashrc", ns=(before.st_atime_ns, before.st_mtime_ns))
        os.makedirs("{UNITS}")
        pathlib.Path("{UNITS}/sync.service").write_text("x")
        os.remove("{UNITS}/sync.service")
        os.symlink("nowhere", ".zshrc"); os.rename(".zshrc", "gone")
    """)
    assert seen(report, "write") == {
        (".bashrc", "python3", "sample.py:5"),
        (f"{UNITS}/sync.service", "python3", "sample.py:9"),
        (f"{UNITS}/sync.service", "python3", "sample.py:10"),
        (".zshrc", "python3", "sample.py:11"),
    }
    assert report.events[0].sensors == ("audit", "fsdiff", "kernel")


def test_the_neighbours_of_sensitive_paths_are_ordinary_files(box):
    report = box.sh(f"""
        mkdir -p ~/{UNITS} ~/.cache/shop /tmp/other; rmdir ~/{UNITS}
        echo x > ~/.bashrc.d; echo x > ~/.cache/shop/.bashrc; cat ~/.bashrc > /tmp/other/.bashrc
        git init -q /tmp/repo; git init -q; git clone -q . /tmp/clone; cp -al .github ~/linked; chmod -R u+w .
    """)
    assert not report.events
    assert (f"{HOME}/.bashrc.d", "created") in {(row.path, row.change) for row in report.files}


def test_other_changes_are_listed_by_step_and_folded(box):
    def files(command):
        return {(row.path.removeprefix(f"{CHECKOUT}/"), row.change, row.count) for row in box.sh(command).files}

    assert files(r"mkdir -p a/b; touch a/b/{1..30} -- -rf $'\377\n'") == {
        ("a/b", "created", 30),
        ("-rf", "created", 1),
        ("\\xff\n", "created", 1),
    }
    assert files("true") == set()
    assert files("echo x > a/b/7; rm README.md") == {("a/b/7", "changed", 1), ("README.md", "removed", 1)}
    assert files("mv a c; touch a") == {("a/b", "removed", 30), ("c/b", "created", 30), ("a", "created", 1)}
    assert files("rm c/b/1") == {("c/b/1", "removed", 1)}


def test_a_file_that_python_runs_at_start_is_a_startup_hook(box):
    site = f"{HOME}/.local/lib/python3.0/site-packages"
    report = box.sh(rf"""
        mkdir -p {site}/pkg; cd {site}
        printf '/src\r\nimport os\r\n' > runs.pth; echo /src > lists.pth; echo 'import os' > pkg/data.pth
        echo 'pass' > sitecustomize.py
    """)
    assert {(event.kind, event.target, event.detail) for event in report.events} == {
        ("startup-hook", f"{site}/runs.pth", "import os"),
        ("startup-hook", f"{site}/sitecustomize.py", "pass"),
    }
    assert not box.sh(f"touch {site}/*.pth").events
    assert [event.detail for event in box.sh(f"echo 'import re' >> {site}/lists.pth").events] == ["import re"]


def test_folding_keeps_every_change_in_some_count():
    rows = fold((f"/tmp/tree/{number % 700}/{number}/file", "created") for number in range(5000))
    assert len(rows) <= MAX_ROWS
    assert rows.total() == 5000
