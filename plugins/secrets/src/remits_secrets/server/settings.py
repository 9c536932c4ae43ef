from remits_cli import Model


class SecretsSettings(Model):
    secrets_key: str | None = None
    """32 bytes in base64, or several such. Unset, it is `REMITS_SECRETS_KEY` or an embedded platform's own file."""
