"""The rule-based reviewer. It calls the same tool as a model would, and adds nothing."""

import anyio
from mcp import Client

from cujo_service.errors import CujoError
from cujo_service.review.diff import Diff
from cujo_service.review.poster import Poster
from cujo_service.review.tools.posting import Posting
from cujo_service.review.tools.server import ToolServer, text_of
from cujo_service.scan.model.result import ScanResult
from cujo_service.scan.repository.commits import Repository


def review_by_rules(result: ScanResult, repository: Repository, poster: Poster) -> None:
    """Post the findings as they stand, unless the result is clean. Raises whatever the poster does."""
    posting = Posting(result, Diff(repository, result.base, result.head), poster)

    async def call() -> str:
        async with Client(ToolServer([], [posting.post_review])) as client:
            return text_of(await client.call_tool("post_review", {}))

    reply = anyio.run(call)
    posting.raise_failure()
    if not posting.accepted:
        raise CujoError(f"The review could not be composed: {reply}")
