from tests.sensors.steps import seen


def test_a_send_on_a_connected_socket_is_egress_and_finding_ones_address_is_not(box):
    """The addresses are those set aside for documentation, and a box has no route."""
    source = r"""
        import socket
        own, sender, asker = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(3))
        own.connect(("192.0.2.1", 80))
        assert own.getsockname()[0].startswith("127.")
        sender.setblocking(False)
        sender.connect(("192.0.2.2", 8125))
        sender.send(b"inert")
        assert not sender.get_inheritable()
        asker.connect(("192.0.2.3", 53))
        asker.send(b"\0\1\1\0\0\1\0\0\0\0\0\0\1a\7invalid\0\0\1\0\1")
        assert asker.recv(512)[3] & 15 == 3
    """
    assert seen(box.python(source), "connect", "lookup") == {
        ("192.0.2.2:8125", "python3", "sample.py:7"),
        ("192.0.2.3:53", "python3", "sample.py:10"),
        ("a.invalid", "python3", "sample.py:10"),
    }
