"""The first-party plugins, installed or not, and how to install one that is absent."""

import json
import shlex
import sys
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from remits_cli.envelope.codes import Code
from remits_cli.envelope.errors import RemitsError

if TYPE_CHECKING:
    from importlib_metadata import EntryPoint


class FirstParty(NamedTuple):
    commands: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()


_RUNNING = "runtime[server]", "testing[server]"
CATALOG = {
    "core": FirstParty(),
    "agents": FirstParty(("agent", "start", "stop", "listen"), ("daemon", "events", "review", "tickets")),
    "components": FirstParty(("components", "workspace")),
    "config": FirstParty(("config", "data-mode")),
    "console": FirstParty(("console",), ("daemon", "ui")),
    "corpus": FirstParty(("corpus",), ("sheets", "transfers")),
    "daemon": FirstParty(),
    "data": FirstParty(("data",), ("components", "sheets", "transfers")),
    "doctor": FirstParty(("doctor", "status")),
    "events": FirstParty(),
    "failures": FirstParty(needs=("tickets",)),
    "fixtures": FirstParty(),
    "fleet": FirstParty(("fleet",)),
    "kit": FirstParty(("capabilities", "completion"), ("fixtures",)),
    "mail": FirstParty(("mail",), ("tickets",)),
    "mcp": FirstParty(("mcp",), ("sdk",)),
    "notifications": FirstParty(("notify", "messages", "webhook"), ("events",)),
    "ops": FirstParty(
        ("summary", "jobs", "runs", "run", "send", "signal", "event", "queue", "otel", "log", "logs", "o11y", "heal"),
        ("components",),
    ),
    "platform": FirstParty(("platform", "accounts"), ("daemon", "components[server]", *_RUNNING)),
    "recall": FirstParty(("recall", "memory", "knowledge", "docs", "transcripts")),
    "reports": FirstParty(needs=("ui",)),
    "review": FirstParty(needs=("tickets",)),
    "runtime": FirstParty(("guides",), ("components",)),
    "sdk": FirstParty(("schema",)),
    "secrets": FirstParty(("secrets",)),
    "sheets": FirstParty(),
    "signin": FirstParty(("auth", "sessions")),
    "skills": FirstParty(("install", "skills")),
    "starter": FirstParty(("init", "demo"), ("components", "daemon", "signin", "platform[server]", *_RUNNING)),
    "testing": FirstParty(("test",), ("components",)),
    "tickets": FirstParty(("ticket",)),
    "tools": FirstParty(("tools", "tool", "token"), ("components",)),
    "transfers": FirstParty(),
    "ui": FirstParty(),
    "verify": FirstParty(("evidence", "verify", "activity", "workstream"), ("components", "transfers")),
    "warm": FirstParty(("warm",), ("daemon",)),
    "workloads": FirstParty(("workload",), ("agents", "daemon", "events", "review", "tickets")),
}
"""The first-party plugins, installed or not."""


def is_first_party(distribution: str) -> bool:
    """Whether a distribution is one of ours."""
    return distribution in {f"remits-cli-{name}" for name in CATALOG}


def distribution_of(point: "EntryPoint") -> str:
    """The normalized name of the distribution that has an entry point."""
    return point.dist.name.lower().replace("_", "-") if point.dist else ""


def owner_of(command: str) -> str | None:
    """The first-party plugin that has this command."""
    return next((name for name, plugin in CATALOG.items() if command in plugin.commands), None)


def not_installed(plugin: str, subject: str) -> RemitsError:
    """The error for something that needs an absent plugin, with the way to install it."""
    message = f"{subject} needs the {plugin} plugin, which is not installed."
    if plugin not in CATALOG:
        return Code.PLUGIN_NOT_INSTALLED(message, fix="Install its server half where the platform runs.")
    # Always by path: these names are on no package index, where a stranger could take them.
    source = _source_folder()
    wanted = (*CATALOG[plugin].needs, "platform[server]" if plugin == "platform" else plugin)
    folders = (f"{source or '.'}/plugins/{name}" for name in wanted)
    install = shlex.join([sys.executable, "-m", "pip", "install", *folders])
    fix = f"Run: {install}" if source else f"In a clone of remits-cli, run: {install}"
    return Code.PLUGIN_NOT_INSTALLED(message, fix=fix)


def _source_folder() -> str | None:
    """The clone that core was installed from, if it is still there."""
    from pathlib import Path

    from importlib_metadata import distribution

    origin = json.loads(distribution("remits-cli-core").read_text("direct_url.json") or "{}")
    folder = Path(unquote(urlsplit(origin.get("url", "")).path)).parent
    return str(folder) if "dir_info" in origin and (folder / "plugins").is_dir() else None
