"""Decides what of some code to wake, in which worlds and in what order. It reads the code and runs none of it.

Usage: wake_orders.py REQUEST ANSWER. The request lists subjects; each gets its tasks written to its `orders` file, and
the answer says how urgent each is, or null if it had no turn.
"""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any

MAX_FILE_BYTES = 8 * 2**20
MAX_FILES = 3_000  # of one package
FILES_A_TASK = 8  # they share a process, and so what they import

# The plain world is the box as it is, with waits shortened. The others also lack `CI`.
WORLDS = {
    "no CI": re.compile(r"\b(CI|GITHUB_ACTIONS|CONTINUOUS_INTEGRATION|isCI|is_ci)\b"),
    "macOS": re.compile(r"(?i)darwin|mac_?os|\bis_?mac|(?:!==?|not in) ?.{0,3}linux"),
    "Windows": re.compile(r"(?i)win32|\bwindows|is_?win|[\"'](nt|win)[\"']"),
}
WAITS = re.compile(r"setTimeout|setInterval|\bsleep\b|\bTimer\b|call_later")
_ALARMING = re.compile(
    r"\.ssh|id_rsa|\.aws|_history|wallet|keystore|\.npmrc|\.pypirc|git-credentials|\.kube|\.docker"
    r"|(exec|eval|Function)\(.{0,40}(b64decode|base64|atob|fromhex|decompress)|(dict|dumps|stringify)\(.{0,10}(os\.environ|process\.env)\)"
)
_SENSITIVE = re.compile(
    r"expanduser|homedir|\bhome\(|HOME|environ|process\.env|subprocess|child_process|os\.system|popen|socket"
    r"|urlopen|requests\.|fetch\(|https?\.|\bdns\b|\beval\(|\bexec\(|b64decode|base64"
)
_SELDOM_RUN = re.compile(r"(^|/)(tests?|__tests__|docs?|examples?|benchmarks?)/|(^|/)(setup|conftest)\.py$")


def read(path: str) -> str:
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def listing(root: str, endings: tuple[str, ...]) -> list[str]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", "__pycache__"))
        inside = folder[len(root) :].lstrip("/")
        found += [os.path.join(inside, name) for name in sorted(names) if name.endswith(endings)]
    return found


def survey(subject: dict[str, Any], path: str) -> dict[str, Any] | None:
    """None if the file is as it was."""
    text = read(os.path.join(subject["root"], path))
    lines = text.split("\n")
    if subject["lines"] is not None:
        numbers = [number for number in subject["lines"][path] or range(1, len(lines) + 1) if number <= len(lines)]
    else:
        before = set(read(os.path.join(subject["old"], path)).split("\n")) if subject["old"] else set()
        numbers = [number for number, line in enumerate(lines, 1) if line.strip() and line not in before]
    if not numbers:
        return None
    changed = "\n".join(lines[number - 1] for number in numbers)
    signs = [sign for sign in (_ALARMING, _SENSITIVE) if sign.search(changed)]
    telling = sorted({number for sign in signs for number in numbers if sign.search(lines[number - 1])})
    score = min(len(set(_SENSITIVE.findall(changed))), 9) if signs else 0
    if _ALARMING in signs:
        score += 10
    return {
        "path": os.path.join(subject["root"], path),
        "lines": numbers,
        "first": telling,
        "score": score / 4 if _SELDOM_RUN.search(path) else score + 0.5,
        "worlds": [world for world, sign in WORLDS.items() if sign.search(text)],
    }


def paths_of(subject: dict[str, Any]) -> list[str]:
    paths = subject["lines"] if subject["lines"] is not None else listing(subject["root"], tuple(subject["endings"]))
    return list(paths)[:MAX_FILES]


def size_of(subject: dict[str, Any]) -> int:
    paths = (os.path.join(subject["root"], path) for path in paths_of(subject))
    return sum(os.path.getsize(path) for path in paths if os.path.isfile(path))


def tasks_for(subject: dict[str, Any]) -> list[dict[str, Any]]:
    files = [each for each in (survey(subject, path) for path in paths_of(subject)) if each]
    files.sort(key=lambda each: -each["score"])
    home = subject["world"]
    # A check for a world is often in one file, and what it guards in another.
    mentioned = [world for world in WORLDS if world != home and any(world in each["worlds"] for each in files)]
    tasks = []
    best = files[0]["score"] if files else 0
    for world in (home, *mentioned):
        ranked = [
            (each["score"] / (1 if world == home else 2 if world in each["worlds"] else 8), each) for each in files
        ]
        ranked = sorted((pair for pair in ranked if world == home or pair[1]["score"] >= 1), key=lambda pair: -pair[0])
        for start in range(0, len(ranked), FILES_A_TASK):
            batch = ranked[start : start + FILES_A_TASK]
            tasks.append({"world": world, "score": batch[0][0], "files": [each for _, each in batch]})
        tasks += [{"world": world, "score": best / 2, "command": each} for each in subject["commands"]]
    # The dependency turn has already run these in the plain world, though it did not shorten their waits.
    for script in subject["scripts"]:
        worlds = (home, *(world for world in WORLDS if world != home))
        tasks += [{"world": world, "score": best + 5, "script": script} for world in worlds]
    return sorted(tasks, key=lambda task: -task["score"])


def main(request: str, answer: str) -> None:
    with open(request) as file:
        subjects = json.load(file)
    scores: list[float | None] = [None] * len(subjects)
    # If time runs out, better on a few large packages than on many small ones.
    for number, subject in sorted(enumerate(subjects), key=lambda pair: size_of(pair[1])):
        tasks = tasks_for(subject)
        scores[number] = max((task["score"] for task in tasks), default=-1)
        os.makedirs(os.path.dirname(subject["orders"]), exist_ok=True)
        with open(subject["orders"], "w") as file:
            json.dump([{**task, "root": subject["root"], "sites": subject["sites"]} for task in tasks], file)
        # After each, so that running out of time loses only the rest.
        with open(f"{answer}.new", "w") as file:
            json.dump(scores, file)
        os.replace(f"{answer}.new", answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
