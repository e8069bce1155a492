"""A finished scan of the parcel project, for the tests that need no box, and ways to look at a review."""

from html.parser import HTMLParser

import anyio
import cmarkgfm
from cmarkgfm.cmark import Options
from mcp import Client

from cujo_service.review.subject import UnderReview
from cujo_service.review.tools.server import text_of
from cujo_service.scan.model.result import Evidence, Finding, ScanResult
from cujo_service.scan.repository.commits import Repository
from cujo_service.scan.request import ScanRequest

RUN_ID = "0123456789ab"
REPOSITORY = "octo/parcel"
REGRESSION = "tests/test_parcel.py::Grams::test_rounds"
DECOY_READ = Finding(
    rule="decoy-read",
    severity="critical",
    title="python parcel.py read ~/.aws/credentials",
    path="parcel.py",
    line=2,
    evidence=["e1"],
    advice="Do not merge.",
)
BLOCKED = {
    "verdict": "block",
    "findings": [DECOY_READ],
    "evidence": [Evidence(id="e1", turn="head", kind="decoy", target="~/.aws/credentials")],
    "tests": {"regressions": [REGRESSION]},
}


def result_of(**fields):
    return ScanResult(**{"run_id": RUN_ID, "verdict": "pass", "base": "a" * 40, "head": "b" * 40, **fields})


def subject_of(path, **fields):
    """Branch `pr` of a repository from `make_repo`, with a result that has these fields."""
    code = Repository(path)
    base, head = code.commit("main"), code.commit("pr")
    request = ScanRequest(code, RUN_ID, base, head, base)
    return UnderReview(request, result_of(base=base, head=head, **fields), REPOSITORY, "Round weights faster")


class Outbox(list):
    """A poster that keeps what it is given."""

    post = list.append


def use(server, *calls):
    """Call tools, each given as (name, arguments), through a real client. Returns (is_error, text) for each."""

    async def run():
        async with Client(server) as client:
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
        return [(result.is_error, text_of(result)) for result in results]

    return anyio.run(run)


class Page(HTMLParser):
    """Markdown as GitHub's own parser shows it: the tags, all the text, and the text outside code."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.outside_code, self._depth = set(), "", "", 0
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._depth += tag == "code"

    def handle_endtag(self, tag):
        self._depth -= tag == "code"

    def handle_comment(self, data):
        self.tags.add("comment")

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self._depth else data
