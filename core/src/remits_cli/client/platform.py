"""The one client of a platform: typed calls over HTTP, retried safely."""

import json
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpcore

from remits_cli import __version__
from remits_cli.client import PROTOCOL
from remits_cli.client.connections import FAILURES, WholeResponse, exchange
from remits_cli.client.endpoints import Endpoint, Request, Response
from remits_cli.client.network import Route, route_to
from remits_cli.client.protocol import (
    IDEMPOTENCY_HEADER,
    MAX_BODY_BYTES,
    META_PATH,
    PROTOCOL_HEADER,
    TRACE_HEADER,
    WHOAMI,
)
from remits_cli.envelope.codes import Code
from remits_cli.envelope.errors import Exit, NextAction, RemitsError
from remits_cli.envelope.redaction import Redactor
from remits_cli.plugins.catalog import not_installed
from remits_cli.world.resolution import EMBEDDED, World

PAUSES = (0.05, 0.25, 1.0)
LONGEST_PAUSE = 10
TRANSIENT_STATUSES = frozenset({429, 502, 503, 504})
_HEADERS = {"User-Agent": f"remits-cli/{__version__}", "Accept": "*/*"}
_CLAIMED_BY_CLIENT_ALONE = ("host", "baseUrl", "accountId", "laneId")


class Exchange(NamedTuple):
    """One request, and the response or the error that it met."""

    method: str
    url: str
    body: bytes
    outcome: WholeResponse | Exception
    seconds: float


@dataclass
class PlatformClient:
    """Calls the platform of one world. Commands have theirs as `app.client`."""

    claim: World
    env: Mapping[str, str]
    redactor: Redactor
    minted: set[str]
    """Gets the tokens that the platform made for this command, which alone may be shown."""
    timeout: float
    prod_ceiling: str | None
    account_uid: str | None
    locate: Callable[[], str]
    """Gives the host's URL as it is now."""
    token_for: Callable[[str | None], str]
    """Gives the token to send, given one that was rejected or None."""
    on_answer: Callable[[Mapping[str, Any], Sequence[str]], None]
    """Takes what the platform says of the world, and its warnings."""
    on_exchange: Callable[[Exchange], None]

    def __post_init__(self) -> None:
        self.trace_id = os.urandom(16).hex()
        self._token: str | None = None
        self._host: tuple[str, Route] | None = None
        self._url = self.claim.base_url

    def call(self, endpoint: Endpoint[Request, Response], request: Request, *, token: str | None = None) -> Response:
        """Call an endpoint in the client's world, as the signed-in user unless a `token` is given."""
        body = b"" if request is None else request.model_dump_json().encode()
        if len(body) > MAX_BODY_BYTES:
            raise Code.USAGE(f"The request is {len(body) >> 20} MiB, and the limit is {MAX_BODY_BYTES >> 20} MiB.")
        # Every attempt carries the same key, so the platform applies a write once.
        key = {IDEMPOTENCY_HEADER: os.urandom(16).hex()} if endpoint.effect.writes else {}
        target = f"{endpoint.path}?{urlencode(self.query())}"

        def send() -> tuple[str, WholeResponse]:
            headers = self.headers(token) | key | {"Content-Type": "application/json"}
            return headers["Authorization"], self._send(endpoint.method, target, headers, body)

        sent, response = send()
        if response.status == 401 and PROTOCOL_HEADER.lower() in response.headers and not token:
            # Another thread may have replaced the client's token since this one was sent.
            self._token = self.token_for(sent.removeprefix("Bearer ").partition("~")[0])
            _, response = send()
        return self._read(endpoint, response)

    def submit(self, path: str, form: Mapping[str, str]) -> dict[str, Any]:
        """Post a form without a token, as OAuth does. Its refusals are answers too."""
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        answer = self._document(path, self._send("POST", path, headers, urlencode(form).encode()))
        if isinstance(answer.get("error"), dict):
            raise _refusal(answer["error"])
        return answer

    def renew_token(self) -> bool:
        """After a refusal that gave no reason. Returns whether the token was stale, or raises the real reason."""
        before = self._token
        self.call(WHOAMI, None)
        return self._token != before

    def require_protocol(self) -> str:
        """Check, without sending a token, that the host is a platform of ours. Returns its URL."""
        response = self._send("GET", META_PATH)
        if response.status in TRANSIENT_STATUSES:
            raise _not_a_platform(META_PATH, response)
        with suppress(ValueError, KeyError, TypeError):
            if json.loads(response.content)["protocol"] == PROTOCOL:
                return str(self._url)
        raise Code.HOST_NOT_SUPPORTED(
            f"{self._url} does not speak {PROTOCOL}: {META_PATH} answered HTTP {response.status}.",
            fix="Check the URL. The hosted Remits service is not supported.",
        )

    def headers(self, token: str | None = None) -> dict[str, str]:
        ceiling = f"~{self.prod_ceiling}" if token is None and self.prod_ceiling else ""
        if token is None:
            token = self._token = self._token or self.token_for(None)
        self.redactor.learn(token)
        return {"Authorization": f"Bearer {token}{ceiling}", TRACE_HEADER: self.trace_id}

    def query(self) -> dict[str, Any]:
        """The world as query parameters, for the platform to check and complete."""
        fields = (self.claim.to_json() | {"accountUid": self.account_uid}).items()
        return {key: value for key, value in fields if value is not None and key not in _CLAIMED_BY_CLIENT_ALONE}

    def find_host(self) -> tuple[str, Route]:
        """The URL, and the way there. Ask before each connection: the embedded platform may have moved."""
        url = self._url = self.locate()
        return url, route_to(url, {} if self.claim.host == EMBEDDED else self.env)

    def _send(self, method: str, target: str, headers: Mapping[str, str] = {}, body: bytes = b"") -> WholeResponse:
        pauses, path = list(PAUSES), target.partition("?")[0]
        while True:
            try:
                # The embedded platform is looked up for each request: a port that it has left must not get a token.
                if self._host is None or self.claim.host == EMBEDDED:
                    self._host = self.find_host()
                url, route, started = self._host[0] + target, self._host[1], time.monotonic()
                response = exchange(route, method, url, {**_HEADERS, **headers}, body, self.timeout)
            except ValueError as error:
                raise Code.BAD_NETWORK_SETTINGS(f"The host or its proxy is not a URL: {error}.") from error
            except FAILURES as error:
                self.on_exchange(Exchange(method, url, body, error, time.monotonic() - started))
                if isinstance(error, httpcore.TimeoutException):
                    raise Code.TIMEOUT(
                        f"{self._url} did not answer {path} in time. A write may still have happened.",
                        fix="Check its effect before repeating it. --timeout-ms allows longer.",
                    ) from error
                if not pauses or "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise Code.UNREACHABLE(
                        f"Could not reach {self._url}: {error}",
                        fix="Check the URL, the network, HTTPS_PROXY and SSL_CERT_FILE. A sandbox may be in the way.",
                    ) from error
                time.sleep(pauses.pop(0))
                continue
            self.on_exchange(Exchange(method, url, body, response, time.monotonic() - started))
            asked = response.headers.get("retry-after", "")
            wait = int(asked) if asked.isdecimal() else 0
            if response.status not in TRANSIENT_STATUSES or not pauses or wait > LONGEST_PAUSE:
                return response
            time.sleep(max(pauses.pop(0), wait))

    def _document(self, path: str, response: WholeResponse) -> dict[str, Any]:
        if response.headers.get(PROTOCOL_HEADER.lower()) != PROTOCOL:
            raise _not_a_platform(path, response)
        if response.status == 404:
            raise not_installed(path.split("/")[2], f"On {self._url}, {path}")
        try:
            document: dict[str, Any] = json.loads(response.content)
        except ValueError:
            raise _not_a_platform(path, response) from None
        return document

    def _read(self, endpoint: Endpoint[Request, Response], response: WholeResponse) -> Response:
        answer = self._document(endpoint.path, response)
        self.on_answer(answer.get("world") or {}, answer.get("warnings", ()))
        if response.status < 300:
            try:
                parsed = endpoint.response.model_validate(answer["result"])
            except ValueError as error:
                raise Code.BAD_RESPONSE(
                    f"The answer to {endpoint.path} has another shape than this version expects.",
                    fix="Install the same version of remits-cli as the platform runs.",
                ) from error
            if isinstance(token := getattr(parsed, "token", None), str):
                self.minted.add(token)
            return parsed
        result = answer.get("result")
        with suppress(ValueError):
            result = endpoint.response.model_validate(result)
        raise _refusal(answer["error"], result)


def _refusal(problem: dict[str, Any], result: object = None) -> RemitsError:
    return RemitsError(
        problem["code"],
        problem["message"],
        Exit(problem["exitCode"]),
        fix=problem["fix"],
        result=result,
        next_actions=[NextAction(tuple(argv), description) for argv, description in problem["nextActions"]],
    )


def _not_a_platform(path: str, response: WholeResponse) -> RemitsError:
    redirect = f" to {response.headers.get('location')}, which was not followed" if response.status // 100 == 3 else ""
    said = f"Something other than the platform answered {path}: HTTP {response.status}{redirect}."
    return Code.BAD_RESPONSE(said, fix="Check --base-url and any proxy in between, then try again.")
