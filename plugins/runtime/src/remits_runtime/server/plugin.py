from collections.abc import Iterator, Mapping
from pathlib import Path

from remits_cli import RemitsError
from remits_components.contract import Problem
from remits_components.server.api import README, ComponentDefinition, Language
from remits_platform.server.calls import Call, LiveCheck
from remits_platform.server.hooks import (
    Chore,
    Copies,
    DataScope,
    Migrations,
    Platform,
    Retention,
    SearchSource,
    TaskFamily,
    hookimpl,
)
from remits_platform.server.offers import ContextCall, Tool
from remits_platform.server.routing import Routes
from remits_runtime.codes import RuntimeCode
from remits_runtime.contract import WORKERS, Workers
from remits_runtime.server.documents import schemas, storage
from remits_runtime.server.documents.calls import reading, writing
from remits_runtime.server.durable import approvals, events, maps, signals, simulation, steps, waits
from remits_runtime.server.files import calls as file_calls
from remits_runtime.server.guides import GUIDES
from remits_runtime.server.hookspecs import ModelProvider, Runner, RuntimeHooks
from remits_runtime.server.http.inbound import calls as request_calls
from remits_runtime.server.http.inbound import deliveries, url_routes
from remits_runtime.server.http.inbound import settings as request_settings
from remits_runtime.server.http.outbound import mocks, rest
from remits_runtime.server.http.pages import templates
from remits_runtime.server.models import agents, ai, providers
from remits_runtime.server.records import copies, retention, timeline
from remits_runtime.server.runs import background, context, sidecars
from remits_runtime.server.runs.run import Run
from remits_runtime.server.schema_changes.gate import SchemaGate
from remits_runtime.server.settings import RuntimeSettings
from remits_runtime.server.tools import documents, logs, patching, records, running, sessions, toolbox, warehouse
from remits_runtime.server.tools.toolbox import ToolUse
from remits_runtime.server.workers import groovy, python
from remits_runtime.server.workers.confinement import can_confine, confinement_fault
from remits_runtime.server.workers.launcher import inherited_limits
from remits_runtime.server.workers.runners import runners_of

routes = Routes()


@routes.serve(WORKERS)
def workers(call: Call, _: None) -> Workers:
    """What the platform can run, and whether it confines it."""
    return Workers(
        languages=[runner.language for runner in runners_of(call.platform) if not runner.missing],
        confined=can_confine(),
        fault=confinement_fault(),
        inherited_limits=inherited_limits(),
    )


@hookimpl
def remits_hookspecs() -> object:
    return RuntimeHooks


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (routes, url_routes.routes)


@hookimpl
def remits_team_obstacles() -> Iterator[RemitsError]:
    if fault := confinement_fault():
        yield RuntimeCode.UNCONFINED(
            f"Component code cannot be confined here, because {fault.cause}. "
            "It could read the platform's settings and database.",
            fix=fault.fix,
        )


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("runtime", Path(__file__).with_name("migrations"), rebuilds={"0003": storage.reindex})


@hookimpl
def remits_source_checks(definition: ComponentDefinition, texts: Mapping[str, str]) -> Iterator[Problem]:
    yield from sidecars.check(definition, texts)
    yield from request_settings.check(definition)
    for field, file in definition.files.items():
        if file.path.lower().endswith(".py"):
            yield from python.check(file.path, texts[field])
        elif file.path.lower().endswith(".json") and field in ("schema", "inputSchema", "previewData"):
            yield from schemas.check(file.path, texts[field], is_schema=field != "previewData")
        elif field in ("html", "prompt") and file.path != README:
            yield from templates.check(file.path, texts[field])


@hookimpl
def remits_live_checks(call: Call, account_id: int) -> Iterator[LiveCheck]:
    yield SchemaGate(call, account_id)


@hookimpl
def remits_tasks(platform: Platform) -> Iterator[TaskFamily]:
    for family in (background.EVENT, background.RUN):
        yield background.durable_family(platform, family, background.carry_out, background.describe)
    yield maps.family(platform)
    yield from deliveries.families(platform)


@hookimpl
def remits_settings() -> Iterator[type[RuntimeSettings]]:
    yield RuntimeSettings


@hookimpl
def remits_retention(platform: Platform) -> Iterator[Retention]:
    yield from retention.retention_of(platform)


@hookimpl
def remits_chores(platform: Platform) -> Iterator[Chore]:
    yield Chore("remove old files", platform.settings.expiry_seconds, retention.remove_old_files)


@hookimpl
def remits_context_calls() -> Iterator[ContextCall[Run]]:
    for module in (
        agents,
        ai,
        context,
        reading,
        writing,
        file_calls,
        approvals,
        events,
        maps,
        simulation,
        steps,
        waits,
        request_calls,
        timeline,
        rest,
        mocks,
        templates,
        toolbox,
    ):
        yield from module.CALLS


@hookimpl
def remits_model_providers() -> Iterator[ModelProvider]:
    yield from providers.PROVIDERS


@hookimpl
def remits_runners() -> Iterator[Runner]:
    yield from (python.runner(), groovy.runner())


@hookimpl
def remits_languages(platform: Platform) -> Iterator[Language]:
    for runner in runners_of(platform):
        yield Language(runner.language, runner.extension)


@hookimpl
def remits_tools() -> Iterator[Tool[ToolUse]]:
    for module in (documents, logs, patching, records, running, sessions, warehouse):
        yield from module.TOOLS


@hookimpl
def remits_copies(platform: Platform, scope: DataScope) -> Iterator[Copies]:
    yield from copies.copies_in(platform, scope)


@hookimpl(optionalhook=True)
def remits_approval_answered(call: Call, account_id: int, key: str, answer: Mapping[str, object]) -> Iterator[str]:
    yield from signals.send(call.platform, call.db, account_id, call.world.data_mode.value, key, dict(answer))


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield GUIDES
