"""A TCP relay on loopback that can be cut or frozen, to put between the operator and the API server."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, target_port):
        self._target, self._sockets = ("127.0.0.1", target_port), set()
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self._flowing, self._refusing = threading.Event(), False
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._refusing = True
        for open_socket in list(self._sockets):
            self._end(open_socket)

    def freeze(self):
        """Connections stay open, and nothing moves."""
        self._flowing.clear()

    def mend(self):
        self._refusing = False
        self._flowing.set()

    def close(self):
        self.cut()
        self._flowing.set()
        self._end(self._server)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._server.accept()[0]
                try:
                    if self._refusing:
                        raise ConnectionRefusedError
                    far = socket.create_connection(self._target)
                except OSError:
                    near.close()
                    continue
                self._sockets |= {near, far}
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        self._end(sink)
        self._sockets.discard(source)
        source.close()

    @staticmethod
    def _end(open_socket):
        with suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)
