"""Serving one project on the loopback address, until Ctrl-C."""

import errno
import logging
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn

from graphkernel._runtime.errors import InputError
from graphkernel.project.live.project import LiveProject
from graphkernel.web.guard import Guard
from graphkernel.web.routes import app_for

USUAL_PORT = 8642  # With the same port, a tab that was left open goes on when the server is started again.
_ADDRESS = "127.0.0.1"


def serve(project: LiveProject, port: int | None, announce: Callable[[str], None]) -> None:
    """`announce` gets the link, which works from then on. No `port` means the usual, or a free one."""
    with closing(project), _listening(port) as listener, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that temporary folders go.
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        config = uvicorn.Config(
            Guard(app_for(project), token, port),
            log_level="warning",  # A log of requests would hold the token.
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        project.start()
        announce(f"http://{_ADDRESS}:{port}/?token={token}")
        server = uvicorn.Server(config)
        # A picture that is cut off at the end is no fault.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not server.should_exit)
        server.run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_ADDRESS, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        reason = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(f"The port {port} {reason}. Give `port=0` for a free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Or each answer waits 40 ms.
    return listener
