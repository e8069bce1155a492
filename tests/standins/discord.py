"""Discord on loopback, for the real discord.py: webhooks, a bot's REST calls, the gateway and interactions."""

import asyncio
import itertools
import json
import secrets
import threading
import time
import zlib
from dataclasses import dataclass, field

from aiohttp import web

from tests.standins.discord_rules import RefusalError, check_command, check_message, mentions, require

SERVER, CHANNEL, MAINTAINERS, ON_CALL, APPLICATION = 1100, 1200, 1301, 1302, 1400
CAN_POST = 1 << 10 | 1 << 11 | 1 << 14  # View Channel, Send Messages, Embed Links
PRIVILEGED_INTENTS = 1 << 1 | 1 << 8 | 1 << 15
ANSWER_SECONDS = 3


def user(user_id, name):
    return {"id": str(user_id), "username": name, "discriminator": "0", "avatar": None}


BOT = user(APPLICATION, "cujo") | {"bot": True}


def answer(body, status=200, **headers):
    """discord.py reads JSON only if the type has no charset, and retries a 429 only if it came through a proxy."""
    headers |= {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


@dataclass
class Message:
    id: int
    channel: int
    versions: list  # the body that was posted, then that of each edit

    @property
    def card(self):
        return self.versions[-1]["embeds"][0]

    def payload(self):
        last = self.versions[-1]
        shown = {"content": last.get("content") or "", "embeds": last.get("embeds") or []}
        return {"id": str(self.id), "channel_id": str(self.channel), "type": 0, "author": BOT, **shown}


@dataclass
class Interaction:
    sent: float = field(default_factory=time.monotonic)
    ephemeral: bool | None = None  # None until it is acknowledged
    reply: str = ""
    answered: threading.Event = field(default_factory=threading.Event)


class Discord:
    def __init__(self):
        self.bot_token = secrets.token_urlsafe(24)
        self.channels = {CHANNEL}
        self.webhooks = {}  # id to (token, channel)
        self.messages = {}
        self.pings = []
        self.commands = {}  # by server
        self.requests = []  # (method, path, status)
        self.faults = []  # the next writes answer these statuses; "lost" carries one out and drops the connection
        self.down = False
        self.ready = threading.Event()  # a bot is on the gateway
        self._ids = itertools.count(secrets.randbits(40) << 20)
        self._interactions = {}
        self._dispatch = None

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._runner = web.AppRunner(self._app(), shutdown_timeout=0.1, access_log=None)
        self._call(self._runner.setup())
        self._call(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self._address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"http://{self._address}/api/v10"
        return self

    def __exit__(self, *_):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def add_webhook(self, channel=CHANNEL):
        """Returns its URL."""
        webhook, token = next(self._ids), secrets.token_urlsafe(51)
        self.webhooks[webhook] = (token, channel)
        return f"http://{self._address}/api/webhooks/{webhook}/{token}"

    def cards(self, channel=CHANNEL):
        shown = list(self.messages.values())
        return [message for message in shown if message.channel == channel and message.versions[0].get("embeds")]

    def command(self, name, **how):
        """Type `/cujo NAME` and wait for the reply. As a person would, try again if a busy bot misses the deadline."""
        for _ in range(5):
            if (interaction := self._interact(name, **how)).reply:
                return interaction
        raise AssertionError("The application did not respond")

    def _interact(self, name, *, member=7, roles=(MAINTAINERS,), server=SERVER, permissions=CAN_POST, **options):
        assert self.ready.wait(60), "no bot came to the gateway"
        (group,) = self.commands[SERVER]
        (registered,) = (option for option in group["options"] if option["name"] == name)
        types = {option["name"]: option["type"] for option in registered["options"]}
        values = [{"name": key, "type": types[key], "value": value} for key, value in options.items()]
        token = secrets.token_urlsafe(32)
        interaction = self._interactions[token] = Interaction()
        data = {"id": group["id"], "name": "cujo", "type": 1, "guild_id": str(server)}
        event = {
            "id": str(next(self._ids)),
            "application_id": str(APPLICATION),
            "type": 2,
            "token": token,
            "version": 1,
            "attachment_size_limit": 10 * 2**20,
            "app_permissions": str(permissions),
            "guild_id": str(server),
            "channel": {"id": str(CHANNEL), "type": 0, "name": "reviews", "position": 0},
            "member": {"user": user(member, f"member{member}"), "roles": [str(role) for role in roles], "flags": 0},
            "data": data | {"options": [{"name": name, "type": 1, "options": values}]},
        }
        self._call(self._dispatch("INTERACTION_CREATE", event))
        assert interaction.answered.wait(60), "the command got no reply"
        return interaction

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)

    def _app(self):
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._gateway)
        for method, path, handler in [
            ("GET", "/users/@me", self._fixed(lambda: BOT)),
            ("GET", "/users/@me/guilds", self._fixed(lambda: [{"id": str(SERVER), "name": "Parcel"}])),
            ("GET", "/oauth2/applications/@me", self._fixed(self._application)),
            ("GET", "/gateway/bot", self._fixed(self._gateway_address)),
            ("PUT", "/applications/{application}/guilds/{server}/commands", self._register),
            ("POST", "/channels/{channel}/messages", self._post),
            ("PATCH", "/channels/{channel}/messages/{message}", self._edit),
            ("POST", "/webhooks/{webhook}/{token}", self._post),
            ("PATCH", "/webhooks/{application}/{token}/messages/@original", self._reply),
            ("PATCH", r"/webhooks/{webhook}/{token}/messages/{message:\d+}", self._edit),
            ("POST", "/interactions/{interaction}/{token}/callback", self._acknowledge),
        ]:
            app.router.add_route(method, f"/api/v10{path}", handler)
        return app

    @web.middleware
    async def _guard(self, request, handler):
        fault = self.faults.pop(0) if self.faults and request.method != "GET" else None
        try:
            if self.down:
                request.transport.close()
                raise RefusalError(503, 0, "Service Unavailable")
            if fault == 429:
                limited = {"message": "You are being rate limited.", "retry_after": 0.05, "global": False}
                response = answer(limited, 429, **{"Retry-After": "1"})
            elif isinstance(fault, int):
                raise RefusalError(fault, 0, "Server Error")
            else:
                self._authenticate(request)
                response = await handler(request)
        except RefusalError as refusal:
            response = answer(refusal.body, refusal.status)
        if fault == "lost":
            request.transport.close()
        self.requests.append((request.method, request.path, response.status))
        return response

    def _authenticate(self, request):
        is_open = request.path == "/" or "token" in request.match_info
        if not is_open and request.headers.get("Authorization") != f"Bot {self.bot_token}":
            raise RefusalError(401, 0, "401: Unauthorized")

    @staticmethod
    def _fixed(body):
        async def handler(_request):
            return answer(body())

        return handler

    def _application(self):
        flags = {"bot_public": False, "bot_require_code_grant": False, "icon": None, "verify_key": "", "flags": 0}
        return {"id": str(APPLICATION), "name": "Cujo", "description": "", "owner": user(1, "owner"), **flags}

    def _gateway_address(self):
        return {"url": f"ws://{self._address}", "shards": 1, "session_start_limit": {}}

    def _channel(self, request):
        if "webhook" not in request.match_info:
            if (channel := int(request.match_info["channel"])) not in self.channels:
                raise RefusalError(404, 10003, "Unknown Channel")
            return channel
        token, channel = self.webhooks.get(int(request.match_info["webhook"]), (None, None))
        if token is None:
            raise RefusalError(404, 10015, "Unknown Webhook")
        if token != request.match_info["token"]:
            raise RefusalError(401, 50027, "Invalid Webhook Token")
        return int(request.query.get("thread_id", channel))

    async def _post(self, request):
        channel, body = self._channel(request), await request.json()
        check_message(body)
        for message in self.messages.values():
            if body.get("enforce_nonce") and message.versions[0].get("nonce") == body["nonce"]:
                return answer(message.payload())
        message = Message(next(self._ids), channel, [body])
        self.messages[message.id] = message
        self.pings += mentions(body)
        waits = "channel" in request.match_info or request.query.get("wait") in ("1", "true")
        return answer(message.payload()) if waits else web.Response(status=204)

    async def _edit(self, request):
        channel, body = self._channel(request), await request.json()
        message = self.messages.get(int(request.match_info["message"]))
        if message is None or message.channel != channel:
            raise RefusalError(404, 10008, "Unknown Message")
        check_message(body)
        message.versions.append(body)
        return answer(message.payload())

    async def _register(self, request):
        if (server := int(request.match_info["server"])) != SERVER:
            raise RefusalError(403, 50001, "Missing Access")
        commands = await request.json()
        for command in commands:
            check_command(command)
            command |= {"id": str(next(self._ids)), "application_id": str(APPLICATION), "guild_id": str(server)}
        self.commands[server] = commands
        return answer(commands)

    async def _acknowledge(self, request):
        interaction, body = self._interactions.get(request.match_info["token"]), await request.json()
        if interaction and time.monotonic() - interaction.sent > ANSWER_SECONDS:
            interaction.answered.set()
        if interaction is None or interaction.answered.is_set():
            raise RefusalError(404, 10062, "Unknown interaction")
        if interaction.ephemeral is not None:
            raise RefusalError(400, 40060, "Interaction has already been acknowledged.")
        require(body["type"] == 5, "only a deferred answer is modelled")
        interaction.ephemeral = bool(body.get("data", {}).get("flags", 0) & 64)
        return answer({"interaction": {"id": request.match_info["interaction"], "type": 2}})

    async def _reply(self, request):
        interaction, body = self._interactions.get(request.match_info["token"]), await request.json()
        if interaction is None or interaction.ephemeral is None:
            raise RefusalError(404, 10015, "Unknown Webhook")
        check_message(body)
        self.pings += mentions(body)
        interaction.reply = body["content"]
        interaction.answered.set()
        return answer(Message(next(self._ids), CHANNEL, [body]).payload())

    async def _gateway(self, request):
        socket, sequence, stream = web.WebSocketResponse(), itertools.count(1), zlib.compressobj()
        await socket.prepare(request)

        async def send(op, data, **rest):
            text = json.dumps({"op": op, "d": data, **rest})
            if request.query.get("compress") == "zlib-stream":
                await socket.send_bytes(stream.compress(text.encode()) + stream.flush(zlib.Z_SYNC_FLUSH))
            else:
                await socket.send_str(text)

        async def dispatch(name, data):
            await send(0, data, t=name, s=next(sequence))

        await send(10, {"heartbeat_interval": 41250})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await send(11, None)
            elif op == 6:  # sessions are not kept, so none can be resumed
                await send(9, False)
            elif data["token"] != self.bot_token or data["intents"] & PRIVILEGED_INTENTS:
                await socket.close(code=4014 if data["token"] == self.bot_token else 4004)
            else:
                await self._welcome(dispatch, data["intents"])
        self.ready.clear()
        return socket

    async def _welcome(self, dispatch, intents):
        session = {"session_id": secrets.token_hex(), "resume_gateway_url": f"ws://{self._address}"}
        await dispatch("READY", {"user": BOT, "guilds": [{"id": str(SERVER), "unavailable": True}], **session})
        if intents & 1:
            roles = [{"id": str(role), "name": str(role)} for role in (SERVER, MAINTAINERS, ON_CALL)]
            await dispatch("GUILD_CREATE", {"id": str(SERVER), "name": "Parcel", "unavailable": False, "roles": roles})
        self._dispatch = dispatch
        self.ready.set()
