"""What the recall plugin, where it is installed, knows about a worker's ticket."""

from remits_cli import App, invoke
from remits_tickets.contract import TicketDetail

_OPTIONS = "--limit=3", "--min-score=0.35", "--timeout-ms=6000"


def recalled_for(app: App, ticket: TicketDetail, token: str) -> list[object]:
    """Asked with the worker's token, so that it is told nothing that it may not read. On any failure, there is none."""
    if "recall" not in app.plugins.commands:
        return []
    world = {
        "REMITS_HOME": app.home.root,
        "REMITS_BASE_URL": app.world.base_url,
        "REMITS_ACCOUNT_ID": app.world.repo_account_id,
        "REMITS_DATA_MODE": ticket.data_mode,
        "REMITS_TOKEN": token,
    }
    query = " ".join(filter(None, [ticket.subject, ticket.affected_component]))
    argv = ["recall", *_OPTIONS, f"--without=ticket:{ticket.ticket_id}", "--", query]
    found = invoke(argv, {**app.env, **{name: str(value) for name, value in world.items()}}, app.home.root)
    return [] if found.error else list(found.result["hits"])
