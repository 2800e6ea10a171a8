"""Sockets that notice a dead peer while they only listen."""

import socket
import sys

import aiohttp


def probed_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """A firewall can forget one idle connection while the others work. The kernel then ends it in 6 s."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if sys.platform == "darwin":
        idle = socket.TCP_KEEPALIVE
    else:
        idle = socket.TCP_KEEPIDLE
    for option, value in (idle, 3), (socket.TCP_KEEPINTVL, 1), (socket.TCP_KEEPCNT, 3):
        made.setsockopt(socket.IPPROTO_TCP, option, value)
    return made
