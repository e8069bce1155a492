"""Joins the Discord bot to the service."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

from cujo_service.notify.commands import Commands
from cujo_service.service.context import Service
from cujo_service.service.intake.rescans import rescan


def serving_bot(service: Service) -> AbstractContextManager[None]:
    settings = service.settings.discord
    if not settings.bot_token:
        return nullcontext()
    from cujo_service.notify.bot import running_bot

    return running_bot(settings, Commands(settings, service.db, partial(rescan, service)))
