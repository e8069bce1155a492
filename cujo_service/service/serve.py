"""The two long-running processes: `cujo serve` and `cujo worker`."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread, Timer

import structlog

from cujo_service.errors import CujoError
from cujo_service.service.commands.discord_bot import serving_bot
from cujo_service.service.context import Service
from cujo_service.service.intake.webhook import ingress
from cujo_service.service.jobs.worker import working
from cujo_service.settings import Settings
from cujo_service.telemetry.logs import configure_logging
from cujo_service.web.listener import answering, listen
from cujo_service.web.server import serving_board

log = structlog.get_logger()


def serve(settings: Settings, host: str, port: int, *, worker: bool) -> None:
    secret = settings.github.webhook_secret
    if not (secret and secret.get_secret_value().strip()):
        raise CujoError("The webhook's secret is empty. Set CUJO_GITHUB_WEBHOOK_SECRET, or run `cujo setup`.")
    with listen(host, port) as listener, _until_stopped(settings) as service, ExitStack() as stack:
        if worker:
            stack.enter_context(working(service))
        stack.enter_context(answering(ingress(service, secret.get_secret_value()), listener))
        stack.enter_context(serving_board(settings, service.db))
        stack.enter_context(serving_bot(service))
        log.info("listening", host=host, port=listener.getsockname()[1])
        _await_stop(service)


def work(settings: Settings) -> None:
    with _until_stopped(settings) as service, working(service):
        log.info("working")
        _await_stop(service)


def _await_stop(service: Service) -> None:
    """The kernel may give a signal to any thread, and Python runs the handler only when this one next wakes."""
    while not service.stopping.wait(0.5):
        pass


@contextmanager
def _until_stopped(settings: Settings) -> Iterator[Service]:
    configure_logging(settings.telemetry)
    with Service.open(settings) as service:
        log.info("starting", github=service.github.settings.api_url)
        for number in (signal.SIGTERM, signal.SIGINT):
            # The handler may interrupt this thread while it holds the event's lock.
            signal.signal(number, lambda *_: Thread(target=service.stopping.set).start())
        yield service
    log.info("stopped")
    # Python would wait for a job that is still in a fetch or a request. That job now belongs to the next worker.
    deadline = Timer(1, os._exit, [0])
    deadline.daemon = True
    deadline.start()
