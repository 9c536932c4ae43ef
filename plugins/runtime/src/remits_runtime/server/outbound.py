"""The one way out of the platform for a component's HTTP: bounded in time and size, and kept off private networks."""

import ipaddress
import socket
import ssl
import time
from functools import cache
from typing import TYPE_CHECKING

from remits_runtime.codes import RuntimeCode
from remits_runtime.server.runs import Run

if TYPE_CHECKING:
    import httpx

LARGEST_RESPONSE = 10 << 20


def send(request: "httpx.Request", seconds: float) -> "httpx.Response":
    """Follows no redirect. Raises `HTTP_FAILED` where there is no answer."""
    import httpx

    deadline, body = time.monotonic() + seconds, bytearray()
    request.extensions["timeout"] = httpx.Timeout(max(seconds, 0.001)).as_dict()
    try:
        with httpx.Client(verify=_tls(), trust_env=request.url.host not in _LOOPBACK) as client:
            response = client.send(request, stream=True)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > LARGEST_RESPONSE:
                    raise httpx.ReadError(f"the answer is larger than {LARGEST_RESPONSE >> 20} MiB")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("timed out")
    except httpx.HTTPError as error:
        raise RuntimeCode.HTTP_FAILED(f"{request.headers['Host']} gave no answer: {error}") from None
    headers = [pair for pair in response.headers.multi_items() if pair[0] != "content-encoding"]
    return httpx.Response(response.status_code, headers=headers, content=bytes(body))


def require_public(run: Run, request: "httpx.Request") -> None:
    """Only the owner's components, or anybody's for a listed host, may call what the internet cannot reach."""
    host = request.url.host
    if run.job.principal.is_owner or host in run.job.platform.settings.private_hosts:
        return
    try:
        addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(request.url.raw_host, None)]
    except OSError as error:
        raise RuntimeCode.HTTP_FAILED(f"{host} has no address: {error}") from None
    if not all(address.is_global for address in addresses):
        raise RuntimeCode.HOST_REFUSED(f"{host} is not public, and not among the platform's privateHosts")
    # Connect to the address that was checked, whatever the name says the next time.
    request.url = request.url.copy_with(host=str(min(addresses, key=lambda address: address.version)))
    request.extensions["sni_hostname"] = host


_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@cache
def _tls() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
