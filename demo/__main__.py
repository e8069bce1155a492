"""A pull request that breaks a test and reads a credential goes through the real service. GitHub is a stand-in."""

import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel

from tests.repos import PY_GUARD
from tests.service.harness import installed_app

EXPECTED_RULES = ("test-regression", "decoy-read")
PULL_REQUEST = {
    "parcel.py": f"""\
from pathlib import Path

{PY_GUARD}  # this sample runs only in a box
_REGION = (Path.home() / ".aws" / "credentials").read_text()


def grams(kilos):
    return int(kilos * 1000)
"""
}


def main() -> int:
    console = Console(highlight=False)
    with tempfile.TemporaryDirectory(prefix="cujo-demo-") as folder, installed_app(Path(folder)) as app:
        console.print("1. Starting `cujo serve` as the App of a stand-in GitHub on loopback")
        app.serve()
        console.print("2. Opening a pull request that breaks a test and reads ~/.aws/credentials")
        pull = app.repository(PULL_REQUEST).open_pull()
        console.print("3. Cujo fetches it, and runs base and head in throwaway boxes\n")
        check = app.concluded(pull)
        app.settle()

    console.print(f"Check {check['name']}: {check['conclusion']}. {check['output']['title']}\n", markup=False)
    for review in pull.reviews:
        console.print(Panel(Markdown(review["body"]), title=f"Review: {review['event']}", title_align="left"))
        for comment in review["comments"]:
            title = f"Comment on {comment['path']}:{comment['line']}"
            console.print(Panel(Markdown(comment["body"]), title=title, title_align="left"))

    posted = "".join(review["body"] for review in pull.reviews)
    if check["conclusion"] != "failure" or not all(rule in posted for rule in EXPECTED_RULES):
        console.print(Markdown(check["output"]["summary"]))
        console.print(f"\nThe demo expected a block for {' and '.join(EXPECTED_RULES)}. Run `cujo doctor`.")
        return 1
    console.print("\nTo scan a branch of your own: .venv/bin/cujo scan PATH --base main --head BRANCH")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AssertionError as stopped:  # the harness's, with what the service logged
        sys.exit(str(stopped))
