"""What contracts are made of. An `Endpoint` is declared once, called by the client and served by the platform."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from remits_cli.effects import Effect
from remits_cli.world import camel

PROTOCOL_HEADER = "Remits-Protocol"
TRACE_HEADER = "Remits-Trace-Id"
IDEMPOTENCY_HEADER = "Idempotency-Key"
MAX_BODY_BYTES = 64 << 20


class Model(BaseModel):
    """snake_case in Python, camelCase in JSON."""

    model_config = ConfigDict(
        alias_generator=camel, validate_by_name=True, serialize_by_alias=True, frozen=True, defer_build=True
    )


class Strict(Model):
    """For what people write: a misspelt key is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


Request = TypeVar("Request", bound=Model | None)
Response = TypeVar("Response", bound=Model)


@dataclass(frozen=True)
class Endpoint(Generic[Request, Response]):
    """A route under `/cli/`. It is a GET where `request` is `NoneType`, else a POST of the request as JSON."""

    route: str
    request: type[Request]
    response: type[Response]
    effect: Effect

    @property
    def path(self) -> str:
        return f"/cli/{self.route}"

    @property
    def method(self) -> str:
        return "POST" if issubclass(self.request, Model) else "GET"
