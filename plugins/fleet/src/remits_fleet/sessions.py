"""An agent session has no supervisor to report its machine."""

import time

from remits_cli import App, Envelope

REPORTED = "fleet-reports.json"
SECONDS = 600


def report_now_and_then(app: App, envelope: Envelope) -> None:
    place = f"{app.claim.host} {app.claim.repo_account_id} {app.claim.data_mode}"
    recent = {each: at for each, at in app.home.read_cache(REPORTED).items() if time.time() - at < SECONDS}
    if envelope.ok and place not in recent:
        app.home.write_cache(REPORTED, recent | {place: time.time()})
        app.invoke(["fleet", "report"])
