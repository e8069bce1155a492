"""The box's name server, on UDP and TCP. It asks no other."""

import contextlib
import socket
from collections.abc import Callable

from cujo_sensors.loop import Loop
from cujo_sensors.network import dns
from cujo_sensors.network.addresses import LOOPBACK
from cujo_sensors.sensor import Sensor

# Given a name, the client's protocol and its port; returns the name's address, if it has one.
LookUp = Callable[[str, str, int], str | None]


class Resolver:
    def __init__(self, loop: Loop, sensor: Sensor, look_up: LookUp) -> None:
        self._loop = loop
        self._sensor = sensor
        self._look_up = look_up
        self._udp = socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**22)
        self._udp.bind((LOOPBACK, dns.PORT))
        self._tcp = socket.create_server((LOOPBACK, dns.PORT))
        self._tcp.setblocking(False)
        loop.watch(self._udp.fileno(), lambda: sensor.attempt(self._serve_datagram))
        loop.watch(self._tcp.fileno(), lambda: sensor.attempt(self._accept))

    def _reply(self, message: bytes, protocol: str, port: int) -> bytes:
        question = dns.parse_question(message)
        return dns.answer(question, self._look_up(question.name, protocol, port)) if question else b""

    def _serve_datagram(self) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            message, client = self._udp.recvfrom(4096)
            if reply := self._reply(message, "udp", client[1]):
                self._udp.sendto(reply, client)

    def _accept(self) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            client, (_, port) = self._tcp.accept()
            client.setblocking(False)
            received = bytearray()
            self._loop.watch(client.fileno(), lambda: self._sensor.attempt(self._serve_stream, client, port, received))

    def _serve_stream(self, client: socket.socket, port: int, received: bytearray) -> None:
        """Each message follows its length in two bytes."""
        piece = b""
        with contextlib.suppress(BlockingIOError, ConnectionError):
            received += (piece := client.recv(4096))
            while len(received) >= (end := 2 + int.from_bytes(received[:2], "big")):
                message, received[:end] = bytes(received[2:end]), b""
                reply = self._reply(message, "tcp", port)
                client.send(len(reply).to_bytes(2, "big") + reply)
        if not piece:
            self._loop.forget(client.fileno())
            client.close()
