"""A small JSON server on a real socket, for the stand-ins."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    authorization: str | None
    body: bytes


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: tuple = ()


class JsonServer:
    """Subclasses define `answer(request)`. A reply of None drops the connection."""

    def __init__(self, host="127.0.0.1", port=0, tls=None):
        self.host, self.port, self.tls = host, port, tls
        self.requests = []
        self._server = None
        self.start()

    def start(self):
        owner, connections = self, set()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                connections.add(self.connection)
                with suppress(OSError):
                    super().handle()
                connections.discard(self.connection)

            def do_GET(self):
                url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(length)
                if len(body) < length:
                    return
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), self.headers["Authorization"], body
                )
                owner.requests.append(request._replace(body=len(body)))
                reply = owner.answer(request)
                if reply is None:
                    self.close_connection = True
                    return
                payload = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (("Content-Length", len(payload)), *reply.headers):
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(payload)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 1024

        self._server, self._connections = Server((self.host, self.port), Handler), connections
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            for connection in list(self._connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._server = None
