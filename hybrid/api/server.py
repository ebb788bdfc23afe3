"""The process: its socket, its two threads, and how it stops.

The models have the main thread, so that a signal can interrupt them. HTTP runs beside them.
"""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

import uvicorn

from hybrid.api.app import create_app
from hybrid.api.service import Service
from hybrid.errors import InputError

log = logging.getLogger(__name__)

_LAST_REPLIES_SECONDS = 5
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's or a client's, so that they are the ones to close


def listen(host: str, port: int, key: str | None) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        if not key and not ip_address(address[0]).is_loopback:
            raise InputError(
                f"Other machines can reach {host}, so it needs an API key. "
                "Set HYBRID_API_KEY, or leave out --host."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def answering(service: Service, listener: socket.socket, key: str | None) -> Iterator[uvicorn.Server]:
    """HTTP, on a thread. Once told to exit, it finishes its open requests and then closes the backlog."""
    config = uvicorn.Config(
        create_app(service, key),
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    server = uvicorn.Server(config)

    def run() -> None:
        try:
            server.run([listener])
        finally:
            service.backlog.close()

    thread = threading.Thread(target=run, name="http", daemon=True)
    thread.start()
    try:
        yield server
    finally:
        service.backlog.close()
        server.should_exit = True
        thread.join(_LAST_REPLIES_SECONDS)


def serve(service: Service, listener: socket.socket, key: str | None) -> None:
    """Until SIGTERM or SIGINT. The first signal drains; the second, or the deadline, stops at once."""
    deadline = threading.Timer(service.limits.drain_seconds, os.kill, (os.getpid(), signal.SIGTERM))
    deadline.daemon = True
    with service.system, answering(service, listener, key) as server:

        def stop(*_: object) -> None:
            if server.should_exit or not service.worker.started:
                sys.exit(1 if len(service.backlog) else 0)
            server.should_exit = True
            deadline.start()

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        try:
            log.info("Listening on %s. Loading the models.", url_of(listener))
            service.worker.start()
            log.info("Ready.")
            service.worker.run()
        finally:
            deadline.cancel()
    log.info("Stopped.")
