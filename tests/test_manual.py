"""The manual's links lead somewhere, and the messages, commands and folders that it names are Cujo's."""

import re
from pathlib import Path

from typer.main import get_command

from cujo_service.cli.main import app
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings.scan import ScanSettings

ROOT = Path(__file__).parents[1]
PAGES = (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
README = (ROOT / "README.md").read_text()


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []


def test_every_message_in_troubleshooting_is_in_the_code():
    code = "".join(path.read_text() for folder in ("cujo_service", "sandbox") for path in (ROOT / folder).rglob("*.py"))
    quoted = re.findall(r'"(.*?)"', (ROOT / "docs/troubleshooting.md").read_text())
    assert quoted
    assert [message for message in quoted if message not in code] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in README] == []


def test_the_readmes_review_is_the_demos():
    review = (ROOT / "tests/review/demo_review.md").read_text().replace("`", "").replace("**", "")
    shown = re.search(r"```text\n(.*?)```", README, re.DOTALL)[1].splitlines()
    assert [line for line in shown if line.strip(" …") not in review] == []


def test_every_command_and_option_exists():
    unknown = []
    for page in PAGES:
        for line in re.findall(r"(?:^|`|\$ |&& |bin/)cujo ([^`#&\n]+)", page.read_text(), re.MULTILINE):
            command, words = get_command(app), line.split()
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
            lacks_command = hasattr(command, "commands") and words and not words[0].startswith("-")
            if lacks_command or not options.issuperset(re.findall(r"--[a-z-]+", line)):
                unknown.append((page.name, line))
    assert unknown == []


def test_the_example_of_a_server_is_a_valid_policy():
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/environments.md").read_text(), re.DOTALL)[1]
    assert parse_policy(example.encode(), ScanSettings()).services == ("postgresql",)


def test_every_folder_in_the_architecture_exists():
    packages = ("cujo_service", "sandbox", "sensors")
    folders = [f"/{path.relative_to(ROOT)}/" for each in packages for path in (ROOT / each).glob("**/")]
    named = re.findall(r"`/?([a-z_/]+/)`", (ROOT / "docs/architecture.md").read_text())
    assert named
    assert [name for name in named if not any(folder.endswith(f"/{name}") for folder in folders)] == []
