import threading
from asyncio import Event

from cujo_service.notify import bot
from cujo_service.settings.notify import DiscordSettings


def test_the_bot_stops_though_closing_its_connection_fails(monkeypatch):
    monkeypatch.setattr(bot, "use_api", lambda _settings: None)  # it is for the whole process
    connected = threading.Event()

    async def connect(_settings, _commands):
        connected.set()
        try:
            await Event().wait()
        finally:
            raise ConnectionResetError

    monkeypatch.setattr(bot, "_connect", connect)
    with bot.running_bot(DiscordSettings(), None):
        assert connected.wait(60)
    assert "discord" not in [thread.name for thread in threading.enumerate()]
