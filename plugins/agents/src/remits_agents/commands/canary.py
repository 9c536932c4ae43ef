"""`status --agent-dispatch-canary`, and what it found last."""

import time

import click

from remits_cli import App, Code, Finding, Health

LATEST = "dispatch-canary.json"
OPTIONS = [
    click.Option(
        ["--agent-dispatch-canary"],
        is_flag=True,
        help="Prove with a test ticket, and no model, that it is routed, gets a clone, starts, and is stopped in time.",
    )
]


def health(app: App) -> Finding | None:
    if not app.options.get("agent_dispatch_canary"):
        if not (latest := app.home.read(LATEST)):
            return None
        # What was so then is no reason to call this machine unhealthy now.
        health = Health.OK if latest["health"] == Health.OK else Health.WARN
        return Finding.model_validate(latest | {"health": health, "summary": f"{latest['at']}: {latest['summary']}"})
    if app.prod_ceiling:
        raise Code.USAGE("The canary opens a ticket and starts a worker, so it is not run by a tool that only reads.")
    from remits_agents.workers.canary import prove_dispatch

    finding = prove_dispatch(app)
    with app.home.edit(LATEST) as latest:
        latest.update(finding.model_dump(mode="json"), at=time.strftime("%Y-%m-%d %H:%MZ", time.gmtime()))
    return finding
