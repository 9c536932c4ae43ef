"""The hooks of the entry-point group `remits_cli.server`: their marker, and what they take and yield."""

from remits_platform.server.admin.copies import TASK_INPUT, Copies, DataScope
from remits_platform.server.host.activity import ActivityScope, command_in, item_of
from remits_platform.server.host.alarms import Alarm
from remits_platform.server.host.chores import Chore, surviving
from remits_platform.server.host.notifications import (
    Notification,
    Notifier,
    Sending,
    delivery_status,
    is_configured,
    notify,
)
from remits_platform.server.host.platform import Platform
from remits_platform.server.host.plugins import hookimpl, hookspec
from remits_platform.server.host.retention import Retention
from remits_platform.server.host.search import SearchEntry, SearchSource, SearchText
from remits_platform.server.host.settings import Settings
from remits_platform.server.host.telemetry import Attributes, Telemetry
from remits_platform.server.queue.tasks import TaskFamily
from remits_platform.server.store.migrate import Migrations

__all__ = [
    "TASK_INPUT",
    "ActivityScope",
    "Alarm",
    "Attributes",
    "Chore",
    "Copies",
    "DataScope",
    "Migrations",
    "Notification",
    "Notifier",
    "Platform",
    "Retention",
    "SearchEntry",
    "SearchSource",
    "SearchText",
    "Sending",
    "Settings",
    "TaskFamily",
    "Telemetry",
    "command_in",
    "delivery_status",
    "hookimpl",
    "hookspec",
    "is_configured",
    "item_of",
    "notify",
    "surviving",
]
