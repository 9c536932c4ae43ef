from remits_cli import App, Finding, Health
from remits_runtime.contract import WORKERS


def workers(app: App) -> Finding:
    found = app.client.call(WORKERS, None)
    runs = f"runs {', '.join(found.languages)}"
    if found.confined and found.inherited_limits:
        return Finding(
            health=Health.WARN,
            summary=f"{runs}, under the `{found.inherited_limits}` of the shell that started the platform.",
            fix="Run `remits-cli platform stop`, and start it from a shell without that.",
        )
    if found.confined:
        return Finding(health=Health.OK, summary=f"{runs}, confined by bubblewrap")
    cause, fix = (f", because {found.fault.cause}", found.fault.fix) if found.fault else ("", "Install bubblewrap.")
    return Finding(
        health=Health.WARN,
        summary=f"{runs}, not confined{cause}. Components have the rights of the platform's owner.",
        fix=f"{fix} Then run `remits-cli platform stop`.",
    )
