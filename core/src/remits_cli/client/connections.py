"""Connections outlive a command, so that a program which runs many pays for TCP and TLS once.

Only sockets are shared. This is httpx's transport alone: the rest of that library would add a tenth to a cold start.
"""

import atexit
import os
import zlib
from ssl import SSLContext
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import httpcore

from remits_cli.client.network import Route

CONNECT_SECONDS = 10.0
KEEP_ALIVE_SECONDS = 4
"""Shorter than a server's patience with an idle connection, which is 5 seconds for uvicorn."""
FAILURES = (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, zlib.error)

# Each thread borrows a pool. A shared one would poll all its sockets for every request.
_idle: dict[Route, list[httpcore.ConnectionPool]] = {}
os.register_at_fork(after_in_child=_idle.clear)  # Two processes on one connection would read each other's answers.


class WholeResponse(NamedTuple):
    """The names of its headers are in lower case."""

    status: int
    headers: dict[str, str]
    content: bytes


def exchange(route: Route, method: str, url: str, headers: dict[str, str], body: bytes, wait: float) -> WholeResponse:
    """It follows no redirect. It raises one of the `FAILURES`, or `ValueError` for a URL that is none."""
    idle = _idle.setdefault(route, [])
    try:
        pool = idle.pop()
    except IndexError:
        proxy = _proxy(route.proxy, route.tls) if route.proxy else None
        pool = httpcore.ConnectionPool(route.tls, proxy, None, keepalive_expiry=KEEP_ALIVE_SECONDS)
    try:
        response = pool.request(
            method,
            _address(url),
            headers=[(b"Host", urlsplit(url).netloc.encode("idna")), ("Accept-Encoding", "gzip"), *headers.items()],
            content=body if method == "POST" else None,
            extensions={"timeout": {"connect": min(wait, CONNECT_SECONDS), "read": wait, "write": wait}},
        )
    finally:
        idle.append(pool)
    named = {name.decode().lower(): value.decode("latin-1") for name, value in response.headers}
    content = zlib.decompress(response.content, 31) if named.get("content-encoding") == "gzip" else response.content
    return WholeResponse(response.status, named, content)


def _address(url: str) -> httpcore.URL:
    parts = urlsplit(url)
    target = quote(parts.path, "/%~") + (parts.query and f"?{parts.query}")
    return httpcore.URL(scheme=parts.scheme, host=(parts.hostname or "").encode("idna"), port=parts.port, target=target)


def _proxy(url: str, tls: SSLContext | None) -> httpcore.Proxy:
    parts = urlsplit(url)
    login = (unquote(parts.username).encode(), unquote(parts.password or "").encode()) if parts.username else None
    return httpcore.Proxy(_address(url), login, ssl_context=tls if parts.scheme == "https" else None)


@atexit.register
def close_all() -> None:
    """Close the connections that this process has kept."""
    while _idle:
        for pool in _idle.popitem()[1]:
            pool.close()
