"""HTTPS_PROXY and NO_PROXY, looked up once for a server. aiohttp would ask a thread at every request."""

import urllib.request
from urllib.parse import urlsplit


def proxy_for(url: str) -> str | None:
    address = urlsplit(url)
    if urllib.request.proxy_bypass(address.hostname or ""):
        return None
    return urllib.request.getproxies().get(address.scheme)
