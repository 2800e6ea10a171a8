"""Why a connection failed, in words of our own: a library's can hold a request's headers."""

import os
import socket
import ssl

import aiohttp


def cause_of(error: BaseException) -> str:
    match error:
        case aiohttp.ClientSSLError() | ssl.SSLError():
            return "its TLS certificate is not trusted, or it speaks no TLS"
        case aiohttp.ClientConnectorDNSError() | socket.gaierror():
            return "its name does not resolve"
        case TimeoutError():
            return "no answer in time"
        case OSError(errno=int(number)):
            return os.strerror(number)
        case aiohttp.ClientConnectorError():
            return cause_of(error.os_error)
        case ConnectionError() | aiohttp.ServerDisconnectedError() | aiohttp.ClientPayloadError():
            return "it hung up before its reply was complete"
        case _:
            return type(error).__name__
