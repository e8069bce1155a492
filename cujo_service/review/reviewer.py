"""The rule-based reviewer."""

import anyio
from mcp import Client
from mcp.server.mcpserver import MCPServer

from cujo_service.review.compose import compose
from cujo_service.review.diff import Diff
from cujo_service.review.poster import Poster
from cujo_service.scan.result import ScanResult
from cujo_service.scan.source import Repository


def review_by_rules(result: ScanResult, repository: Repository, poster: Poster) -> None:
    """Post the findings as they stand, unless the result is clean. Raises whatever the poster does."""
    server = MCPServer("cujo", log_level=None)
    failures: list[Exception] = []

    @server.tool()
    def post_review() -> str:
        try:
            if review := compose(result, Diff(repository, result.base, result.head)):
                poster.post(review)
        except Exception as error:
            failures.append(error)
            raise
        return "Posted."

    async def call() -> None:
        async with Client(server) as client:
            await client.call_tool("post_review", {})

    anyio.run(call)
    if failures:
        raise failures[0]
