"""0.1.0 stored only the letters and digits of a collection's name, and its indexes meant other things."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from support.stores import copy_unmigrated
from support.tools import use

PROD, MASK = ("--data-mode", "prod"), "[REDACTED]"
EARLIER = {"at": "2027-03-14T12:00:00+00:00", "n": 10**40 + 1, "authorization": "approved", "status": "approved"}
LATER = {"at": "2027-03-14T09:00:00-05:00", "n": 1, "note": "key sk-live-12345678, it said"}
ROWS = [
    ("sales2027111", "total", EARLIER, EARLIER | {"authorization": MASK, "status": MASK}),
    ("sales2027111", "later", LATER, LATER | {"note": f"key {MASK}, it said"}),
    ("customers123notes", "total", {"n": 2}, None),
    ("httpauditshttpaudits202701entries", "one", {"direction": "INBOUND"}, None),
]


@pytest.fixture(params=["in place", "in place on postgresql", "restored"])
def repo(request, cli):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(cli.cwd, filter="data")
    repo, file = cli.at("acme"), cli.state / "platform/platform.sqlite"
    with closing(sqlite3.connect(file)) as store, store:
        store.executemany(
            "INSERT INTO documents (account_id, data_mode, scope, words, modified_at, modified_by, collection, id, "
            "data, masked) VALUES (?, 'prod', '', '', '2027-01-01 00:00:00.000000', 'ada', ?, ?, ?, ?)",
            [
                (repo.account_id, name, id, json.dumps(data), masked and json.dumps(masked))
                for name, id, data, masked in ROWS
            ],
        )
    if request.param == "restored":
        repo.ok("platform", "restore", file.rename(cli.cwd / "old.backup"))
    elif "postgresql" in request.param:
        url = request.getfixturevalue("postgresql_server").new_database()
        copy_unmigrated(f"sqlite:///{file}", url.replace("postgresql://", "postgresql+psycopg://"))
        cli.write(str(file.with_name("settings.json")), json.dumps({"databaseUrl": url}))
    return repo


@pytest.mark.slow
def test_the_first_spelling_claims_a_collection_whose_indexes_have_been_rebuilt(repo):
    def search(collection, **given):
        return use(repo, "mcp_firestore_search", *PROD, collection=collection, **given)

    assert search("sales2027111")["total"] == 2
    earlier, later = search("sales-2027-1-11", orderBy="at")["documents"]
    assert earlier.items() >= (EARLIER | {"authorization": MASK}).items()
    assert later["note"] == f"key {MASK}, it said"
    approved = search("Sales 2027 1 11", filters=[{"field": "status", "value": "approved"}], aggregation={"sum": ["n"]})
    assert approved["aggregation"]["sum"] == {"n": EARLIER["n"]}
    assert search("sales-2027-11-1")["total"] == 0
    assert use(repo, "mcp_index_search", *PROD, query="approved")["results"][0]["sourceId"] == "total"
    assert search("http-audits/http-audits-2027-01/entries", documentId="one")["total"] == 1

    repo.write(
        "components/actions/new_Notes.py",
        """
        def run(ctx):
            first, second = ctx.documents("customers/1/23/notes"), ctx.documents("customers/12/3/notes")
            before = first.count({"n": 2})
            second.set("total", {"n": 3})
            return before, first.get("total")["n"], second.count()
        """,
    )
    repo.ok("components", "stage")
    assert use(repo, "mcp_run_action", *PROD, "--staged", actionId="Notes")["result"] == [1, 2, 1]
