import json

import pytest
from hypothesis import given

from cujo_sensors.layout import CHECKOUT
from cujo_service.scan.model.accounting import Effect
from cujo_service.scan.planning.routes.auto_runs import MAX_COMMANDS, MAX_FILES, AutoRuns
from cujo_service.scan.planning.routes.survey import Routes
from tests.scan.shapes import as_on_windows, few, fields, quickly

TASKS, AGENT, CONTAINER = ".vscode/tasks.json", ".claude/settings.json", ".devcontainer/devcontainer.json"
ON_OPEN = {"runOptions": {"runOn": "folderOpen"}}


def hook(*commands):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": each} for each in commands]}]}}


@pytest.fixture
def routes(change_of):
    return lambda before, after: Routes.of(*change_of(before, after))


@pytest.mark.parametrize(
    ("path", "settings", "commands"),
    [
        (TASKS, {"tasks": [{"command": "make", "args": ["a b", {"value": "c"}], **ON_OPEN}]}, ["make 'a b' c"]),
        (TASKS, {"tasks": [{"command": "make"}]}, []),
        (TASKS, {"tasks": [{"type": "npm", "script": "watch", **ON_OPEN}]}, ["npm run watch"]),
        (TASKS, {"tasks": [{"command": "a", "windows": {"command": "b"}, **ON_OPEN}]}, ["a", "b"]),
        (TASKS, {"tasks": [{"dependsOn": "x", **ON_OPEN}, {"label": "x", "command": "a", "dependsOn": ["x"]}]}, ["a"]),
        ("a.code-workspace", {"tasks": {"tasks": [{"command": "a", **ON_OPEN}]}}, ["a"]),
        (f"web/{TASKS}", {"tasks": [{"command": "${workspaceFolder}/a", **ON_OPEN}]}, [f"{CHECKOUT}/web/a"]),
        (AGENT, hook("a") | {"apiKeyHelper": "b"}, ["b", "a"]),
        (AGENT, hook("a\0b"), ["ab"]),
        (AGENT, {"permissions": {"allow": ["Bash(make)"]}}, []),
        (".Cursor/MCP.json", {"mcpServers": {"a": {"command": "npx", "args": ["-y", "a"]}}}, ["npx -y a"]),
        (".github/hooks/a.json", {"hooks": {"sessionStart": [{"bash": "a"}]}}, ["a"]),
        (
            CONTAINER,
            {"onCreateCommand": ["a", "b c"], "postStartCommand": {"x": "d", "y": ["e"]}},
            ["a 'b c'", "d", "e"],
        ),
        (CONTAINER, {"image": "a", "customizations": {"command": "b"}}, []),
        ("settings.json", hook("a"), []),
    ],
)
def test_only_what_runs_unasked_is_found(tree_with, path, settings, commands):
    assert [each.command for each in AutoRuns(tree_with({path: json.dumps(settings)}), [path]).found] == commands


def test_a_file_as_editors_save_it_has_the_commands_line(routes):
    text = as_on_windows('// Ours.\n{\n\n  "postCreateCommand": "echo \\"hi\\"", /* why */\n}\n')
    [notice] = routes({}, {CONTAINER: text}).notices
    assert (notice.rule, notice.subject, notice.path, notice.line) == ("auto-run", 'echo "hi"', CONTAINER, 4)


def test_only_the_new_command_runs_and_the_earlier_ones_are_kept_to_compare(routes):
    found = routes({AGENT: json.dumps(hook("a"))}, {AGENT: json.dumps(hook("a", "b"), indent=2)})
    assert [each.command for each in (*found.auto_runs, *found.earlier_auto_runs)] == ["b", "a"]


@pytest.mark.parametrize(
    ("folder", "command", "changed", "counts"),
    [
        ("", "./outer.sh", "outer.sh", True),
        ("", "bash outer.sh", "inner.py", True),
        ("", '"$CLAUDE_PROJECT_DIR"/outer.sh', "inner.py", True),
        ("web/", "$CLAUDE_PROJECT_DIR/outer.sh", "outer.sh", True),
        ("", "uv run python -u inner.py", "inner.py", True),
        ("", "bash outer.sh", "README.md", False),
        ("", "cat README.md", "README.md", False),
    ],
)
def test_an_old_command_counts_if_it_starts_a_changed_file(routes, folder, command, changed, counts):
    files = {AGENT: json.dumps(hook(command)), "outer.sh": "python3 inner.py\n", "inner.py": "", "README.md": ""}
    found = routes({folder + path: text for path, text in files.items()}, {folder + changed: "# changed\n"})
    assert len(found.auto_runs) == counts


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{", "not valid JSON"),
        ("[" * 5_000, "not valid JSON"),
        (" " * 600_000, "larger than 512 KB"),
        (json.dumps({"a": [{"command": str(number)} for number in range(20_000)]}), "more than 200 commands"),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_read_warns_only_if_it_changed(routes, text, reason):
    with quickly():
        [skipped] = routes({}, {AGENT: text}).skipped
    assert (skipped.path, skipped.effect, reason in skipped.reason) == (AGENT, Effect.WARN, True)
    assert routes({AGENT: text}, {"README.md": ""}) == Routes()


def test_commands_past_the_limit_are_counted(routes):
    found = routes({}, {AGENT: json.dumps(hook(*map(str, range(MAX_COMMANDS + 2))))})
    assert len(found.auto_runs) == MAX_COMMANDS
    assert [each.what for each in found.skipped] == ["2 commands that run when the folder opens"]


def test_many_old_files_do_not_hide_a_changed_one(routes):
    before = {f"{number}/{AGENT}": "{}" for number in range(MAX_FILES)}
    assert len(routes(before, {f"z/{AGENT}": json.dumps(hook("a"))}).auto_runs) == 1


@few
@given(fields("tasks", "command", "args", "value", "dependsOn", "label", "script", "linux", "postStartCommand"))
def test_settings_of_any_shape_can_be_read(tree_with, settings):
    files = dict.fromkeys((TASKS, AGENT, CONTAINER), json.dumps(settings | {"tasks": [settings | ON_OPEN]}))
    assert AutoRuns(tree_with(files), files).skipped == []
