"""Signs in the owner of the embedded platform, with the key in a file that only they can read."""

from remits_cli import App
from remits_cli.world import EMBEDDED
from remits_platform.contract import MINT_TOKEN, Role, TokenRequest
from remits_platform.embedded import OWNER_KEY, ensure_running


def sign_in(app: App) -> str | None:
    if app.claim.host != EMBEDDED:
        return None
    ensure_running(app)
    key = app.home.read_text(OWNER_KEY)
    if key is None or app.claim.repo_account_id is None:
        return key
    return app.client.call(MINT_TOKEN, TokenRequest(name="session", role=Role.ADMIN), token=key).token
