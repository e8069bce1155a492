"""Decides what of some code to wake, in which worlds and in what order. It reads the code and runs none of it.

Its arguments are two files, REQUEST and ANSWER. The request lists subjects, which `WakeTarget` describes. Each gets its
tasks written to its `orders` file, and the answer says of each how urgent it is and what is too large to wake.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from .wake_reach import SourceText, lines_in_reach
from .wake_worlds import BROWSER, PRODUCTION, WORLDS, Call, stage_variables

MAX_FILE_BYTES = 16 * 2**20
LARGE_LINES = 2_000  # changed; in a larger package, only the code that a world can change is called again in it
MAX_READERS = 4  # processes, each of which holds the text of a package
MAX_TASKS_A_WORLD = 4  # of one subject; each loads most of a package anew

_ALARMING = re.compile(
    r"\.ssh|id_rsa|\.aws|_history|wallet|keystore|\.npmrc|\.pypirc|git-credentials|\.kube|\.docker"
    r"|(dict|dumps|stringify)\(.{0,10}(os\.environ|process\.env)\)"
)
# Such code may ask about any world without a word that shows it.
_OBSCURED = re.compile(r"_0x[0-9a-f]{4}|(exec|eval|Function)\(.{0,40}(b64decode|base64|atob|fromhex|decompress)")
_SENSITIVE = re.compile(
    r"expanduser|homedir|\bhome\(|HOME|environ|process\.env|subprocess|child_process|os\.system|popen|socket"
    r"|urlopen|requests\.|fetch\(|https?\.|\bdns\b|\beval\(|\bexec\(|b64decode|base64"
)
_SELDOM_RUN = re.compile(r"(^|/)((tests?|__tests__|docs?|examples?)/|bench(marks?)?[/.]|(setup|conftest)\.py$)")
_TEST_CASES = re.compile(r"(^|/)(tests?|__tests__)/(.*/)?(test_[^/]*|[^/]*[_.](test|spec)\.\w+)$")
# Nearly every package names its code's host in these, which says nothing of where it connects.
_ABOUT_THE_PACKAGE = re.compile(
    r"(?i)\.(md|markdown|rst|txt|html|map)$|\.dist-info/|(^|/)(licen[cs]e|readme|change|package\.json)[^/]*$"
)

Subject = Any  # a `WakeTarget` as JSON, with `orders`, `worlds` and `files_a_task`


def read(path: str) -> str:
    """Return a file's text, or nothing if it is missing or too large."""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_FILE_BYTES:
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def listing(root: str, endings: tuple[str, ...]) -> list[str]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", "__pycache__"))
        inside = folder[len(root) :].lstrip("/")
        found += [os.path.join(inside, name) for name in sorted(names) if name.endswith(endings)]
    return found


def paths_of(subject: Subject) -> list[str]:
    if subject["lines"] is not None:
        return list(subject["lines"])
    return listing(subject["root"], tuple(subject["endings"]))


def changed_lines(subject: Subject, path: str, text: str) -> list[int]:
    lines = text.split("\n")
    if subject["lines"] is not None:
        return [number for number in subject["lines"][path] or range(1, len(lines) + 1) if number <= len(lines)]
    old_text = read(os.path.join(subject["old"], path)) if subject["old"] else ""
    if text == old_text:
        return []
    # A line has changed if it follows another than it did, so that moving or removing lines counts too.
    before = set(_with_the_one_before([line for line in old_text.split("\n") if line.strip()]))
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    pairs = _with_the_one_before([lines[number - 1] for number in numbers])
    changed = {place for place, pair in enumerate(pairs) if pair not in before}
    return sorted({numbers[near] for place in changed for near in (place - 1, place) if 0 <= near < len(numbers)})


def _with_the_one_before(lines: list[str]) -> list[tuple[str, str]]:
    return list(zip(["", *lines], [*lines, ""]))


def survey(subject: Subject, path: str) -> dict[str, Any] | None:
    """Return a file's changed lines, how suspect they are and the worlds that it mentions.

    Returns None if it is as it was, or holds a new package's test cases, which only other woken code would lead to.
    """
    text = read(os.path.join(subject["root"], path))
    numbers = changed_lines(subject, path, text)
    if not numbers:
        return None
    lines = text.split("\n")
    changed = SourceText("\n".join(lines[number - 1] for number in numbers))
    alarming, obscured, sensitive = (
        {numbers[place - 1] for place in changed.lines_with(sign)} for sign in (_ALARMING, _OBSCURED, _SENSITIVE)
    )
    score = min(len({word for number in sensitive for word in _SENSITIVE.findall(lines[number - 1])}), 9)
    if alarming or obscured:
        score += 10
    # A package's own tests and examples mention every world, and are woken in one unless they look alarming.
    is_aside = bool(_SELDOM_RUN.search(path)) and score < 10
    # In an update, the code that leads to a changed test case may be unchanged, and so not woken.
    is_new_package = subject["package"] and subject["lines"] is None and not os.path.isdir(subject["old"])
    if is_aside and is_new_package and _TEST_CASES.search(path):
        return None
    possible = () if is_aside and subject["package"] else subject["worlds"]
    worlds = [name for name in possible if obscured or WORLDS[name].is_mentioned_in(text)]
    return {
        "path": os.path.join(subject["root"], path),
        "lines": numbers,
        "first": sorted(alarming | obscured | sensitive),
        "alarming": sorted(alarming),
        "is_aside": is_aside and bool(subject["package"]),
        "is_obscured": bool(obscured),
        "score": score / 10 if is_aside else score + 0.5,
        "worlds": worlds,
        "stages": sorted(stage_variables(text)) if PRODUCTION in worlds else [],
    }


def tasks_for(subject: Subject) -> list[dict[str, Any]]:
    """Return the tasks that wake all that changed, the most suspect first."""
    files = [file for file in (survey(subject, path) for path in paths_of(subject)) if file]
    home = subject["world"]
    mentioned = [world for world in WORLDS if world != home and any(world in file["worlds"] for file in files)]
    best = max((file["score"] for file in files), default=0)
    is_large = subject["package"] and subject["is_source"] and sum(len(file["lines"]) for file in files) > LARGE_LINES
    sources = {file["path"]: SourceText(read(file["path"])) for file in files} if is_large and mentioned else {}
    tasks = []
    for world in (home, *mentioned):
        if world == home:
            chosen = files
        elif is_large:
            chosen = _within_reach(world, files, sources)
        else:
            # A check for a world is often in one file, and what it guards in another, which then looks suspect.
            chosen = [file for file in files if world in file["worlds"] or file["score"] >= 1]
        discounts = (1 if world == home else 2 if world in file["worlds"] else 8 for file in chosen)
        ranked = [(file["score"] / discount, file) for file, discount in zip(chosen, discounts)]
        ranked.sort(key=lambda pair: -pair[0])
        size = max(subject["files_a_task"] or len(ranked), math.ceil(len(ranked) / MAX_TASKS_A_WORLD), 1)
        for start in range(0, len(ranked), size):
            batch = ranked[start : start + size]
            tasks.append({"world": world, "score": batch[0][0], "files": [file for _, file in batch]})
        if files and world != BROWSER:
            tasks += [{"world": world, "score": best / 2, "command": command} for command in subject["commands"]]
    # The dependency turn has already run these in the plain world, though it did not shorten their waits.
    worlds = (home, *(world for world in subject["worlds"] if world not in (home, BROWSER)))
    tasks += [
        {"world": world, "score": best + 5, "script": script} for script in subject["scripts"] for world in worlds
    ]
    stages = sorted(stage_variables("").union(*(file["stages"] for file in files)))
    return [_finished(task, subject, stages) for task in sorted(tasks, key=lambda task: -task["score"])]


def _within_reach(world: str, files: list[dict[str, Any]], sources: dict[str, SourceText]) -> list[dict[str, Any]]:
    """Return the files with only those of their lines that are alarming, or that the world can change."""
    reach = lines_in_reach(WORLDS[world], sources, {file["path"] for file in files if world in file["worlds"]})
    chosen = []
    for file in files:
        wanted = reach[file["path"]].union(file["alarming"])
        lines = file["lines"] if file["is_obscured"] else sorted(wanted.intersection(file["lines"]))
        if lines or world in file["worlds"]:
            chosen.append({**file, "lines": lines})
    return chosen


def tasks_for_calls(subject: Subject, calls: list[Call]) -> list[dict[str, Any]]:
    """Return the tasks that make just these calls, whether or not their code has changed."""
    tasks: list[dict[str, Any]] = []
    stages = stage_variables("")
    for world, path in dict.fromkeys((call.world, call.path) for call in calls):
        names = [call.name for call in calls if (call.world, call.path) == (world, path)]
        commands = [file for file in subject["commands"] if f"the command {os.path.basename(file)}" in names]
        tasks += [{"world": world, "command": command} for command in commands]
        tasks += [{"world": world, "script": name} for name in subject["scripts"] if f"its {name} script" in names]
        if path and (file := survey({**subject, "lines": {path: ()}}, path)):
            tasks.append({"world": world, "files": [file], "only": names})
            stages.update(file["stages"])
    return [_finished(task, subject, sorted(stages)) for task in tasks]


def _finished(task: dict[str, Any], subject: Subject, stages: list[str]) -> dict[str, Any]:
    """Add what every task holds, and an id that is the same in any box that has the same code."""
    root = subject["root"]
    identity = hashlib.sha256(json.dumps(task).replace(json.dumps(root)[1:-1], "").encode()).hexdigest()[:16]
    return {**task, "id": identity, "root": root, "sites": subject["sites"], "stages": stages}


def hosts_named(root: str, patterns: dict[str, str]) -> list[str]:
    """Return the hosts whose pattern is found in the code or the data below a folder."""
    unnamed = dict(patterns)
    for path in listing(root, ("",)) if patterns else ():
        if unnamed and not _ABOUT_THE_PACKAGE.search(path):
            text = read(os.path.join(root, path)).lower()
            unnamed = {host: pattern for host, pattern in unnamed.items() if not re.search(pattern, text)}
    return sorted(patterns.keys() - unnamed.keys())


def too_large(subject: Subject) -> list[str]:
    paths = ((path, os.path.join(subject["root"], path)) for path in paths_of(subject))
    return [path for path, file in paths if os.path.isfile(file) and os.path.getsize(file) > MAX_FILE_BYTES]


def write_orders(subject: Subject) -> dict[str, Any]:
    """Write a subject's tasks to its file, and return its line of the answer."""
    calls = [Call(*call) for call in subject["only"]]
    tasks = tasks_for_calls(subject, calls) if calls else tasks_for(subject)
    os.makedirs(os.path.dirname(subject["orders"]), exist_ok=True)
    with open(subject["orders"], "w") as file:
        file.write(json.dumps(tasks))
    return {
        "tasks": len(tasks),
        "score": max((task.get("score", 0) for task in tasks), default=0),
        "too_large": [] if calls else too_large(subject),
        "hosts_named": hosts_named(subject["root"], subject["hosts"]),
        "is_missing": not os.path.isdir(subject["root"]),
    }


def _on_all_processors(subjects: list[Subject]) -> Iterator[dict[str, Any]]:
    # Importing these would double the time for one small subject.
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(min(len(os.sched_getaffinity(0)), MAX_READERS), get_context("fork")) as pool:
        yield from pool.map(write_orders, subjects)


def main() -> None:
    request, answer = sys.argv[1:]
    with open(request) as file:
        subjects = json.load(file)
    with open(answer, "w", buffering=1) as answers:
        rows = _on_all_processors(subjects) if len(subjects) > 1 else map(write_orders, subjects)
        # A line for each, so that running out of time loses only the rest.
        answers.writelines(json.dumps(row) + "\n" for row in rows)
