"""Bounds all the reading of one commit's workflows, whose steps, scripts and projects multiply each other's cost."""

import time

from cujo_service.errors import CujoError

MAX_SECONDS = 20  # of the processor's time, so that a busy machine changes nothing


class Deadline:
    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self._end = time.thread_time() + seconds

    def check(self) -> None:
        if time.thread_time() > self._end:
            raise CujoError("following the workflows takes longer than Cujo's limit")
