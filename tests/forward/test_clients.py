"""A peer that misbehaves costs a retry, and nothing that it sent is quoted."""

import asyncio
import gzip
import socket
import threading
from contextlib import suppress

import pytest

from officer_operator.forward.ccd_client import CcdClient
from officer_operator.forward.hq_client import HqClient
from officer_operator.forward.http import Pools
from officer_operator.forward.steps import Cause
from officer_operator.wire.ccd import Query
from officer_operator.wire.hq import Batch
from tests.support.tls import self_signed


def ok(body, *headers):
    return [b"\r\n".join([b"HTTP/1.1 200 OK", b"Content-Length: %d" % len(body), *headers, b"", body])]


def endless():
    yield b"HTTP/1.1 200 OK\r\n\r\n"
    while True:
        yield b"private " * 8192


REPLIES = {
    "not HTTP": lambda: [b"private words\r\n\r\n"],
    "cut short": lambda: [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nprivate"],
    "Latin-1 reason": lambda: [b"HTTP/1.1 500 priv\xe9\r\nContent-Length: 0\r\n\r\n"],
    "not JSON": lambda: ok(b"<html>private</html>"),
    "bad UTF-8": lambda: ok(b'{"session": "private\xff", "next": 0, "lines": []}'),
    "wrong shape": lambda: ok(b'{"stored": "private", "next": "private"}'),
    "deep": lambda: ok(b'{"private":' + b"[" * 200_000),
    "compressed": lambda: ok(gzip.compress(b" " * 10**7), b"Content-Encoding: gzip"),
    "out of range": lambda: ok(
        b'{"session": "s", "next": 5, "lines": [{"end": 9}], "stored": 0, "last_seq": -1}'
    ),
    "endless": endless,
}


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("peer", ["ccd", "hq"])
def test_a_bad_reply_is_an_outage(peer, reply):
    def serve():
        with server.accept()[0] as connection, suppress(OSError):
            connection.recv(65536)
            for chunk in REPLIES[reply]():
                connection.sendall(chunk)

    async def ask():
        pools = Pools()
        try:
            if peer == "ccd":
                return await CcdClient(pools, "127.0.0.1", port, "private-bearer").read(Query())
            return await HqClient(pools, f"http://127.0.0.1:{port}", "a:b", "private-token", None).post(
                1, Batch("i", [])
            )
        finally:
            await pools.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        threading.Thread(target=serve, daemon=True).start()
        trouble = asyncio.run(ask())

    assert trouble.cause in (Cause.CCD_UNREACHABLE, Cause.HQ_UNREACHABLE)
    assert "private" not in trouble.detail


def test_the_pool_of_a_replaced_ca_is_closed():
    async def rotate():
        pools = Pools()
        old, new = (pools.toward("https://127.0.0.1", self_signed()[1]) for _ in range(2))
        before = old(), new()
        for _ in range(2):
            new()
            await pools.close_unused()
        return before[0] is old(), before[1] is new()

    assert asyncio.run(rotate()) == (False, True)
