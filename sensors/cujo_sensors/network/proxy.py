"""Sees where the box's traffic wants to go: look-ups, proxy requests, and connections to stand-in addresses."""

import contextlib
import os
import socket
import stat
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cujo_sensors.evidence.events import Actor, Event
from cujo_sensors.evidence.processes import Process
from cujo_sensors.evidence.record import Record
from cujo_sensors.evidence.stacks import Stack
from cujo_sensors.layout import GATEWAY_SOCKET, HOSTNAME
from cujo_sensors.loop import Loop
from cujo_sensors.network import addresses, dns, proxy_protocol
from cujo_sensors.network.addresses import LOOPBACK
from cujo_sensors.network.clients import Clients, Listener
from cujo_sensors.network.dialer import Dialer
from cujo_sensors.network.marker import Markers
from cujo_sensors.network.resolver import Resolver
from cujo_sensors.sensor import Sensor
from cujo_sensors.wire import Step

if TYPE_CHECKING:
    from cujo_sensors.network.sinkhole import Sinkhole

_RESOLVER = LOOPBACK, dns.PORT
_DISCARD, _HTTPS = 9, 443
_MAX_LISTENERS = 256
_MAX_NAMES = 10_000


class Proxy(Sensor):
    name = "proxy"

    def __init__(
        self,
        loop: Loop,
        record: Record,
        registries: Sequence[str],
        host_names: Sequence[str] = (),
        loopback_registries: Sequence[Listener] = (),
    ) -> None:
        self._loop = loop
        self._record = record
        self._allowed = self._registries = tuple(registries)
        self._host_names = tuple(map(addresses.canonical, host_names))
        self._stand_ins = addresses.StandIns()
        self._dialer = Dialer(loop, self)
        self._clients = Clients(record)
        self._listeners: dict[tuple[Listener, bool], socket.socket] = {}
        self._asked_from: dict[tuple[Process | None, str], Stack] = {}
        self._loopback_registries = loopback_registries
        self._sinkhole: Sinkhole | None = None
        self._outside_sockets: dict[str, str] = {}  # the host that each stream, such as `socket:[123]`, leads to
        self.markers = Markers()
        self.port = 0

    def arm(self) -> None:
        for host, port in {port: (host, port) for host, port in self._loopback_registries}.values():
            self._relay_registry(host, port)
        self._server = socket.create_server((LOOPBACK, 0), backlog=1024)
        self.port = self._server.getsockname()[1]
        self._serve(self._server, lambda: self._accept_request(*self._server.accept()))
        self._resolver = Resolver(self._loop, self, self._look_up)

    def variables(self) -> dict[str, str]:
        url = f"http://{LOOPBACK}:{self.port}"
        direct = ("localhost", LOOPBACK, "::1", "0.0.0.0", HOSTNAME, *self._host_names)
        lower = {"http_proxy": url, "https_proxy": url, "no_proxy": ",".join(direct)}
        return lower | {name.upper(): value for name, value in lower.items()} if self.port else {}

    def start(self, step: Step) -> None:
        self._allowed = tuple(host.lower() for host in (*self._registries, *step.hosts))
        self._clients = Clients(self._record)
        self._asked_from.clear()
        self._outside_sockets.clear()
        if step.sinkhole:
            from cujo_sensors.network.sinkhole import Sinkhole  # `ssl` would slow every box's start

            self._sinkhole = Sinkhole(self._loop, self.attempt, self.markers)
        if not stat.S_ISSOCK(os.stat(GATEWAY_SOCKET).st_mode):
            self.fault = "the box has no gateway"

    def finish(self) -> None:
        self._dialer.hang_up()
        sinkhole, self._sinkhole = self._sinkhole, None
        if sinkhole:
            sinkhole.close()
        while self._listeners:
            listener = self._listeners.popitem()[1]
            self._loop.forget(listener.fileno())
            listener.close()

    def tick(self) -> None:
        if self._sinkhole:
            self._sinkhole.prompt_the_silent()

    def host_at(self, descriptor: str) -> str | None:
        """The host outside that a socket is connected to, if it is."""
        return self._outside_sockets.get(descriptor)

    def is_local(self, host: str) -> bool:
        return host in self._host_names or addresses.is_local(host)

    def subject(self, host: str, port: int) -> object:
        """What a hook's note of a connection and the kernel's sight of it have in common."""
        host = addresses.canonical(host)
        return "connect", "" if self.is_local(host) else self._stand_ins.name_of(host), port

    def concerns(self, host: str, port: int) -> bool:
        return port in (self.port, dns.PORT) or not self.is_local(host)

    def addressed(self, thread: int, descriptor: str, destination: Listener, *, datagram: bool, sends: bool) -> None:
        """By the kernel's word, a socket is about to connect or, with `sends`, to send."""
        host, port = destination
        protocol = "udp" if datagram else "tcp"
        process = self._record.processes.of(thread)
        name = self._stand_ins.name_of(host)
        stack = self._record.notes.take(process, self.subject(host, port), thread)
        if not stack and destination == _RESOLVER:
            stack = self._record.notes.take(process, ("socket", thread))
        actor = Actor(process, stack or self._asked_from.get((process, name), ()))
        if addresses.is_local(host):
            self._clients.expect(protocol, (LOOPBACK, port), descriptor, actor)
            return
        if not datagram:
            self._outside_sockets[descriptor] = name
            if len(self._outside_sockets) > _MAX_NAMES:
                del self._outside_sockets[next(iter(self._outside_sockets))]
        # Connecting a datagram socket sends nothing: it is how programs sort addresses and find their own.
        if sends or not datagram:
            self._record.events.add("connect", name, actor, "kernel", port=port)
        if addresses.stands_for_outside(host) and (datagram or name != host):
            self._clients.expect(protocol, destination, descriptor, actor)
            self._listen(destination, datagram=datagram)

    def stand_in(self, destination: Listener, *, datagram: bool) -> Listener | None:
        """Where a socket for an address outside can lead instead: to count datagrams, or to reach the sinkhole."""
        host, port = destination
        if not datagram and not self._sinkhole:
            return None
        if addresses.is_local(host) or addresses.stands_for_outside(host) or len(self._listeners) == _MAX_LISTENERS:
            return None
        if not (address := self._stand_ins.address_of(host)):
            return None
        listener = address, port or _DISCARD  # a program that only wants its own address may give no port
        self._listen(listener, datagram=datagram)
        return listener

    def looked_up(self, name: str, client: Actor, sensor: str) -> None:
        if not name or self.is_local(name) or addresses.is_local_pointer(name):
            return
        # One call makes several queries, so the last note for a name goes on explaining them.
        key = client.process, name
        stacks = self._record.notes.take_all(client.process, ("lookup", name))
        if stacks and (key in self._asked_from or len(self._asked_from) < _MAX_NAMES):
            self._asked_from[key] = stacks[-1]
        for stack in stacks or [self._asked_from.get(key, client.stack)]:
            actor = Actor(client.process, stack)
            self._record.events.add("lookup", name, actor, sensor)
            self._record.check_for_leaks(name, actor, sensor)

    def _look_up(self, name: str, protocol: str, port: int) -> str | None:
        self.looked_up(name, self._clients.identify(protocol, _RESOLVER, port), self.name)
        if self.is_local(name):
            return LOOPBACK
        address = self._stand_ins.address_of(name) if self._sinkhole or addresses.matches(name, self._allowed) else None
        if address:
            # The kernel witness opens other ports as they are asked for.
            self._listen((address, _HTTPS), datagram=False)
        return address

    def _accept_request(self, client: socket.socket, peer: Listener) -> None:
        actor = self._clients.identify("tcp", (LOOPBACK, self.port), peer[1])

        def asked(head: bytes, rest: bytes) -> None:
            request = proxy_protocol.parse_request(head)
            if not request:
                self._dialer.refuse(client, "400 Bad Request")
                return
            host = self._stand_ins.name_of(addresses.canonical(request.host))
            if host in self._host_names:
                host = LOOPBACK
            event = (
                Event("connect", host, None, actor)
                if addresses.is_local(host)
                else self._egress(host, request.port, actor)
            )
            first = (request.forward or b"") + rest
            self._carry(client, event, request.port, first, greet=not request.forward)

        self._dialer.read_head(client, asked)

    def _carry(self, client: socket.socket, event: Event, port: int, first: bytes, *, greet: bool) -> None:
        host = event.target
        # What is on record as egress to a loopback address is for a registry on the host.
        outward = event.port is not None
        if not (self._sinkhole and outward):
            self._dialer.dial(client, host, port, first, event.carried, greet=greet, outward=outward)
            return
        self._dialer.hand_over(client, greet=greet)
        self._sinkhole.take(client, host, port, first, lambda sent: self._record.check_sent(sent, event, self.name))

    def _relay_registry(self, host: str, port: int) -> None:
        address = host if host[0].isdigit() or ":" in host else LOOPBACK
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((address, port), family=family, backlog=1024)

        def relay() -> None:
            client, peer = listener.accept()
            event = self._egress(host, port, self._clients.identify("tcp", (address, port), peer[1]))
            self._carry(client, event, port, b"", greet=False)

        self._serve(listener, relay)

    def _egress(self, host: str, port: int, actor: Actor) -> Event:
        self._record.check_for_leaks(host, actor, self.name)
        return self._record.events.add("connect", host, actor, self.name, port=port)

    def _listen(self, destination: Listener, *, datagram: bool) -> None:
        """Relay what connects to a stand-in address, and count the datagrams sent to one."""
        if (destination, datagram) in self._listeners or len(self._listeners) == _MAX_LISTENERS:
            return
        host, port = self._stand_ins.name_of(destination[0]), destination[1]

        def relay() -> None:
            client, peer = listener.accept()
            event = self._egress(host, port, self._clients.identify("tcp", destination, peer[1]))
            self._carry(client, event, port, b"", greet=False)

        def count() -> None:
            data, peer = listener.recvfrom(2**16)
            actor = self._clients.identify("udp", destination, peer[1])
            event = self._egress(host, port, actor)
            if self._sinkhole:
                self._record.check_sent(data.decode("latin-1"), event, self.name)
            else:
                event.carried(len(data), 0)
            if port == dns.PORT and (question := dns.parse_question(data)):
                self.looked_up(question.name, actor, self.name)
                listener.sendto(dns.answer(question, None), peer)  # or the client would wait

        listener = socket.socket(type=socket.SOCK_DGRAM if datagram else socket.SOCK_STREAM)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, not datagram)
            listener.bind(destination)
            if not datagram:
                listener.listen(1024)
        except OSError:  # the project has this port on every address
            listener.close()
            return
        self._listeners[destination, datagram] = listener
        self._serve(listener, count if datagram else relay)

    def _serve(self, listener: socket.socket, handle: Callable[[], None]) -> None:
        def ready() -> None:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                handle()

        listener.setblocking(False)
        self._loop.watch(listener.fileno(), lambda: self.attempt(ready))
