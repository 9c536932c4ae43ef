"""Serves an `Endpoint`. Sign-in, authorization, the transaction and idempotency happen here, for every route."""

import logging
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple, Self, TypeVar

import fastapi
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from pydantic_core import to_json
from sqlalchemy.exc import OperationalError
from starlette.requests import ClientDisconnect

from remits_cli import Code, DataMode, Endpoint, Exit, Model, RemitsError, World
from remits_cli.fields import Id, Label
from remits_cli.hosting import IDEMPOTENCY_HEADER, TRACE_HEADER
from remits_platform.codes import PlatformCode
from remits_platform.server.requests.call import AlreadyAnswered, Call
from remits_platform.server.requests.threads import RequestThreads, run_quick
from remits_platform.server.store.engine import cause
from remits_platform.server.store.faults import fault_of

Request = TypeVar("Request", bound=Model | None)
Response = TypeVar("Response", bound=Model)

log = logging.getLogger(__name__)

# 404 is kept for a route that no installed plugin serves.
_STATUSES = {
    Exit.BAD_INPUT: HTTPStatus.BAD_REQUEST,
    Exit.REFUSED: HTTPStatus.CONFLICT,
    Exit.NOT_ALLOWED: HTTPStatus.FORBIDDEN,
    Exit.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.NOT_SIGNED_IN.name: HTTPStatus.UNAUTHORIZED,
    PlatformCode.RATE_LIMITED.name: HTTPStatus.TOO_MANY_REQUESTS,
    PlatformCode.STORE_FULL.name: HTTPStatus.INSUFFICIENT_STORAGE,
    PlatformCode.STORE_DAMAGED.name: HTTPStatus.INTERNAL_SERVER_ERROR,
    PlatformCode.TOOL_ERROR.name: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.INTERNAL_ERROR.name: HTTPStatus.INTERNAL_SERVER_ERROR,
}


class WorldQuery(Model):
    """The world that the client asks for."""

    data_mode: DataMode = DataMode.TEST
    repo_account_id: Id | None = None
    execution_account_id: Id | None = None
    target_account_id: Id | None = None
    git_branch: Label | None = None
    component_branch: Label | None = None
    workspace: Label | None = None
    checkout_id: Label | None = None
    workstream_id: Label | None = None
    actor: Label | None = None
    adapters: Label | None = None
    account_uid: Label | None = None

    @classmethod
    def of(cls, http: fastapi.Request) -> Self:
        try:
            return cls.model_validate({name: value for name, value in http.query_params.items() if value})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    def world(self) -> World:
        claimed = {name: getattr(self, name) for name in WorldQuery.model_fields if name != "account_uid"}
        claimed["execution_account_id"] = self.execution_account_id or self.repo_account_id
        return World(**claimed)


class ServedEndpoint(NamedTuple):
    endpoint: Endpoint[Any, Any]
    rule: Callable[..., object]
    view: Callable[[fastapi.Request], Awaitable[fastapi.Response]]


class Routes:
    """A server half's endpoints. Decorate each rule with `serve`."""

    def __init__(self) -> None:
        self.router = fastapi.APIRouter()
        """For what is no `Endpoint`, such as a page or a webhook."""
        self.served: list[ServedEndpoint] = []

    def serve(
        self,
        endpoint: Endpoint[Request, Response],
        *,
        keep_answer: bool = True,
        routine: bool = False,
        slow: bool = False,
        subject: Callable[[Request], str] | None = None,
    ) -> Callable[[Callable[[Call, Request], Response]], Callable[[Call, Request], Response]]:
        """Decorate the rule that answers an endpoint.

        keep_answer: turn it off for an answer that holds a secret.
        routine: a heartbeat or the like. Any other prod write gets a receipt, if its rule wrote none.
        slow: it may wait for component code, git or the like, so it gets threads of its own.
        subject: names the one thing that a request changes, for tokens that were delegated for that thing.
        """

        def register(rule: Callable[[Call, Request], Response]) -> Callable[[Call, Request], Response]:
            def answer(http: fastapi.Request, sent: bytes) -> fastapi.Response:
                headers, call, claim, request = http.headers, None, WorldQuery.of(http), _parsed(endpoint, sent)
                key = headers.get(IDEMPOTENCY_HEADER, "")[:100] if keep_answer and endpoint.effect.writes else ""
                trace_id = headers.get(TRACE_HEADER, "")[:64] or secrets.token_hex(16)
                try:
                    with (
                        http.app.state.platform.telemetry.span(
                            endpoint.path, trace_id, account_id=claim.repo_account_id, data_mode=claim.data_mode.value
                        ),
                        Call(
                            http.app.state.platform,
                            endpoint.effect,
                            claim.world(),
                            headers.get("Authorization", ""),
                            trace_id,
                            key and f"{endpoint.route}:{key}",
                            subject(request) if subject else None,
                            account_uid=claim.account_uid,
                            is_slow=slow,
                        ) as call,
                    ):
                        call.platform.admit(claim.repo_account_id, call.principal.user_id)
                        result = rule(call, request)
                        if call.audited and not (call.has_receipt or routine):
                            call.receipt(endpoint.route, {"subject": subject(request)} if subject else {})
                        body = to_json({"result": result, "world": call.world_facts(), "warnings": call.warnings})
                        call.keep_answer(body)
                except AlreadyAnswered as earlier:
                    body = earlier.body
                except Exception as error:
                    return refusal(coded(error, trace_id), call)
                return fastapi.Response(body, media_type="application/json")

            threads = RequestThreads()

            async def view(http: fastapi.Request) -> fastapi.Response:
                try:
                    work = partial(answer, http, await http.body())
                    return await (threads.run(http.app.state.platform, work) if slow else run_quick(work))
                except ClientDisconnect:
                    return refusal(Code.USAGE("The request was cut off."))
                except RemitsError as busy:
                    return refusal(busy)

            self.served.append(ServedEndpoint(endpoint, rule, view))
            return rule

        return register


async def body_of(http: fastapi.Request, largest: int) -> bytes:
    """For a route that strangers can reach, and that takes less than the platform's own limit."""
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > largest:
            raise Code.USAGE(f"The body is larger than {largest >> 20} MiB.")
    return bytes(body)


def refusal(error: RemitsError, call: Call | None = None, status: int | None = None) -> fastapi.Response:
    """The HTTP response for an error."""
    body = {
        "error": {
            "code": error.code,
            "message": error.message.encode(errors="backslashreplace").decode(),
            "exitCode": error.exit_code,
            "fix": error.fix,
            "nextActions": error.next_actions,
        },
        "result": error.result,
        "world": call.world_facts() if call else {},
        "warnings": call.warnings if call else [],
    }
    status = status or _STATUSES.get(error.code) or _STATUSES.get(error.exit_code, HTTPStatus.UNPROCESSABLE_ENTITY)
    headers = {"Retry-After": "1"} if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE) else None
    return fastapi.Response(to_json(body), status, headers, media_type="application/json")


def coded(error: Exception, trace_id: str) -> RemitsError:
    """Any exception as a coded error. A bug's cause goes to the log, and not to the caller."""
    if isinstance(error, RemitsError):
        return error
    if fault := fault_of(error):
        log.error("Request %s failed: %s", trace_id, fault.message)
        return fault
    if isinstance(error, OperationalError):
        log.warning("Request %s failed: %s", trace_id, cause(error))
        return PlatformCode.TRANSIENT(f"The platform's database is not available (trace {trace_id}).")
    log.error("Request %s failed", trace_id, exc_info=error)
    return Code.INTERNAL_ERROR(
        f"The platform failed (trace {trace_id}).", fix="Its log has the cause: remits-cli platform logs"
    )


def _parsed(endpoint: Endpoint[Any, Any], body: bytes) -> Any:
    try:
        return endpoint.request.model_validate_json(body) if endpoint.method == "POST" else None
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
