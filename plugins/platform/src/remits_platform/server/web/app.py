"""The platform as an ASGI application."""

import time
import warnings
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic.warnings import UnsupportedFieldAttributeWarning
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from remits_cli import Code, Effect, RemitsError, __version__
from remits_cli.fields import explain
from remits_cli.hosting import META_PATH, PROTOCOL, PROTOCOL_HEADER
from remits_platform.contract import HEALTH_PATH, READY_PATH
from remits_platform.server.host.platform import Platform
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.error_pages import error_page, wants_page
from remits_platform.server.requests.routes import Routes, WorldQuery, coded, refusal
from remits_platform.server.web import events
from remits_platform.server.web.endpoints import EndpointsByPath, described

_PROTOCOL_MARK = (PROTOCOL_HEADER.lower().encode(), PROTOCOL.encode())


def create_app(platform: Platform) -> FastAPI:
    # FastAPI provokes this one, and hides it only for models that are not built on first use, as ours are.
    warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
    offered: list[Routes] = platform.gather("remits_routes")
    served = [each for routes in offered for each in routes.served]
    app = FastAPI(
        # Side by side they are matched several times as fast as in routers of their own.
        routes=[
            EndpointsByPath(served),
            *events.router.routes,
            *(route for each in offered for route in each.router.routes),
        ],
        title="remits-cli platform",
        version=__version__,
        openapi_url="/cli/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=platform.settings.request_mebibytes << 20,
        exception_handlers={HTTPException: _refused_by_http},
    )
    app.add_exception_handler(RequestValidationError, _bad_request)
    app.state.platform = platform
    app.add_api_route(META_PATH, meta)
    app.add_api_route(HEALTH_PATH, health)
    app.add_api_route(READY_PATH, ready)
    app.openapi = cache(partial(described, app, served))  # type: ignore[method-assign]
    return app


def uvicorn_config(app: ASGIApp, **options: Any) -> uvicorn.Config:
    usual: dict[str, Any] = {"lifespan": "off", "ws": "websockets-sansio", "log_config": None, "access_log": False}
    return uvicorn.Config(app, **usual | options)


async def health() -> dict[str, str]:
    """The process answers. It needs no token."""
    return {"status": "alive"}


def ready(request: Request) -> Response:
    """The process reaches its database, so it can be sent requests. It needs no token."""
    try:
        with request.app.state.platform.database.read() as db:
            db.execute(select(1))
    except DBAPIError as error:
        return refusal(coded(error, "readiness"))
    return JSONResponse({"status": "ready"})


async def meta() -> dict[str, str]:
    """The protocol that this host speaks. It needs no token."""
    return {"protocol": PROTOCOL, "version": __version__}


def _bad_request(request: Request, error: Any) -> Response:
    """Somebody who may not be here at all is told that, and not what a good request looks like."""
    try:
        with suppress(RequestValidationError):
            world = WorldQuery.of(request).world()
            Call(request.app.state.platform, Effect.READ, world, request.headers.get("Authorization", ""), "")
    except RemitsError as denial:
        return refusal(denial)
    return refusal(Code.USAGE(explain(error.errors())))


async def _refused_by_http(request: Request, error: Any) -> Response:
    if wants_page(request):
        return HTMLResponse(error_page(error.status_code), error.status_code)
    return refusal(Code.USAGE(error.detail), status=error.status_code)


class ConnectionTracker:
    """Marks every response as the platform's, so that clients can tell it from a proxy's, and notes who is inside."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.inside: Counter[str] = Counter()
        """Open connections, by `http` and `websocket`."""
        self.last_left = time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], _PROTOCOL_MARK]
            await send(message)

        self.inside[scope["type"]] += 1
        try:
            await self._app(scope, receive, marked)
        finally:
            self.inside[scope["type"]] -= 1
            self.last_left = time.monotonic()
