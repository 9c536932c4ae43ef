"""Finds an endpoint's view, and describes them all.

FastAPI's own routes would be tried one by one, and would build every model's validators at each start. So they are
made only for the description.
"""

from collections.abc import Sequence
from typing import Any, Generic

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.routing import BaseRoute, Match, Route
from starlette.types import Receive, Scope, Send

from remits_platform.server.requests.routes import Response, ServedEndpoint, WorldQuery


class ResponseBody(BaseModel, Generic[Response]):
    result: Response
    world: dict[str, Any]
    warnings: list[str]


class EndpointsByPath(BaseRoute):
    def __init__(self, served: Sequence[ServedEndpoint]) -> None:
        self._served = {each.endpoint.path: each for each in reversed(served)}
        self._routes: dict[str, Route] = {}

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if (path := scope["path"]) not in self._served:
            return Match.NONE, {}
        if path not in self._routes:
            endpoint, _, view = self._served[path]
            self._routes[path] = Route(path, view, methods=[endpoint.method])
        match, found = self._routes[path].matches(scope)
        return match, {**found, "route": self._routes[path]}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._routes[scope["path"]].handle(scope, receive, send)


def described(app: FastAPI, served: Sequence[ServedEndpoint]) -> dict[str, Any]:
    """In OpenAPI."""
    description = get_openapi(title=app.title, version=app.version, routes=[*map(_typed, served), *app.routes])
    world = WorldQuery.model_json_schema(ref_template="#/components/schemas/{model}")
    description["components"]["schemas"] |= world["$defs"]
    parameters = [{"name": name, "in": "query", "schema": each} for name, each in world["properties"].items()]
    for endpoint, *_ in served:
        description["paths"][endpoint.path][endpoint.method.lower()]["parameters"] = parameters
    return description


def _typed(served: ServedEndpoint) -> APIRoute:
    endpoint, rule, _ = served

    def with_body(request: Any) -> None: ...

    with_body.__annotations__["request"] = endpoint.request
    return APIRoute(
        endpoint.path,
        with_body if endpoint.method == "POST" else lambda: None,
        methods=[endpoint.method],
        name=rule.__name__,
        description=rule.__doc__,
        response_model=ResponseBody[endpoint.response],  # type: ignore[name-defined]
    )
