from sqlalchemy import update

from remits_platform.server.database import now
from remits_tickets.server.tables import Reservation
from support.backstage import database
from support.tickets import actor, do, open_ticket


def test_one_ticket_at_a_time_may_edit_a_repository_and_where_says_who(account):
    first, second, other = open_ticket(account), open_ticket(account), actor(account, "other")
    do(account, "accept", first)
    assert do(account, "where", first).result["phase"] == "investigating"
    do(account, "lease", first)
    assert do(other, "lease", second).outcome == (3, "LEASE_HELD")
    assert do(other, "unlease", first).code == "LEASE_HELD"
    seen = do(other, "where", second).result
    assert (seen["phase"], seen["lease"]["ticketId"], seen["lease"]["location"]["checkout"]) == (
        "observing",
        first,
        str(account.cwd),
    )
    assert seen["lease"]["location"]["laneId"] == account("whoami").envelope.world["laneId"]
    do(account, "complete", first, "--resolution", "Done")
    assert do(other, "lease", second).envelope.ok
    assert [do(other, "unlease", second).code for _ in range(2)] == [None, "NO_LEASE"]


def test_a_holder_who_lost_the_lease_cannot_write_as_its_holder(account):
    ticket, rival, other = open_ticket(account), open_ticket(account), actor(account, "other")
    do(account, "accept", ticket)
    for loss in ("expiry", "force"):
        assert do(account, "lease", ticket).envelope.ok
        if loss == "force":
            do(other, "force-unlease", ticket, "--reason", "Stuck")
        else:
            with database(account) as db:
                db.execute(update(Reservation).where(Reservation.ticket_id == ticket).values(expires_at=now()))
        assert do(other, "lease", rival).envelope.ok
        attempts = {"complete": ["--resolution", "x"], "progress": ["--summary", "x"], "unlease": []}
        assert {do(account, verb, ticket, *flags).code for verb, flags in attempts.items()} == {"LEASE_LOST"}
        assert do(account, "where", ticket).result["phase"] == "lease_lost"
        assert do(other, "unlease", rival).envelope.ok
    assert do(account, "release", ticket).result["status"] == "open"
