from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from remits_cli.activity import Section
from remits_components.contract import Problem
from remits_components.server.api import ComponentDefinition, Family, Resolver, TestedContent, check_settings
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import (
    ActivityScope,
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
from remits_runtime.server.api import Run, ToolUse
from remits_testing.server import routes, tools
from remits_testing.server.footprints.store import tested_content
from remits_testing.server.hookspecs import TestingHooks
from remits_testing.server.results import activity, history
from remits_testing.server.results.search_source import FAILURES
from remits_testing.server.running import context, suites
from remits_testing.server.running.trials import SuiteSettings
from remits_testing.server.tables import CaseRecord, SuiteFootprints


@hookimpl
def remits_hookspecs() -> object:
    return TestingHooks


@hookimpl
def remits_context_calls() -> Iterator[ContextCall[Run]]:
    yield from context.CALLS


@hookimpl
def remits_tools() -> Iterator[Tool[ToolUse]]:
    yield from tools.TOOLS


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (routes.routes, history.routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("testing", Path(__file__).with_name("migrations"))


@hookimpl
def remits_tasks() -> Iterator[TaskFamily]:
    yield TaskFamily(suites.FAMILY, suites.carry_out, describe=suites.describe)


@hookimpl
def remits_source_checks(definition: ComponentDefinition) -> Iterator[Problem]:
    if definition.family is Family.TEST:
        yield from check_settings(definition, SuiteSettings)


@hookimpl
def remits_activity(db: Transaction, scope: ActivityScope) -> Iterator[Section]:
    yield activity.runs(db, scope)


@hookimpl
def remits_copies(scope: DataScope) -> Iterator[Copies]:
    said = [
        f"result.{part}" for part in ("error", "expression", "values", "traceback", "report", "logs", "http", "output")
    ]
    yield Copies("test results", CaseRecord, [CaseRecord.task_id.in_(scope.tasks)], said)


@hookimpl
def remits_tested_content(db: Transaction, account_id: int, resolver: Resolver) -> Iterator[TestedContent]:
    yield tested_content(db, account_id, resolver)


@hookimpl
def remits_retention(platform: Platform) -> Iterator[Retention]:
    yield Retention(SuiteFootprints, SuiteFootprints.updated_at, timedelta(days=platform.settings.test_run_days))


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield FAILURES
