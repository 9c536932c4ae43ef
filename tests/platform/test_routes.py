from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from remits_platform.server.accounts import Token
from remits_platform.server.calls import Receipt
from support.backstage import base_url, database, eventually, guest, mint, request
from support.tickets import open_ticket


def test_the_same_write_sent_many_times_at_once_happens_once(account):
    body = {"name": "Twin", "type": "CLIENT", "parentId": account.account_id}

    def send(_):
        return request(
            account, "platform/accounts/create", body, headers={"Idempotency-Key": f"k{account.account_id}"}
        ).json()

    with ThreadPoolExecutor(8) as pool:
        assert len({each["result"]["accountId"] for each in pool.map(send, range(8))}) == 1
    assert account.ok("accounts", "list", "--account-id", account.account_id)["total"] == 2


def test_a_write_that_could_not_be_made_twice_gives_every_attempt_the_first_answer(account):
    body = {"ticketId": (ticket := open_ticket(account)), "action": {"verb": "accept"}}
    key = {"Idempotency-Key": f"k{ticket}"}

    def send(_):
        return request(account, "tickets/change", body, headers=key, repoAccountId=account.account_id).json()

    with ThreadPoolExecutor(8) as pool:
        assert len({each["result"]["receiptId"] for each in pool.map(send, range(8))}) == 1
    assert account("ticket", "accept", "--ticket", ticket).code == "TICKET_HELD"


def test_an_answer_and_its_receipt_are_about_the_world_that_the_rule_names(account):
    body = {"name": "Child", "type": "CLIENT", "parentId": account.account_id}
    answer = request(account, "platform/accounts/create", body).json()
    with database(account) as db:
        receipt = db.get_one(Receipt, answer["result"]["receiptId"])
    assert answer["world"]["repoAccountId"] == receipt.account_id == answer["result"]["accountId"]


def test_tokens_are_stored_hashed_and_expire(account):
    token = mint(account, account.account_id, seconds=1)
    with database(account) as db:
        assert not any(token in digest for digest in db.scalars(select(Token.digest)))
    eventually(lambda: request(account, "whoami", token=token).status_code == 401)


def test_a_scoped_token_cannot_widen_itself_or_attach_a_repository(account):
    visitor = guest(account)
    assert request(account, "platform/tokens/mint", {}, token=visitor.env["REMITS_TOKEN"]).status_code == 403
    assert visitor("accounts", "create", "--name", "Root").code == "FORBIDDEN"
    assert visitor("accounts", "link", account.account_id, "--repository", account.cwd).code == "FORBIDDEN"


def test_stage_and_run_each_leave_a_receipt(sample):
    staged, ran = sample.ok("components", "stage"), sample.ok("test", "run")
    with database(sample) as db:
        receipts = [db.get(Receipt, each["receiptId"]) for each in (staged, ran)]
    assert [(each.kind, each.outcome, each.world["laneId"]) for each in receipts] == [
        ("stage", "done", staged["laneId"]),
        ("test_run", "passed", staged["laneId"]),
    ]
    assert receipts[1].trace_id == ran["traceId"]


def test_events_are_replayed_in_order_and_only_to_their_own_account(sample):
    task = sample.ok("test", "run")["taskId"]
    other = sample.ok("accounts", "create", "--name", "Other")["accountId"]

    def listen(token, account):
        url = f"{base_url(sample).replace('http', 'ws')}/cli/events?topic=task:{task}&repoAccountId={account}"
        with connect(url, additional_headers={"Authorization": f"Bearer {token}"}, proxy=None) as socket:
            return socket.recv(0.5)

    assert '"progress"' in listen(mint(sample, sample.account_id), sample.account_id)
    with pytest.raises(InvalidStatus):
        listen(mint(sample, other), sample.account_id)
    with pytest.raises(TimeoutError):
        listen(mint(sample, other), other)


def test_a_malformed_request_is_a_coded_refusal(account):
    refusal = request(account, "components/stage", {"mode": "sideways"}, repoAccountId=account.account_id)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (400, "USAGE")


def test_accounts_form_a_hierarchy_without_cycles(account):
    top = account.account_id
    left, right = (account.ok("accounts", "create", "--name", name, "--parent", top)["accountId"] for name in "LR")
    assert account.ok("accounts", "link", right, "--parent", left)["parentIds"] == [top, left]
    assert account("accounts", "link", top, "--parent", right).outcome == (3, "BAD_HIERARCHY")
    assert account("whoami", "--account-id", left, "--as-account", top).code in ("BAD_HIERARCHY", "FORBIDDEN")
    assert account("accounts", "create", "--name", "Again", "--id", top).code == "ACCOUNT_EXISTS"
    assert account("whoami", "--account-id", 5).outcome == (2, "ACCOUNT_NOT_FOUND")


def test_a_token_minted_over_http_has_no_right_to_prod_unless_it_asks(account):
    token = request(account, "platform/tokens/mint", {}).json()["result"]["token"]
    statuses = [request(account, "whoami", token=token, dataMode=lane).status_code for lane in ("test", "prod")]
    assert statuses == [200, 403]
