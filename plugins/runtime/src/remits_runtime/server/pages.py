"""An Embeddable: its server side runs on each request, and what it returns fills the page or answers its script."""

from typing import Any

from remits_cli import Effect
from remits_components.layout import Family
from remits_components.server.layers import Held
from remits_platform.server.offers import ContextCall
from remits_runtime.codes import RuntimeCode
from remits_runtime.server.readers import Delivery, Incoming
from remits_runtime.server.runs import Run
from remits_runtime.server.templates import fill


def server_side(run: Run, page: Held, incoming: Incoming) -> Any:
    has_source = "source" in page.definition.files
    return run.nested(page, "run", input=incoming.model_dump(exclude={"name"})) if has_source else None


def show(run: Run, page: Held, incoming: Incoming) -> str:
    data = server_side(run, page, incoming)
    if not isinstance(data, dict | None):
        raise RuntimeCode.BAD_CALL(f"the source of {page.definition.name} must return a map of variables, or nothing")
    return fill(run, page, data or {})


def visit(run: Run, call: Delivery) -> str:
    return show(run, run.require(Family.EMBEDDABLE, call.name), call)


CALLS = (ContextCall("page", Delivery, Effect.WRITE, visit),)
