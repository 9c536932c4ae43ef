"""How to reach a host. HTTP and WebSocket both take the proxy and the trusted CAs from here."""

import ipaddress
import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from remits_cli.envelope.codes import Code
from remits_cli.local.state import stamps


class Route(NamedTuple):
    proxy: str | None
    tls: ssl.SSLContext | None


def route_to(url: str, env: Mapping[str, str]) -> Route:
    target = urlsplit(url)
    if travels_in_clear(url):
        raise Code.INSECURE_HOST(f"{url} is plain HTTP, so a token would travel in clear.", fix="Use its https:// URL.")
    proxy = _proxy(url, env)
    if target.scheme == "http" and proxy and not is_loopback(urlsplit(proxy).hostname):
        proxy = None  # This machine's loopback is not the proxy's, and the token would leave it.
    if target.scheme == "http" and not (proxy or "").startswith("https:"):
        # Loading CAs takes longer than a whole request on loopback.
        return Route(proxy, None)
    return Route(proxy, trusted_cas(env))


def trusted_cas(env: Mapping[str, str]) -> ssl.SSLContext:
    """A process loads them once, and again when their file or folder changes."""
    import certifi

    folder = env.get("SSL_CERT_DIR") or None
    file = env.get("SSL_CERT_FILE") or (None if folder else certifi.where())
    try:
        return _trusting(file, folder, *stamps(filter(None, [file, folder])).values())
    except OSError as error:
        raise Code.BAD_NETWORK_SETTINGS(f"SSL_CERT_FILE names {file}, which cannot be loaded: {error}.") from error


@lru_cache(maxsize=64)
def is_loopback(host: str | None) -> bool:
    """Whether a host name or address is this machine's."""
    return host == "localhost" or _within(host, "127.0.0.0/8", "::1")


def travels_in_clear(url: str) -> bool:
    """Whether a request to this URL would leave the machine unencrypted."""
    target = urlsplit(url)
    return target.scheme == "http" and not is_loopback(target.hostname)


@lru_cache(maxsize=4)
def _trusting(file: str | None, folder: str | None, *_changed: int) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=file, capath=folder)


def _proxy(url: str, env: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return env.get(name) or env.get(name.upper(), "")

    target = urlsplit(url)
    proxy, exempt = setting(f"{target.scheme}_proxy") or setting("all_proxy"), setting("no_proxy")
    if not proxy:
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    if proxy_bypass_environment(target.netloc, {"no": exempt}) or _within(target.hostname, *exempt.split(",")):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise Code.BAD_NETWORK_SETTINGS(
            f"The proxy {proxy} is not an HTTP proxy.", fix=f"Name an HTTP proxy, or add {target.hostname} to NO_PROXY."
        )
    return proxy


def _within(host: str | None, *networks: str) -> bool:
    for network in networks:
        with suppress(ValueError):
            if ipaddress.ip_address(host or "") in ipaddress.ip_network(network.strip(" []"), strict=False):
                return True
    return False
