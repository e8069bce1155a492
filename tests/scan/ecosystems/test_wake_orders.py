"""What is chosen for waking in a package, by reading it."""

import random
from dataclasses import asdict

import pytest

from cujo_service.scan.ecosystems.boxed import wake_orders
from cujo_service.scan.ecosystems.boxed.wake_reach import SourceText, lines_in_reach
from cujo_service.scan.ecosystems.boxed.wake_worlds import WINDOWS, WORLDS
from cujo_service.scan.ecosystems.waking import WakeTarget

FILLER = "".join(f"def plain{number}():\n    return {number}\n" for number in range(wake_orders.LARGE_LINES))


def woken_lines(folder, files, world, old=""):
    """Return by file name the text of the lines that a package has woken in a world."""
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    subject = asdict(WakeTarget(str(folder), "sample", (".py", ".js"), old)) | {"worlds": WORLDS, "files_a_task": 8}
    chosen = [file for task in wake_orders.tasks_for(subject) if task["world"] == world for file in task["files"]]
    names = {str(folder / name): name for name in files}
    return {
        names[file["path"]]: [files[names[file["path"]]].split("\n")[line - 1] for line in file["lines"]]
        for file in chosen
    }


@pytest.mark.parametrize(
    ("gate", "condition"),
    [
        ('FLAG = sys.platform == "win32"', "FLAG"),
        ('FLAG: bool = sys.platform == "win32"\nOTHER = not FLAG', "OTHER"),
        ('if sys.platform == "win32":\n    FLAG = 1\nelse:\n    OTHER = 1', "OTHER"),
        ('def fits():\n    return sys.platform == "win32"', "fits()"),
        ('def __init__(self):\n    self.fits = sys.platform == "win32"', "one.fits"),
        ('const fits = () => process.platform === "win32";', "fits()"),
        ('function fits() {\n  return process.platform === "win32";\n}', "fits()"),
    ],
)
def test_in_a_large_package_a_world_wakes_what_depends_on_it_in_any_file(tmp_path, gate, condition):
    files = {"gate.py": gate, "far.py": f"{FILLER}def guarded():\n    if {condition}: act()\n", "idle.py": FILLER}
    woken = woken_lines(tmp_path, files, WINDOWS)
    assert (woken.keys(), woken["far.py"]) == ({"gate.py", "far.py"}, [f"    if {condition}: act()"])


@pytest.mark.parametrize("gate", ["# engine = the one for Windows", 'start(\n    engine="win32",\n)'])
def test_a_comment_or_an_argument_decides_no_name(tmp_path, gate):
    assert woken_lines(tmp_path, {"gate.py": gate, "far.py": f"{FILLER}engine()"}, WINDOWS).keys() == {"gate.py"}


def test_alarming_lines_and_obscured_files_are_woken_in_each_world_of_a_large_package(tmp_path):
    files = {"gate.py": '"win32"', "keys.py": f"{FILLER}read('.ssh')", "hidden.js": "var _0x1a2b;\nact()"}
    woken = woken_lines(tmp_path, files, WINDOWS)
    assert (woken["keys.py"], woken["hidden.js"]) == (["read('.ssh')"], ["var _0x1a2b;", "act()"])


def test_a_small_package_has_its_suspect_files_woken_whole_in_each_world(tmp_path):
    woken = woken_lines(tmp_path, {"gate.py": '"win32"', "far.py": "import socket\nact()"}, WINDOWS)
    assert woken["far.py"] == ["import socket", "act()"]


def test_a_packages_own_test_cases_are_left_out_unless_they_look_alarming(tmp_path):
    files = {"tests/test_a.py": "socket()", "tests/test_b.py": "read('.ssh')", "tests/client.py": "1", "test_c.py": "1"}
    assert woken_lines(tmp_path, files, "").keys() == {"tests/test_b.py", "tests/client.py", "test_c.py"}


def test_a_test_case_that_an_update_changes_is_woken(tmp_path, tmp_path_factory):
    old = str(tmp_path_factory.mktemp("old"))
    assert woken_lines(tmp_path, {"tests/test_a.py": "act()"}, "", old) == {"tests/test_a.py": ["act()"]}


def test_any_text_gives_lines_of_that_text_with_each_mention_among_them():
    dice = random.Random(1)
    pieces = ["if ", "else", "def ", "return ", " = ", "=>", "\n", "\n  ", "\r\n", "flag", "(", ")", ":", "win32", "é"]
    for _ in range(300):
        text = "".join(dice.choices(pieces, k=40))
        lines = dict(enumerate(text.split("\n"), 1))
        reached = lines_in_reach(WORLDS[WINDOWS], {"a": SourceText(text)}, {"a"})["a"]
        assert {number for number, line in lines.items() if "win32" in line} <= reached <= lines.keys()
