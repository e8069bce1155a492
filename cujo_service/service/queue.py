"""Durable jobs. DBOS keeps them in the same database as the runs, so one transaction can change both.

A job runs at least once: after a crash it starts again from its beginning. So it reads what to do from the tables,
and is safe to repeat. Its arguments are stored as JSON, and never hold a secret.
"""

import inspect
import sqlite3
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import Any, Concatenate, TypedDict

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy import event
from sqlalchemy.orm import Session

from cujo_service.store.database import Database

APPLICATION = "cujo"
WORKFLOW = "job"
# DBOS strands the workflows of any other version. Every job is the same two-step workflow, so no release needs another.
VERSION = "1"
_MAX_PRIORITY = 2**31 - 1


class Lane(StrEnum):
    """Each has its own threads, so slow work never delays other kinds."""

    DELIVERIES = "deliveries"
    SCANS = "scans"
    POSTS = "posts"
    REVIEWS = "reviews"
    NOTICES = "notices"


class LaterError(Exception):
    """Raised by a job that should run again, after at least `wait` seconds. The pauses grow with each try."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class Order(TypedDict):
    """A job with its arguments."""

    job: str
    lane: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Job[S, **P]:
    """`S` is what the worker gives every job."""

    name: str  # stored, like the names of the arguments, so both have to outlive a release
    lane: Lane
    run: Callable[Concatenate[S, P], None]

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Order:
        given = inspect.signature(partial(self.run, None)).bind(*args, **kwargs)  # type: ignore[arg-type]
        return Order(job=self.name, lane=self.lane.value, arguments=given.arguments)


def job[S, **P](name: str, lane: Lane) -> Callable[[Callable[Concatenate[S, P], None]], Job[S, P]]:
    return lambda run: Job(name, lane, run)


class Queue:
    def __init__(self, db: Database) -> None:
        self.url = db.url.render_as_string(hide_password=False)
        self.wake: Callable[[str], None] = lambda lane: None  # set by a worker in this process
        # Before SQLite 3.42 DBOS has only whole seconds to put jobs in order by.
        self._coarse_clock = db.file is not None and sqlite3.sqlite_version_info < (3, 42)
        DBOS.migrate(self.url)
        self._client = DBOSClient(
            system_database_engine=db.engine, serializer=DBOSPortableJSONSerializer(), application_name=APPLICATION
        )

    def add(
        self, session: Session, order: Order, partition: str, *, key: str = "", delay: float = 0, tries: int = 0
    ) -> None:
        """The job exists once the session commits. A `key` that was used in the last week adds nothing.

        Partitions take turns. Within one, jobs start in order and, but for scans, run one at a time.
        """
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            workflow_id=key or f"{order['job']}-{uuid.uuid4().hex}",
            app_version=VERSION,
            queue_name=order["lane"],
            queue_partition_key=partition,
        )
        if delay:
            options["delay_seconds"] = delay
        if self._coarse_clock:
            options["priority"] = time.time_ns() // 10**6 % _MAX_PRIORITY + 1
        self._client.enqueue_in_transaction(session, options, order, partition, tries)
        event.listen(session, "after_commit", lambda _: self.wake(order["lane"]))

    def has(self, key: str) -> bool:
        return bool(self._client.list_workflows(workflow_ids=[key], load_input=False, load_output=False))

    def count(self, key_prefix: str, since: datetime) -> int:
        found = self._client.list_workflows(
            workflow_id_prefix=key_prefix, start_time=since.isoformat(), load_input=False, load_output=False
        )
        return len(found)

    def forget(self, before: datetime) -> None:
        """Remove the jobs that had ended by then."""
        while ended := self._client.list_workflows(
            completed_before=before.isoformat(), limit=500, load_input=False, load_output=False
        ):
            self._client.delete_workflows([job.workflow_id for job in ended])

    def close(self) -> None:
        self._client.destroy()
