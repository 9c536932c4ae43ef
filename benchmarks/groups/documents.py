"""Lookups and filtered searches by `tool`, on one platform with 10,000 documents and one with 100,000."""

import json
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.harness import against, medians, new_account
from remits_kit.driver import Cli
from remits_platform.server.database import Database, now
from remits_runtime.server.shelving import shelve

SEARCH = "mcp_firestore_search"
CALLS = {
    "Document by id": (SEARCH, {"documentId": "i7001"}),
    "Equality filter": (SEARCH, {"filters": [{"field": "customer", "op": "==", "value": "c700"}]}),
    "Range filter": (SEARCH, {"filters": [{"field": "amount", "op": "<", "value": 100}]}),
    "Latest 25, and the total": (SEARCH, {"orderBy": "_lastModifiedAt", "orderDirection": "DESC"}),
    "Filter that half match": (SEARCH, {"filters": [{"field": "status", "op": "==", "value": "paid"}]}),
    "Full-text lookup": ("mcp_index_search", {"query": "c700x"}),
}


def stocked(user: Cli, size: int) -> Cli:
    """Written in one transaction, past the commands, which would commit each document by itself."""
    repo = new_account(user, "acme")
    place = {"account_id": repo.account_id, "data_mode": "test", "collection": "invoices", "scope": ""}
    with closing(Database(f"sqlite:///{user.state}/platform/platform.sqlite")) as store, store.write() as db:
        for number in range(size):
            customer, status = f"c{number // 10}", ("paid", "posted")[number % 2]
            data = {"customer": customer, "note": f"{customer}x", "amount": number, "status": status}
            shelve(db, place | {"id": f"i{number}", "data": data, "modified_at": now(), "modified_by": "bench"})
    return repo


def measure(user: Cli) -> Iterator[str]:
    (folder := user.cwd / Path("other")).mkdir()
    other = Cli.in_new_home(folder)
    try:
        small, large = stocked(other, 10_000), stocked(user, 100_000)
        for name, (tool, given) in CALLS.items():
            argv = "tool", "--name", tool, "--input", json.dumps({"collection": "invoices", **given})
            work = {f"{name}, 100,000": partial(large.ok, *argv), "the same, 10,000": partial(small.ok, *argv)}
            yield from against(medians(work), "the same, 10,000")
    finally:
        other("platform", "stop")
