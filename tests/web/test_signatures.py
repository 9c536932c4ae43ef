"""Signed webhooks, with the providers' own libraries as the signers."""

import base64
import hmac
import json
import time
from datetime import UTC, datetime

from gidgethub.sansio import validate_event
from slack_sdk.signature import SignatureVerifier
from sqlalchemy import select
from standardwebhooks import Webhook

from remits_platform.server.calls import Receipt
from remits_runtime.server.tables import KeptRequest, LogEntry, Record
from support.backstage import database
from support.contention import at_once, run, stored
from support.durable import PROD
from support.operating import set_secret
from support.tools import get, post, refusal_in, url_of
from support.web import embeddable, reader

BODY = '{\n  "a": 10.10, "name": "Größe"}'
SECRET = "whsec_" + base64.b64encode(b"a key of twenty-four byte").decode()
OTHER = "whsec_" + base64.b64encode(b"somebody else's key here").decode()


def stripe(secret, at, body=BODY):
    from stripe import WebhookSignature

    signature = WebhookSignature._compute_signature(f"{at}.{body}", secret)
    return {"Stripe-Signature": f"t={at},v1={'0' * 64},v1={signature},v0=old"}


def github(secret, _):
    """GitHub has no library for Python. This one checks signatures, so it vouches for ours."""
    signature = "sha256=" + hmac.new(secret.encode(), BODY.encode(), "sha256").hexdigest()
    validate_event(BODY.encode(), signature=signature, secret=secret)
    return {"X-Hub-Signature-256": signature}


def slack(secret, at):
    signature = SignatureVerifier(secret).generate_signature(timestamp=str(at), body=BODY)
    return {"X-Slack-Request-Timestamp": str(at), "X-Slack-Signature": signature}


def standard(secret, at):
    signature = Webhook(secret).sign("msg_1", datetime.fromtimestamp(at, UTC), BODY)
    return {"webhook-id": "msg_1", "webhook-timestamp": str(at), "webhook-signature": f"v1a,b3RoZXI= {signature}"}


def plain(secret, at):
    digest = hmac.digest(secret.encode(), f"{at}.{BODY}".encode(), "sha512")
    return {"X-Sig": "s=" + base64.b64encode(digest).decode(), "X-At": str(at)}


SCHEMES = {
    stripe: "scheme: Stripe",
    github: "scheme: github, methods: POST",
    slack: "scheme: slack",
    standard: "scheme: Standard Webhooks",
    plain: "scheme: hmac, header: X-Sig, timestampHeader: X-At, algorithm: SHA512, encoding: base64, prefix: s=",
}


def rows(repo):
    account_id = repo.account_id
    with database(repo) as db:
        visits = db.scalars(select(Receipt.id).filter_by(account_id=account_id, kind="reader")).all()
        return [len(visits), *(db.count(table.account_id == account_id) for table in (Record, LogEntry, KeptRequest))]


def test_each_scheme_admits_only_what_was_signed_lately_with_one_of_its_secrets(account):
    for sign, scheme in SCHEMES.items():
        sidecar = f"methods: [GET, POST]\nsignature: {{{scheme}, secret: [next-key, KEY]}}"
        reader(account, "return 1", sidecar, sign.__name__.title())
    urls, now = {sign: url_of(account, f"reader/{sign.__name__}") for sign in SCHEMES}, int(time.time())
    unchecked = post(urls[stripe], content=BODY, headers=stripe(SECRET, now))
    assert refusal_in(unchecked) == (503, "SIGNATURE_UNCHECKED")
    assert "next-key is not stored for test" in unchecked.text
    set_secret(account, "KEY", SECRET)
    for sign, url in urls.items():
        wrong = [(BODY, {}), (BODY, sign(OTHER, now)), (BODY + " ", sign(SECRET, now))]
        wrong += [(BODY, dict.fromkeys(sign(SECRET, now), b"\xe4,t=,v1=\xe4"))]
        wrong += [(BODY, sign(SECRET, now + shift)) for shift in (-400, 400) if sign is not github]
        assert {post(url, content=body, headers=headers).status_code for body, headers in wrong} == {401}
    assert (get(urls[slack]).status_code, rows(account)) == (401, [0, 0, 0, 0])
    set_secret(account, "NEXT_KEY", OTHER)
    for sign, url in urls.items():
        assert [post(url, content=BODY, headers=sign(each, now - 60)).json() for each in (SECRET, OTHER)] == [1, 1]
    assert get(urls[github]).json() == 1
    for sidecar, said in {
        "signature: {scheme: hmac, secret: KEY}": "needs the header",
        f"signature: {{scheme: stripe, secret: '{SECRET}'}}": "never its value",
        "signature: {scheme: github, secret: KEY, toleranceSeconds: 5}": "covers no time",
        "signature:\nscheme: github\nsecret: KEY": "indent its scheme",
        "signatur: {scheme: github, secret: KEY}": "did you mean signature",
    }.items():
        assert said in reader(account, "pass", sidecar)("components", "stage").stderr
    assert "only a Reader" in embeddable(account, "", "pass", "signature: {}")("components", "stage").stderr


def test_the_sample_books_a_payment_once_that_is_delivered_eight_times_at_once(sample):
    set_secret(sample, "STRIPE_WEBHOOK_SECRET", SECRET, *PROD)
    url, invoice = url_of(sample, "Payment Webhook", "--live", *PROD), run(sample, "Post Invoice", *PROD, amount=100)
    payment = {"amount_received": 1999, "metadata": {"invoice": invoice["id"]}}
    event = json.dumps({"id": "evt_1", "type": "payment_intent.succeeded", "data": {"object": payment}}, indent=2)

    def deliver(secret=SECRET, age=0):
        headers = stripe(secret, int(time.time()) - age, event) | {"Content-Type": "application/json; charset=utf-8"}
        return post(url, content=event, headers=headers)

    before = rows(sample)
    assert (deliver(OTHER).status_code, deliver(age=301).status_code, rows(sample)) == (401, 401, before)
    assert at_once(lambda _: deliver().json(), range(8)) == [{"booked": True}] * 8
    assert [each["amount"] for each in stored(sample, "payments", *PROD).values()] == [19.99]
    assert stored(sample, "invoices", *PROD)[invoice["id"]]["balance"] == 100.01
    assert deliver(OTHER).status_code == 401
