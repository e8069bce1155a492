"""The two long-running processes: `cujo serve` and `cujo worker`."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread, Timer

import structlog

from cujo_service.authority import audit_key
from cujo_service.errors import CujoError
from cujo_service.service.commands.discord_bot import serving_bot
from cujo_service.service.context import Service
from cujo_service.service.intake.webhook import ingress
from cujo_service.service.jobs.worker import working
from cujo_service.service.memory import share_arenas
from cujo_service.settings import Settings
from cujo_service.telemetry.logs import configure_logging
from cujo_service.web.listener import answering, listen
from cujo_service.web.server import serving_board

_STOPS = (signal.SIGTERM, signal.SIGINT)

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
        service.stopping.wait()


def work(settings: Settings) -> None:
    with _until_stopped(settings) as service, working(service):
        log.info("working")
        service.stopping.wait()


def _stop_on_signal(service: Service) -> None:
    """The kernel gives a signal to any thread, and Python runs a handler only when the main one next wakes.

    So no handler does the work. Whichever thread is interrupted writes to a pipe, and a thread of its own reads that.
    """
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in _STOPS:
        signal.signal(number, lambda *_: None)

    def listen_for_it() -> None:
        while os.read(reader, 1)[0] not in _STOPS:
            pass
        service.stopping.set()

    Thread(target=listen_for_it, name="signals", daemon=True).start()


@contextmanager
def _until_stopped(settings: Settings) -> Iterator[Service]:
    share_arenas()
    configure_logging(settings.telemetry, settings.secret_values)
    with Service.open(settings) as service:
        log.info("starting", github=service.github.settings.api_url)
        if problem := audit_key.problem(service.db):
            log.warning(problem)
        _stop_on_signal(service)
        yield service
    log.info("stopped")
    # Python would wait for a job that is still in a fetch or a request. That job now belongs to the next worker.
    deadline = Timer(1, os._exit, [0])
    deadline.daemon = True
    deadline.start()
