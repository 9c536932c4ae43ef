"""What the runtime stores encrypted, so that the plugin which has the key can change it."""

from collections.abc import Callable, Mapping
from typing import Any

from remits_platform.server.database import Table
from remits_runtime.server.tables import KeptChunk, KeptRequest, OAuthToken

SEALED_TABLES: Mapping[type[Table], Callable[[Any], str]] = {
    KeptRequest: lambda row: row.task_id,
    KeptChunk: lambda row: f"{row.task_id}/{row.number}",
    OAuthToken: lambda row: row.digest[64:],
}
"""Those with a column `sealed`, each with what gives the `Cipher`'s label from a row's primary key."""
