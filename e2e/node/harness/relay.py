"""Makes a port of another network namespace answer on our own loopback."""

import ctypes
import socket
import threading
from contextlib import contextmanager, suppress

CLONE_NEWNET = 0x40000000


@contextmanager
def relay(port, namespace):
    with socket.create_server(("127.0.0.1", port)) as listener, open(namespace) as handle:
        accepting = threading.Thread(target=_accept, args=(listener, port, handle), daemon=True)
        accepting.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            accepting.join()


def _accept(listener, port, namespace):
    # This thread alone moves, with those that it starts. The listener stays where it was made.
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "setns failed")
    with suppress(OSError):
        while True:
            threading.Thread(target=_join, args=(listener.accept()[0], port), daemon=True).start()


def _join(outer, port):
    with outer, suppress(OSError), socket.create_connection(("127.0.0.1", port)) as inner:
        answers = threading.Thread(target=_copy, args=(inner, outer), daemon=True)
        answers.start()
        _copy(outer, inner)
        answers.join()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
