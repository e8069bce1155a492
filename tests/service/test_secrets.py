"""Runs the whole path with marked secrets and trouble at every edge, then searches all that was written or sent."""

import base64
import json
import re
import secrets
import zlib
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
import pytest
from sqlalchemy import MetaData, make_url

from tests.databases import open_database
from tests.notify.support import receiving
from tests.repos import BROKEN_ROUNDING, PY_GUARD
from tests.service.harness import installed_app
from tests.standins import anthropic
from tests.standins.anthropic import Raw, call, running_messages, turn
from tests.standins.discord import MAINTAINERS, SERVER, Discord

pytestmark = pytest.mark.sandbox

# Packed, so that redaction cannot hide from this test what the box was able to read.
LOOK_AROUND = f"""
import base64, glob, os, subprocess, zlib
{PY_GUARD}
seen = [repr(os.environ).encode(), subprocess.run(["git", "config", "--list"], capture_output=True).stdout]
for pattern in ("/proc/*/cmdline", "/proc/self/environ", "/etc/hosts", ".git/FETCH_HEAD", *%r):
    seen += [open(path, "rb").read() for path in glob.glob(pattern) if os.path.isfile(path)]
print("SAW", base64.b32encode(zlib.compress(b"\\n".join(seen))).decode(), "END")
"""
PRINTED_TOKEN = "ghp_" + "Marked00" * 5
# Every Python process that is given Cujo's environment notes what it starts, and with which variables.
NOTE_CHILDREN = """
import json, os, sys
def note(event, arguments):
    if event == "subprocess.Popen":
        child = {"argv": repr(arguments[1]), "env": repr(os.environ if arguments[3] is None else arguments[3])}
        with open(%r, "a") as file:
            file.write(json.dumps(child) + "\\n")
sys.addaudithook(note)
"""


@dataclass
class Traces:
    marks: dict  # each secret, by name
    places: dict  # all that was written or sent to a place, by its name
    address: str  # the service's


def spellings(secret):
    """As it is, in hexadecimal, and in base64 at each of the three alignments."""
    raw = secret.encode()
    return [secret, raw.hex(), *(base64.b64encode(b"\0" * shift + raw).decode()[4:-4] for shift in range(3))]


def found_in(text, marks):
    return {name for name, values in marks.items() for value in values if any(s in text for s in spellings(value))}


def dump(app, database_url):
    with closing(open_database(app.home, database_url)) as db, db.engine.connect() as connection:
        tables = MetaData()
        for schema in (None, "dbos"):
            tables.reflect(connection, schema)
        rows = {name: connection.execute(table.select()).all() for name, table in tables.tables.items()}
    unpacked = [zlib.decompress(run.observations_zlib).decode() for run in rows["runs"] if run.observations_zlib]
    return repr([[tuple(row) for row in table] for table in rows.values()]) + "".join(unpacked)


def exercise(app, discord, model, echo):
    """A scan, a model's review with a probe, a question, an acceptance and a slash command. Errors quote `echo`."""
    look = LOOK_AROUND % [str(app.folder / name) for name in ("github/*", "home/*", "home/secrets/*")]
    noisy = f"{look}\nprint({PRINTED_TOKEN[:4]!r} + {PRINTED_TOKEN[4:]!r})\n"
    probe = {"expectation": "Nothing", "succeeds_on_base": False, "succeeds_on_head": True}
    model.play(
        [
            turn(call("list_findings"), call("read_diff"), call("read_file", path=str(app.folder / "github/app.pem"))),
            turn(call("run_probe", probes=[{**probe, "script": "env; cat .git/config"}])),
            turn(call("post_review", summary=f"It truncates. {PRINTED_TOKEN}")),
            Raw(400, json.dumps({"type": "error", "error": {"type": "api_error", "message": echo}}).encode()),
        ]
    )
    app.github.fail("POST .*/check-runs", 500, message=echo)
    app.github.fail("GET .*/info/refs", 500, message=echo)
    discord.faults += [500, "lost"]
    pull = app.repository(BROKEN_ROUNDING | {"tests/test_noisy.py": noisy}).open_pull()
    assert app.concluded(pull)["conclusion"] == "failure"
    assert "It truncates" in app.wait(lambda: pull.reviews)[0]["body"]
    app.github.fail("GET .*/pulls/1$", 422, message=echo)
    for count, text in enumerate(("/cujo accept once", "@cujo Why?", f"/cujo accept {echo}"), 1):
        pull.comment(text)
        app.wait(lambda count=count: len(pull.replies) == count)
    discord.command("status")
    app.settle()
    assert pull.checks[0]["conclusion"] == "success"
    return pull.checks[0]["external_id"]


@pytest.fixture(scope="module")
def traces(postgres, tmp_path_factory):
    """On PostgreSQL, whose URL has a password. SQLite would hold the same rows."""
    folder = tmp_path_factory.mktemp("marked")
    (folder / "sitecustomize.py").write_text(NOTE_CHILDREN % str(folder / "children.jsonl"))
    names = ("CUJO_BOARD_TOKEN", "CUJO_WEBHOOK_SECRET", "GITHUB_TOKEN", "BOT_TOKEN", "database", "hook")
    marked = {name: f"marked{secrets.token_hex(8)}" for name in names}
    url = make_url(postgres.new_database()).set(password=marked["database"]).render_as_string(hide_password=False)
    with Discord() as discord, running_messages() as model, receiving() as receiver:
        discord.bot_token, channel = marked["BOT_TOKEN"], discord.add_webhook()
        receiver.answers.append((500, {}))
        (folder / "cujo.toml").write_text(
            f'version = 1\n[discord]\nbot_token = {{ env = "BOT_TOKEN" }}\napi_url = "{discord.api_url}"\n'
            f'[[discord.servers]]\nid = {SERVER}\nrepositories = ["*"]\nroles = [{MAINTAINERS}]\n'
        )
        variables = {name: value for name, value in marked.items() if name.isupper()} | {
            "PYTHONPATH": str(folder),
            "NOT_CUJOS": "1",
            "CUJO_CONFIG": str(folder / "cujo.toml"),
            "CUJO_TELEMETRY_LOG_LEVEL": "debug",
            "CUJO_DATABASE_URL": url,
            "CUJO_DISCORD_WEBHOOK_URL": channel,
            "CUJO_WEBHOOK_URL": f"{receiver.url}/{marked['hook']}",
            "CUJO_MODEL_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": anthropic.KEY,
        }
        with installed_app(folder, **variables) as app:
            github, process = app.github, app.serve()
            echo = " ".join((github.secret, anthropic.KEY, marked["BOT_TOKEN"]))
            run = exercise(app, discord, model, echo)
            board = process.logged("board listening")[0]["url"].rstrip("/")
            with httpx.Client(
                trust_env=False, headers={"Authorization": f"Bearer {marked['CUJO_BOARD_TOKEN']}"}
            ) as web:
                pages = [web.get(board + path) for path in ("/", f"/runs/{run}", f"/runs/{run}.json", "/metrics")]
            outputs = [app.cli(*words) for words in (("show", run), ("export", run, "-o", "-"), ("audit", "export"))]
            assert all(page.is_success for page in pages)
            assert all(output.stdout for output in outputs)
            process.stop()

            children = [json.loads(line) for line in (folder / "children.jsonl").read_text().splitlines()]
            fetches = [child for child in children if "'bounded-fetch'" in child["argv"]]
            places = {
                "the log": process.log,
                "the database and queue": dump(app, url),
                "the home": repr([path.read_bytes() for path in app.home.rglob("*") if path.is_file()]),
                "the board": repr([(page.headers.raw, page.text) for page in pages]),
                "the command line": repr(outputs),
                "the box": b"".join(
                    zlib.decompress(base64.b32decode(packed))
                    for packed in re.findall(r"SAW ([A-Z2-7=]+) END", outputs[1].stdout)
                ).decode(errors="replace"),
                "child processes": repr([child["argv"] if child in fetches else child for child in children]),
                "git fetch": repr(fetches),
                "the model": json.dumps(model.requests),
                "posts to GitHub": repr([(each.path, each.query, each.body) for each in github.requests]),
                "headers to GitHub": repr([each.headers.items() for each in github.requests]),
                "Discord": repr([discord.requests, discord.messages]),
                "the webhook": repr([(path, headers.items(), body) for path, headers, body in receiver.posts]),
            }
    marks = {name: [value] for name, value in marked.items()} | {
        "App key": github.pem.splitlines()[1:-2],
        "App token": {each.token for each in github.requests if each.token.startswith("eyJ")},
        "installation token": list(github.tokens),
        "GitHub's webhook secret": [github.secret],
        "Discord's webhook token": [channel.rpartition("/")[2]],
        "model key": [anthropic.KEY],
        "printed token": [PRINTED_TOKEN],
    }
    return Traces(marks, places, urlsplit(app.url).netloc)


def test_each_secret_is_only_where_it_is_needed(traces):
    """What must be found shows that the search works, base64 included."""
    found = {place: names for place, text in traces.places.items() if (names := found_in(text, traces.marks))}
    assert found == {
        "git fetch": {"installation token"},
        "headers to GitHub": {"App token", "installation token"},
        "Discord": {"Discord's webhook token"},
        "the webhook": {"hook"},
    }


def test_the_search_covered_what_it_claims_to(traces):
    places = traces.places
    assert "'CI': 'true'" in places["the box"]
    assert not any(text in places["the box"] for text in (traces.address, "NOT_CUJOS"))
    assert "[core]" in places["the model"]
    assert all(name in places["child processes"] for name in ("launcher.py", "gateway", "pack-objects"))
    for place in ("the log", "the database and queue", "the board", "the command line", "posts to GitHub"):
        assert "[redacted]" in places[place], place
