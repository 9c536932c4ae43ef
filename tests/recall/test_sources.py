"""A third party's source, and the index through a backup."""

import pytest
from sqlalchemy import update

from remits_tickets.server.tables import Ticket
from support.backstage import database, guest, member
from support.halves import install, with_site
from support.people import newcomer
from support.recall import found
from support.tickets import open_ticket

HEAD = """
    from sqlalchemy import select
    from remits_platform.contract import Role
    from remits_platform.server.hooks import SearchEntry, SearchSource, SearchText
    from remits_tickets.server.api import Ticket

    def listing(account_id, data_mode):
        return select(Ticket.id, Ticket.created_at).filter_by(account_id=account_id, data_mode=data_mode, size=None)

    def read(db, account_id, keys):
        for each in db.scalars(select(Ticket).where(Ticket.id.in_(keys))):
            yield SearchEntry(each.id, "Memo", [SearchText("The marmot is on call", each.created_at)], ["whoami"])
"""
HOOK = """
    def remits_search_sources():
        yield SearchSource("faulty", listing, lambda *_: 1 / 0)
        yield SearchSource("memo", listing, read, Role.OPERATOR)
"""


@pytest.mark.slow
def test_a_plugins_source_keeps_to_its_role_a_faulty_one_costs_only_itself_and_all_outlasts_a_backup(cli, tmp_path):
    user = with_site(cli)
    install(user, "memos", HOOK, HEAD)
    user.process("init", "acme", "--empty")
    repo = user.at("acme")
    ticket = str(open_ticket(repo, subject="The marmot is asleep"))
    assert sorted(found(repo, "marmot")) == [("memo", ticket), ("ticket", ticket)]
    assert "could not read faulty" in repo("recall", "marmot").stderr

    developer, operator = (
        guest(repo, member(repo, f"{role}@example.com", role), role) for role in ("developer", "operator")
    )
    assert [found(each, "marmot", "--category", "memo") for each in (developer, operator)] == [[], [("memo", ticket)]]
    assert (found(developer, "marmot"), "memo" in developer.ok("docs", "status")["entries"]) == (
        [("ticket", ticket)],
        False,
    )
    assert "on call" not in developer("memory", "review").stdout

    with database(repo) as db:
        db.execute(update(Ticket).values(size="no longer listed"))
    assert found(repo, "marmot") == [("ticket", ticket)]

    repo.ok("knowledge", "note", "--summary", "A marmot sleeps till spring")
    repo.ok("docs", "add", repo.write("../winter.md", "Let the marmot be."))
    before = found(repo, "marmot")
    repo.ok("platform", "backup", tmp_path / "saved")
    heir = newcomer(tmp_path, "heir")
    try:
        heir.ok("platform", "restore", tmp_path / "saved")
        heir = heir.with_env(REMITS_ACCOUNT_ID=repo.account_id)
        assert (found(heir, "marmot"), len(before)) == (before, 3)
        open_ticket(heir, subject="Another marmot")
        assert len(found(heir, "marmot")) == 4
    finally:
        heir("platform", "stop")
