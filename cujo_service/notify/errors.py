"""Why a recipient did not get a message. The text never holds an address, which may be a secret."""

from http import HTTPStatus

MAX_WAIT = 3600  # seconds; the most that a `Retry-After` header is obeyed


class DeliveryError(Exception):
    def __init__(self, message: str, status: int | None = None, retry_after: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.wait = min(int(retry_after[:9]), MAX_WAIT) if retry_after.isdecimal() else 0

    @property
    def is_final(self) -> bool:
        """The recipient answered, and would answer the same again."""
        try_later = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        return self.status is not None and self.status < 500 and self.status not in try_later
