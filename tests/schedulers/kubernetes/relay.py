"""Stands between the controller and the API server, to count, cut or stop at its requests."""

import contextlib
import http.server
import socket
import ssl
import threading
from collections.abc import Callable

from control_plane import ControlPlane

EXPIRED = b'{"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}\n'


class Relay(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(("127.0.0.1", 0), Passage)
        self.plane = plane
        self.is_down = False
        self.expires_next_watch = False
        self.watches: list[socket.socket] = []
        # Called before each write but the Lease's, and again before its answer. False drops it.
        self.at_step: Callable[[], bool] = lambda: True
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.folder / "server.crt", plane.folder / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut_watches(self) -> None:
        while self.watches:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self.watches.pop(), socket.SHUT_RDWR)

    def handle_error(self, *_: object) -> None:
        """Killed clients and cut connections are the point."""


class Passage(http.server.BaseHTTPRequestHandler):
    server: Relay

    def forward(self) -> None:
        relay = self.server
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_step = self.command != "GET" and "/leases" not in self.path
        is_watch = "watch=" in self.path
        if relay.is_down or (is_step and not relay.at_step()):
            return
        if is_watch and relay.expires_next_watch:
            relay.expires_next_watch = False
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + EXPIRED)
            return
        with contextlib.closing(relay.plane.connect()) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            if is_watch:
                relay.watches.append(upstream.sock)
            answer = upstream.getresponse()
            if is_step and not relay.at_step():
                return
            self.wfile.write(b"HTTP/1.0 %d Relayed\r\n\r\n" % answer.status)
            while data := answer.read1():
                self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward
