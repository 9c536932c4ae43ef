import json
from contextlib import closing

import pytest

from support.backstage import eventually, store_of
from support.leading import leads_on
from support.recall import commit, found, pdf

MARKDOWN = """---\x20
status: accepted
---\x20
Handbook
========

## Closing

Lock the ledger first.

```sh
# not a heading
```

### Accruals

Book the heron last.

## Audits

Show the egret.
"""
HTML = """<html><head><title>Travel</title><meta charset="iso-8859-1"><script>var osprey</script></head>
<body><nav>osprey</nav><h2>Caf\xe9s</h2><p>Tip the <a href="/x">puffin</a> &amp; leave.</p></body></html>"""


def headings(user, query, *flags):
    return [each["title"] for each in user.ok("docs", "search", query, *flags)["hits"]]


def test_files_of_each_format_are_cut_at_their_headings_and_one_that_cannot_be_read_is_named(account):
    folder = account.cwd.parent / "papers"
    files = {
        "Handbook.MD": b"\xef\xbb\xbf" + MARKDOWN.replace("\n", "\r\n").encode(),
        "travel.html": HTML.encode("latin-1"),
        "deep/fleet.pdf": pdf([("Fleet", 24), ("Tyres", 16), ("Ask the pelican about the tread of each.", 11)]),
        "flat.pdf": pdf([("Nothing here.", 11)], [("The tou-", 11), ("can signs.", 11)]),
        "plain.txt": b"The ibis files receipts.",
        "scan.pdf": pdf([]),
        "broken.pdf": b"%PDF-1.4 no more",
        "wide.txt": "The stork".encode("utf-16"),
        "picture.png": b"\x89PNG",
        ".hidden/secret.md": b"The vulture",
    }
    for name, content in files.items():
        account.write(str(folder / name), content)
    ran = account("docs", "add", folder, folder / "picture.png", "absent.md", "--tags", "Birds")
    assert (ran.outcome, len(ran.result["docs"])) == ((1, "DOC_UNREADABLE"), 5)
    unreadable = {path.rpartition("/")[2] for path in ran.result["unreadable"]}
    assert unreadable == {"scan.pdf", "broken.pdf", "wide.txt", "picture.png", "absent.md"}
    expected = {
        "heron": ["Handbook > Closing > Accruals"],
        "heading": ["Handbook > Closing"],
        "egret": ["Handbook > Audits"],
        "puffin": ["Travel > Cafés"],
        "pelican": ["Fleet > Tyres"],
        "toucan": ["flat.pdf > Page 2"],
        "ibis": ["plain.txt"],
        "osprey vulture": [],
    }
    assert {word: headings(account, word) for word in expected} == expected

    [hit] = leads_on(account, "docs", "search", "heron")["hits"]
    around = leads_on(account, "docs", "context", hit["chunkId"], "--before", 0)["chunks"]
    assert [each["text"] for each in around] == ["Book the heron last.", "Show the egret."]
    assert [len(headings(account, each, "--doc", hit["id"])) for each in ("heron egret", "puffin")] == [2, 0]
    assert leads_on(account, "docs", "show", hit["id"])["markdown"] == MARKDOWN.strip()
    assert leads_on(account, "docs", "list", "--tag", "birds")["total"] == 5
    codes = [
        account("docs", *each).code for each in (["context", "x"], ["context", f"{hit['id']}:99"], ["show", 10**6])
    ]
    assert codes == ["USAGE", "DOC_NOT_FOUND", "DOC_NOT_FOUND"]
    assert account("docs", "search", "heron", "--semantic").code == "NO_EMBEDDINGS"

    again = leads_on(account, "docs", "add", account.write(str(folder / "Handbook.MD"), "A crane."), "--title", "New")
    assert (str(again["docs"][0]["docId"]), headings(account, "crane"), found(account, "heron")) == (
        hit["id"],
        ["New"],
        [],
    )
    assert account.ok("docs", "reindex", "--doc", hit["id"])["isCurrent"]
    leads_on(account, "docs", "remove", hit["id"])
    assert found(account, "crane") == []

    account.write("ADR.md", "# Keep it")
    commit(account, "Decide")
    assert account("docs", "remove", found(account, "keep it", "--category", "doc")[0][1]).code == "DOC_IN_REPOSITORY"


def test_a_worker_adds_no_doc_from_outside_its_clone(account):
    worker = account.with_env(REMITS_RUN_ID="one")
    assert worker("docs", "add", account.write("../private.md", "Mine")).outcome == (4, "NOT_FOR_WORKERS")
    assert worker("docs", "add", account.write("notes.md", "Ours")).code is None


@pytest.mark.slow
def test_a_doc_that_another_process_is_still_indexing_says_so(cli, team):
    cli.write(str(cli.state / "platform/settings.json"), json.dumps({"databaseUrl": team.database_url}))
    cli.ok("init", "acme", "--empty")
    repo = cli.at("acme")
    with closing(store_of(repo)) as store, store.alone("recall:1"):
        repo.ok("docs", "add", repo.write("notes.md", "Ours"))
        assert repo("docs", "context", "1:1").outcome == (5, "INDEX_BUSY")
    assert eventually(lambda: repo("docs", "context", "1:1").result)["chunks"][0]["text"] == "Ours"
