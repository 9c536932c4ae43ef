"""What `doctor` asks on a team's server. It needs no running platform, and changes nothing."""

from remits_cli import App, Finding, Health
from remits_cli.text import count
from remits_platform.commands.store import store_settings
from remits_platform.contract import NodeRole

CONNECTIONS = {NodeRole.REPLICA: 60, NodeRole.WORKER: 30}
"""The most that one process opens."""


def settings(app: App) -> Finding:
    found = store_settings(app, None, None)
    from remits_platform.server.host.plugin_settings import PluginSettings
    from remits_platform.server.host.plugins import ServerPlugins

    plugins = ServerPlugins()
    if problems := [*PluginSettings(found, plugins).problems, *plugins.problems.values()]:
        return Finding(health=Health.WARN, summary=" ".join(problems), fix="Mend the plugin or the setting.")
    if not (found.allowed_hosts or found.repository_folders):
        fix = "Name your git host in the setting allowedHosts."
        return Finding(health=Health.WARN, summary="no git host is allowed, so nothing can land", fix=fix)
    return Finding(health=Health.OK, summary="valid")


def machine(app: App) -> Finding:
    store_settings(app, None, None)
    from remits_platform.server.host.plugins import ServerPlugins

    for obstacle in ServerPlugins().gather("remits_team_obstacles"):
        raise obstacle
    return Finding(health=Health.OK, summary="it can confine component code")


def database(app: App) -> Finding:
    if (url := store_settings(app, None, None).database_url) is None:
        return Finding(health=Health.FAIL, summary="none is named", fix="Set REMITS_DATABASE_URL.")
    from remits_platform.server.processes.survey import survey

    allowed, may_create, is_new, running = survey(url)
    if not may_create:
        fix = "Make that user the database's owner."
        return Finding(health=Health.FAIL, summary="the user in its URL may not create tables", fix=fix)
    summary = "it is empty" if is_new else " and ".join(count(running[role], role) for role in CONNECTIONS) + " running"
    if (needed := sum(each * max(running[role], 1) for role, each in CONNECTIONS.items())) > allowed:
        summary += f"; they may need {needed} connections, and PostgreSQL allows {allowed}"
        return Finding(health=Health.WARN, summary=summary, fix="Raise its max_connections.")
    return Finding(health=Health.OK, summary=summary)
