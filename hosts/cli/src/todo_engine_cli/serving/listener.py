"""The port, which is opened once and shared by the workers."""

import errno
import os
import socket

from todo_engine import InvalidError, UnavailableError

BACKLOG = 2048
STALL_SECONDS = 60
WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise InvalidError(f"There is no address {host!r}.", "Give --host one such as 127.0.0.1.") from None
    family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    try:
        both = address[0] == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(address, family=family, backlog=BACKLOG, dualstack_ipv6=both)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UnavailableError(
                f"Port {port} on {host} is in use.",
                "Stop what is using it, or choose another with --port. --port 0 takes any free one.",
            ) from None
        raise InvalidError(
            f"Port {port} on {host} cannot be opened: {os.strerror(error.errno or 0)}.",
            "Choose another --host or --port.",
        ) from None
    # Connections inherit it. A client that vanishes or stops reading would keep its stream for good.
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(STALL_SECONDS * 1000))
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a client on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = WILDCARDS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
