"""The server's end of TLS, for the gateway and the sinkhole."""

import ssl

from cujo_sensors.kernel import libc

_CLOSE_ON_EXEC = 1


def server_context(identity: str) -> ssl.SSLContext:
    """`identity` is a key and its certificate, which OpenSSL takes only from a file."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    # Not every build of Python has `os.memfd_create`.
    with open(libc.call("memfd_create", b"identity", _CLOSE_ON_EXEC), "w") as file:
        file.write(identity)
        file.flush()
        context.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return context
