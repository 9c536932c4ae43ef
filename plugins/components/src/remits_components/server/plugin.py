from collections.abc import Iterator
from pathlib import Path

from remits_cli import Model
from remits_cli.activity import Section
from remits_components.declarations import FAMILIES, LANGUAGES, ComponentFamily, Language
from remits_components.server.hookspecs import ComponentsHooks
from remits_components.server.landing import mirror, sync_routes
from remits_components.server.lanes import activity, browsing, inspection_routes, lane_routes, snapshots
from remits_components.server.lanes.contents import LaneSettings, lane_id
from remits_components.server.library.gate import ImportGate
from remits_components.server.packages import distribution
from remits_components.server.packages.installer import PackageSettings
from remits_components.server.packages.routes import routes as package_routes
from remits_components.server.receipts import ToolCallFacts
from remits_components.server.source.branches import component_branch
from remits_components.server.source.receipts import StageFacts
from remits_components.server.source.search_sources import COMPONENTS, LANDINGS
from remits_components.server.tools import accounts, cache, editing, sources
from remits_components.server.variants import variant_routes
from remits_platform.server.calls import Call, LiveCheck
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import ActivityScope, Chore, Migrations, Platform, SearchSource, TaskFamily, hookimpl
from remits_platform.server.offers import Tool
from remits_platform.server.routing import Routes


@hookimpl
def remits_hookspecs() -> object:
    return ComponentsHooks


@hookimpl
def remits_component_families() -> Iterator[ComponentFamily]:
    yield from FAMILIES


@hookimpl
def remits_languages() -> Iterator[Language]:
    yield from LANGUAGES


@hookimpl
def remits_routes() -> Iterator[Routes]:
    yield from (lane_routes.routes, sync_routes.routes, variant_routes.routes, inspection_routes.routes)
    yield from (browsing.routes, package_routes)


@hookimpl
def remits_migrations() -> Iterator[Migrations]:
    yield Migrations("components", Path(__file__).with_name("migrations"), rebuilds={"0003": snapshots.list_snapshots})


@hookimpl
def remits_tasks() -> Iterator[TaskFamily]:
    yield sync_routes.QUEUED_SYNC


@hookimpl
def remits_settings() -> Iterator[type[Model]]:
    yield from (LaneSettings, PackageSettings)


@hookimpl
def remits_world_facts(db: Transaction, call: Call) -> Iterator[tuple[str, object]]:
    if call.claim.repo_account_id is not None:
        yield "laneId", lane_id(call)
        yield "componentBranch", component_branch(db, call.claim)


@hookimpl
def remits_live_checks(account_id: int) -> Iterator[LiveCheck]:
    yield ImportGate(account_id)


@hookimpl
def remits_activity(db: Transaction, scope: ActivityScope) -> Iterator[Section]:
    yield activity.lanes(db, scope)


@hookimpl
def remits_tools() -> Iterator[Tool]:
    for module in (accounts, cache, editing, sources):
        yield from module.TOOLS


@hookimpl
def remits_account_deletion(platform: Platform, db: Transaction) -> None:
    db.after_commit.append(lambda: mirror.remove_orphans(platform))


@hookimpl
def remits_chores(platform: Platform) -> Iterator[Chore]:
    yield Chore("tidy the mirrors", 3600, mirror.tidy)
    yield Chore("expire lane snapshots", platform.settings.expiry_seconds, snapshots.expire_snapshots)
    # Each process has a disk of its own, and chores of one name never run at once.
    here = f" on {platform.node_id}" if platform.team else ""
    yield Chore(f"remove unused packages{here}", 3600, distribution.expire_sets)
    if platform.team:
        yield Chore(f"install packages{here}", distribution.LOOK_SECONDS, distribution.install_what_is_asked)


@hookimpl
def remits_routine_receipts() -> Iterator[str]:
    yield from (StageFacts.kind, "clear", ToolCallFacts.kind)


@hookimpl
def remits_search_sources() -> Iterator[SearchSource]:
    yield from (LANDINGS, COMPONENTS)
