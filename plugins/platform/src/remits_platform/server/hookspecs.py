"""The hooks of the entry-point group `remits_cli.server`."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement

from remits_cli import RemitsError
from remits_cli.activity import Section
from remits_platform.server.admin.copies import Copies, DataScope
from remits_platform.server.host.activity import ActivityScope
from remits_platform.server.host.chores import Chore
from remits_platform.server.host.notifications import Notifier
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.plugins import hookspec
from remits_platform.server.host.retention import Retention
from remits_platform.server.host.search import SearchSource
from remits_platform.server.host.telemetry import Telemetry
from remits_platform.server.offers import ContextCall, Tool
from remits_platform.server.queue.tasks import TaskFamily
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.live_changes import LiveCheck
from remits_platform.server.requests.routes import Routes
from remits_platform.server.store.engine import Transaction
from remits_platform.server.store.migrate import Migrations


class PlatformHooks:
    @hookspec
    def remits_routes(self) -> Iterable[Routes]:
        """Serve endpoints."""

    @hookspec
    def remits_migrations(self) -> Iterable[Migrations]:
        """Create and change tables."""

    @hookspec
    def remits_settings(self) -> Iterable[type[BaseModel]]:
        """Add the fields of a model to `settings.json`. Each needs a default. Read them with `platform.settings_of`."""

    @hookspec
    def remits_retention(self, platform: Platform) -> Iterable[Retention]:
        """Say which rows have had their time. It is asked every hour, and those rows are then deleted."""

    @hookspec
    def remits_routine_receipts(self) -> Iterable[str]:
        """Name kinds of receipt that expire on test data, as those of tasks do."""

    @hookspec
    def remits_needed_receipts(self, db: Transaction) -> Iterable[ColumnElement[bool]]:
        """Give conditions on `Receipt` for those that must not expire. One that a foreign key leads to never does."""

    @hookspec
    def remits_copies(self, platform: "Platform", scope: DataScope) -> Iterable[Copies]:
        """Say which of your rows may quote this data, so that `data erase` takes a document's copies out of them."""

    @hookspec
    def remits_search_sources(self) -> Iterable[SearchSource]:
        """Have `recall` find your rows."""

    @hookspec
    def remits_account_deletion(self, platform: Platform, db: Transaction, account_id: int) -> None:
        """Act before an account's rows are deleted, or raise to refuse. A preview rolls `db` back afterwards.

        Hand over the rows that must stay. To remove what is outside the database, append to `db.after_commit`.
        """

    @hookspec
    def remits_tasks(self, platform: Platform) -> Iterable[TaskFamily]:
        """Run long work."""

    @hookspec
    def remits_chores(self, platform: Platform) -> Iterable[Chore]:
        """Do something every so often."""

    @hookspec
    def remits_team_obstacles(self) -> Iterable[RemitsError]:
        """Say why this machine must not serve a team. `platform serve` and `worker` then refuse to start."""

    @hookspec
    def remits_world_facts(self, db: Transaction, call: Call) -> Iterable[tuple[str, object]]:
        """Complete a call's world: yield a field's JSON name and its value."""

    @hookspec
    def remits_live_checks(self, call: Call, account_id: int) -> Iterable[LiveCheck]:
        """Check a landing of Schemas, a subscription or a link, which changes what an account and those below run."""

    @hookspec
    def remits_context_calls(self) -> Iterable[ContextCall[Any]]:
        """Add calls that components of every language can make."""

    @hookspec
    def remits_tools(self) -> Iterable[Tool[Any]]:
        """Add tools, for `remits-cli tool`, components and Agents."""

    @hookspec
    def remits_notifiers(self) -> Iterable[Notifier]:
        """Add a way to send notifications, which the settings can then choose for a channel."""

    @hookspec
    def remits_telemetry(self, platform: Platform) -> Iterable[Telemetry]:
        """Export the spans of requests, tasks and components, and the system log. The first one given is used."""

    @hookspec
    def remits_activity(self, platform: Platform, db: Transaction, scope: ActivityScope) -> Iterable[Section]:
        """Say what has been going on within a scope, newest first, and what smells wrong about it."""
