"""Keeps docs/configuration.md in step with the models. Run with `python -m`, it prints the tables' rows."""

import json
import re
from pathlib import Path
from typing import get_args

from pydantic import SecretStr

from cujo_service.scan.model.policy import Policy
from cujo_service.scan.repository.policy import parse_policy
from cujo_service.settings import Settings, load_settings
from cujo_service.settings.keys import keys
from cujo_service.settings.section import Section

ROOT = Path(__file__).parents[2]


def page():
    return (ROOT / "docs/configuration.md").read_text()


def default(key):
    if key.holds(SecretStr):
        return "secret, required" if key.field.is_required() else "secret"
    if key.field.is_required():
        return "required"
    return "" if key.field.default_factory or key.field.default in (None, ()) else f"`{json.dumps(key.field.default)}`"


def rows(model=Settings, above=()):
    """A key in a list of tables has no variable of its own."""
    for key in keys(model, above):
        variable = "" if above else f"`{key.variable}`"
        yield f"| `{key.name}` | {variable} | {default(key)} | {key.field.description} |"
        for item in get_args(key.field.annotation):
            if isinstance(item, type) and issubclass(item, Section):
                yield from rows(item, (f"{key.name}[]",))


def section(title):
    return re.search(rf"^## {re.escape(title)}\n(.*?)(?=^## |\Z)", page(), re.MULTILINE | re.DOTALL)[1]


def test_every_setting_is_described_as_the_models_have_it():
    assert all(key.field.description for key in keys(Settings))
    assert [line for line in section("Settings").splitlines() if line.startswith("| `")] == list(rows())


def test_every_policy_key_is_described():
    assert re.findall(r"^\| `(\w+)`", section("`.cujo.yml`"), re.MULTILINE) == list(Policy.model_fields)


def test_the_examples_are_valid(tmp_path):
    (tmp_path / "config.toml").write_text(re.search(r"```toml\n(.*?)```", page(), re.DOTALL)[1])
    (tmp_path / "app.pem").write_text("a key")
    variables = {"HOOK_SECRET": "a secret", "PARCEL_CHANNEL": "https://discord.com/api/webhooks/1/a"}
    settings = load_settings({"CUJO_HOME": str(tmp_path), **variables})
    assert settings.github.private_key.get_secret_value() == "a key"
    policy = parse_policy(re.search(r"```yaml\n(.*?)```", page(), re.DOTALL)[1].encode(), settings.scan)
    assert policy.model_fields_set == set(Policy.model_fields)


def test_every_variable_that_a_page_or_a_message_names_exists():
    known = {"CUJO_CONFIG", *(key.variable + end for key in keys(Settings) for end in ("", "_FILE"))}
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("deploy/*.*"), *ROOT.glob("cujo_service/**/*.py")]
    named = {(name, file.name) for file in files for name in re.findall(r"\bCUJO_\w*[A-Z]\b", file.read_text())}
    assert {(name, file) for name, file in named if name not in known and not name.startswith("CUJO_TEST_")} == set()


if __name__ == "__main__":
    print(*rows(), sep="\n")
