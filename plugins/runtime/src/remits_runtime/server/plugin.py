from collections.abc import Iterator, Mapping
from pathlib import Path

from remits_components.contract import Problem
from remits_components.server.definitions import Definition
from remits_platform.server.calls import Call
from remits_platform.server.hooks import Migrations, hookimpl
from remits_platform.server.offers import ContextCall
from remits_platform.server.routing import Routes
from remits_runtime.contract import WORKERS, Workers
from remits_runtime.server import context, documents, groovy, python, schemas
from remits_runtime.server.confinement import can_confine
from remits_runtime.server.hooks import Hooks, Runner
from remits_runtime.server.runs import Run

routes = Routes()


@routes.serve(WORKERS)
def workers(call: Call, _: None) -> Workers:
    """What the platform can run, and whether it confines it."""
    return Workers(
        languages=[runner.language for runner in call.platform.gather("remits_runners") if not runner.missing],
        confined=can_confine(),
    )


@hookimpl
def remits_hookspecs() -> object:
    return Hooks


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield routes


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("runtime", Path(__file__).with_name("migrations"))


@hookimpl
def remits_source_checks(definition: Definition, texts: Mapping[str, str]) -> Iterator[Problem]:
    for field, file in definition.files.items():
        if file.path.lower().endswith(".py"):
            yield from python.check(file.path, texts[field])
        elif file.path.lower().endswith(".json"):
            yield from schemas.check(file.path, texts[field], is_schema=field != "previewData")


@hookimpl
def remits_context_calls() -> Iterator[ContextCall[Run]]:
    yield from (*context.CALLS, *documents.CALLS)


@hookimpl
def remits_runners() -> Iterator[Runner]:
    yield from (python.runner(), groovy.runner())
