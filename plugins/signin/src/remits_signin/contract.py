"""What the two halves agree on. The messages themselves are OAuth's: RFC 6749, 7009, 7636, 8252 and 8628."""

CLIENT_ID = "remits-cli"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
ATTEMPT_SECONDS = 600

TOKEN_PATH = "/cli/signin/token"  # noqa: S105
DEVICE_PATH = "/cli/signin/device"
REVOKE_PATH = "/cli/signin/revoke"
AUTHORIZE_PAGE = "/signin/authorize"
END_PAGE = "/signin/end"
CALLBACK_PATH = "/callback"
"""On the CLI's own loopback port."""

ALL_ACCOUNTS = "account:all"


def scope_for(account_id: int | None) -> str:
    return f"account:{account_id}" if account_id else ALL_ACCOUNTS
