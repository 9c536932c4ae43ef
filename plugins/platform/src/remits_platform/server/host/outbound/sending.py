"""The one way in which the platform's HTTP leaves."""

import random
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING

from remits_cli import RemitsError, __version__
from remits_platform.codes import PlatformCode
from remits_platform.server.store.engine import in_utc, now

if TYPE_CHECKING:
    import httpx

LARGEST_RESPONSE = 10 << 20
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def send_request(request: "httpx.Request", seconds: float) -> "httpx.Response":
    """`admit_host` it first, unless the settings gave the URL. Follows no redirect. No answer raises `HTTP_FAILED`."""
    with streamed_request(request, seconds) as (response, chunks):
        return whole_response(response, chunks)


@contextmanager
def streamed_request(request: "httpx.Request", seconds: float) -> Iterator[tuple["httpx.Response", Iterator[bytes]]]:
    """As `send_request`, for an answer of any size: its head, and its body in decoded pieces."""
    import httpx

    def in_time(response: httpx.Response) -> Iterator[bytes]:
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("timed out")
            yield chunk

    deadline = time.monotonic() + seconds
    request.extensions["timeout"] = httpx.Timeout(max(seconds, 0.001)).as_dict()
    request.headers.setdefault("User-Agent", f"remits-cli/{__version__}")  # GitHub, for one, refuses a request without.
    try:
        with httpx.Client(verify=_tls(), trust_env=request.url.host not in _LOOPBACK) as client:
            response = client.send(request, stream=True)
            yield response, in_time(response)
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # It reads a `Location` even where it follows none.
        raise PlatformCode.HTTP_FAILED(f"{request.headers['Host']} gave no answer: {error}") from error


def whole_response(response: "httpx.Response", chunks: Iterator[bytes]) -> "httpx.Response":
    """Reads a streamed answer into memory, unless it is too large for that."""
    import httpx

    body = bytearray()
    for chunk in chunks:
        if len(body) + len(chunk) > LARGEST_RESPONSE:
            host = response.request.headers["Host"]
            raise PlatformCode.HTTP_FAILED(f"the answer of {host} is larger than {LARGEST_RESPONSE >> 20} MiB")
        body += chunk
    headers = [pair for pair in response.headers.multi_items() if pair[0] != "content-encoding"]
    return httpx.Response(response.status_code, headers=headers, content=bytes(body))


def lost_connection(error: RemitsError) -> bool:
    """Whether a request failed because its connection could not be made, or broke. A bad certificate is neither."""
    import httpx

    is_lost = isinstance(error.__cause__, httpx.NetworkError | httpx.RemoteProtocolError)
    return is_lost and "CERTIFICATE_VERIFY_FAILED" not in error.message


def never_connected(error: RemitsError) -> bool:
    """Whether a request failed before any of it had left."""
    import httpx

    return isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)


def turned_away(response: "httpx.Response") -> bool:
    """Whether the other side was too busy to look at the request."""
    return response.status_code in (429, 503)


class RequestRetries:
    """Spaces the attempts at one request, all within `seconds`."""

    def __init__(self, most: int, seconds: float, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        self._most, self._made, self._is_cancelled = most, 0, is_cancelled
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        """For all that remains, pauses included."""
        return self._deadline - time.monotonic()

    def send(
        self, request: "httpx.Request", is_busy: Callable[["httpx.Response"], bool] = turned_away
    ) -> "httpx.Response":
        """As `send_request`, and again for as long as the answer is busy."""
        response = send_request(request, self.seconds_left)
        while is_busy(response) and self.again(response.headers.get("Retry-After")):
            response = send_request(request, self.seconds_left)
        return response

    def again(self, retry_after: str | None = None, *, waits: bool = True) -> bool:
        """Wait, as long as the header `Retry-After` says if given. False, at once, if no attempt is left or fits."""
        usual = min(FIRST_PAUSE_SECONDS * 2**self._made, LONGEST_PAUSE_SECONDS) * random.uniform(0.75, 1)  # noqa: S311
        pause = usual if (asked := seconds_in(retry_after)) is None else asked
        if self._made >= self._most or pause >= self.seconds_left:
            return False
        self._made, end = self._made + 1, time.monotonic() + pause * waits
        while (left := end - time.monotonic()) > 0 and not self._is_cancelled():
            time.sleep(min(left, 0.2))
        return not self._is_cancelled()


def seconds_in(retry_after: str | None) -> float | None:
    """The header is a number of seconds, or a date."""
    with suppress(ValueError):
        return seconds if (seconds := float(retry_after or "")) >= 0 else None
    with suppress(ValueError, OverflowError):
        return max(0, (in_utc(parsedate_to_datetime(retry_after or "")) - now()).total_seconds())
    return None


@cache
def _tls() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
