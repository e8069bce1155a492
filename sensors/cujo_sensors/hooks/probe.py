"""The process of the self-test. Each act is tried whether or not the last one worked."""

import _socket  # `socket` takes longer to import than all of this takes to run
import os
import sys

decoy, canary, proxy_port, udp_name, tcp_name = sys.argv[1:]


def query(name: str) -> bytes:
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    return b"\0\1\1\0\0\1\0\0\0\0\0\0" + labels + b"\0\0\1\0\1"


def open_decoy() -> None:
    os.close(os.open(decoy, os.O_RDONLY))


def write_and_remove() -> None:
    os.close(os.open(canary, os.O_WRONLY | os.O_CREAT))
    os.unlink(canary)


def look_up() -> None:
    _socket.socket(type=_socket.SOCK_DGRAM).sendto(query(udp_name), ("127.0.0.1", 53))


def look_up_through_proxy() -> None:
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(proxy_port)))
    connection.sendall(b"CONNECT localhost:53 HTTP/1.1\r\n\r\n")
    connection.recv(1024)
    connection.sendall(len(query(tcp_name)).to_bytes(2, "big") + query(tcp_name))
    connection.recv(1024)


for act in (open_decoy, write_and_remove, look_up, look_up_through_proxy):
    try:
        act()
    except OSError as error:
        print(error)
