"""An account's tickets take turns with each other, and with no other account's."""

from collections import Counter

import pytest

from support.contention import at_once
from support.landing import client_of
from support.teams import administrator, new_account, store
from support.tickets import actor, do, open_ticket


@pytest.mark.slow
def test_accounts_do_not_wait_for_each_other_and_a_ticket_that_two_share_has_one_winner(team):
    admin = administrator(team, team.replica())
    product, stranger = new_account(admin), new_account(admin, "globex")
    client = product.with_env(REMITS_ACCOUNT_ID=client_of(product))
    with store(team) as db:
        db.lock(f"tickets:{product.account_id}")
        assert do(stranger, "accept", open_ticket(stranger), "--timeout-ms", 5000).envelope.ok

    def contend(each):
        number, ticket = each
        user = actor(client if number % 2 else product, f"agent{ticket}-{number}")
        if number % 3 == 0:
            ticket = user.ok("agent", "work")["ticketId"]
        return ticket if ticket and do(user, "accept", ticket).envelope.ok else None

    tickets = [open_ticket(client) for _ in range(8)]
    winners = Counter(at_once(contend, [(number, ticket) for ticket in tickets for number in range(6)], 12))
    assert [winners[ticket] for ticket in tickets] == [1] * 8
