"""What a hook said that its process was about to do, kept until a sensor that cannot be forged sees it done."""

from collections import deque

from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.stacks import Stack

_MAX_SUBJECTS = 2048
_MAX_WAITING = 256


class Notes:
    def __init__(self) -> None:
        self._waiting: dict[object, deque[tuple[int, Stack]]] = {}

    def leave(self, process: Process | None, subject: object, thread: int, stack: Stack) -> None:
        self._waiting.setdefault((process, subject), deque(maxlen=_MAX_WAITING)).append((thread, stack))
        if len(self._waiting) > _MAX_SUBJECTS:
            del self._waiting[next(iter(self._waiting))]

    def take(self, process: Process | None, subject: object, thread: int = 0) -> Stack:
        """This thread's oldest note, or else the newest of any thread's. A note explains one act."""
        waiting = self._waiting.get((process, subject))
        if not waiting:
            return ()
        note = next((note for note in waiting if note[0] == thread), waiting[-1])
        waiting.remove(note)
        if not waiting:
            del self._waiting[process, subject]
        return note[1]

    def take_all(self, process: Process | None, subject: object) -> list[Stack]:
        return list(dict.fromkeys(stack for _, stack in self._waiting.pop((process, subject), ())))
