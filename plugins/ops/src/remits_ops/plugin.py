from collections.abc import Iterator

from remits_cli import Command, HealthCheck, hookimpl

_COMMANDS = "remits_ops.commands"


@hookimpl
def remits_commands() -> Iterator[Command]:
    yield Command("summary", "Sum up landings, runs, errors, tickets and cost.", f"{_COMMANDS}.status:summary")
    yield Command("jobs", "Say whether queued work is getting done.", f"{_COMMANDS}.status:jobs")
    yield Command("runs", "List the platform's tasks, and recover stale ones.", f"{_COMMANDS}.runs:runs")
    yield Command("run", "Show, cancel or retry one task.", f"{_COMMANDS}.runs:run")
    yield Command("send", "Queue an Event for an Action.", f"{_COMMANDS}.events:send")
    yield Command("event", "Show an Event and its run.", f"{_COMMANDS}.events:event")
    yield Command("queue", "Look into the task queue, and pause it.", f"{_COMMANDS}.queue:queue")
    yield Command("otel", "Query the system log, and add to it.", f"{_COMMANDS}.logs:otel")
    yield Command("log", "Note in the system log what you did.", f"{_COMMANDS}.logs:log")
    yield Command("logs", "Show or follow the end of the system log.", f"{_COMMANDS}.logs:logs")
    yield Command("o11y", "Show the timeline of a trace, session or machine.", f"{_COMMANDS}.timelines:o11y")
    yield Command("secrets", "Keep secrets for components.", f"{_COMMANDS}.secrets:secrets")
    yield Command("notify", "Send a notification.", f"{_COMMANDS}.messages:notify")
    yield Command("messages", "See what became of a notification.", f"{_COMMANDS}.messages:messages")
    yield Command("webhook", "Follow platform events and GitHub deliveries.", f"{_COMMANDS}.webhooks:webhook")
    yield Command("heal", "Apply the repairs that health checks offer.", f"{_COMMANDS}.heal:heal")


@hookimpl
def remits_health_checks() -> Iterator[HealthCheck]:
    yield HealthCheck("jobs", "remits_ops.health:jobs", in_status=False)
    yield HealthCheck("secrets-file", "remits_ops.health:secrets_file")
