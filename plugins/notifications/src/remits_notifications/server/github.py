"""The address that GitHub delivers to. A delivery has no token: its signature is what lets it in."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Any
from urllib.parse import parse_qs

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from remits_cli import Code, DataMode, Effect, World
from remits_cli.fields import MAX_ID
from remits_components.server.api import queue_sync
from remits_notifications.codes import NotificationCode
from remits_notifications.contract.webhooks import GITHUB_SECRET
from remits_notifications.server.tables import GithubDelivery
from remits_notifications.server.webhook_adapter import signature
from remits_platform.contract import Access
from remits_platform.server.accounts import find_user
from remits_platform.server.calls import Call, Principal, publish
from remits_platform.server.hooks import Platform
from remits_platform.server.routing import Routes, body_of, coded, refusal
from remits_runtime.server.api import Sanitizer, parsed
from remits_secrets.server.api import secret_keeper, secret_value

TOPIC = "github"
PATH = "/hooks/github/{account_id}/{data_mode}"
LARGEST_BODY = 25 << 20
LARGEST_IN_EVENT = 256 << 10
PAYLOAD_DIGEST = "payloadDigest"

routes = Routes()


def facts_of(event: str, payload: Mapping[str, Any]) -> dict[str, object]:
    """What subscriptions filter on."""

    def first(*paths: tuple[str, ...]) -> str | None:
        for path in paths:
            found: Any = payload
            for name in path:
                found = found.get(name) if isinstance(found, dict) else None
            if isinstance(found, str):
                return found
        return None

    branch = first((event, "head_branch"), (event, "check_suite", "head_branch"), ("pull_request", "head", "ref"))
    facts: dict[str, object] = {
        "repo": first(("repository", "full_name")),
        "workflow": first(("workflow", "name"), ("workflow_job", "workflow_name"), ("workflow_run", "name")),
        "branch": branch or (first(("ref",)) or "").removeprefix("refs/heads/") or None,
        "conclusion": first((event, "conclusion")),
        "url": first((event, "html_url"), ("compare",)),
    }
    if event == "status":  # It is about a commit, which several branches may contain.
        listed = payload.get("branches")
        branches = [each.get("name") for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        facts |= {"workflow": first(("context",)), "conclusion": first(("state",)), "url": first(("target_url",))}
        facts |= {"branch": next(iter(branches), None), "branches": branches[:10]}
    return facts


@routes.router.post(PATH, include_in_schema=False)
async def receive(request: Request, account_id: str, data_mode: str) -> Response:
    platform = request.app.state.platform
    try:
        key = await run_in_threadpool(_key, platform, account_id, data_mode)
        body = await body_of(request, LARGEST_BODY)
        fresh = await run_in_threadpool(_accept, platform, int(account_id), data_mode, key, request.headers, body)
    except Exception as error:
        return refusal(coded(error, secrets.token_hex(16)))
    return JSONResponse({"accepted": True, "repeated": not fresh}, 202 if fresh else 200)


def _key(platform: Platform, account_id: str, data_mode: str) -> str:
    """A stranger gets the same answer for an account that is absent, one without the secret, and a bad signature."""
    may_exist = re.fullmatch(r"[0-9]{1,10}", account_id) and int(account_id) <= MAX_ID and data_mode in list(DataMode)
    if may_exist and (key := secret_value(platform, int(account_id), data_mode, GITHUB_SECRET)):
        return key
    raise _unsigned()


def _accept(platform: Platform, account_id: int, mode: str, key: str, headers: Mapping[str, str], body: bytes) -> bool:
    if not hmac.compare_digest(signature(key, body).encode(), headers.get("X-Hub-Signature-256", "").encode()):
        raise _unsigned()
    event, payload = headers.get("X-GitHub-Event", ""), _payload(body)
    if not re.fullmatch(r"[a-z_0-9]{1,100}", event):
        raise Code.USAGE("The header X-GitHub-Event must name the event.")
    mask = Sanitizer()
    for value in platform.gather("remits_secret_values", platform=platform, account_id=account_id, data_mode=mode):
        mask.learn(value)
    delivery_id = headers.get("X-GitHub-Delivery", "")[:100]
    data = mask.data(facts_of(event, payload) | {"deliveryId": delivery_id, "payload": payload})
    kind = f"{event}.{action}" if re.fullmatch(r"\w{1,100}", action := str(payload.get("action") or "")) else event
    digest = hashlib.sha256(body).hexdigest()
    apart = data.pop("payload") if len(json.dumps(payload)) > LARGEST_IN_EVENT else None
    merged_into = _merged_into(kind, payload) if mode == DataMode.PROD else None
    landing = _as_keeper_of_the_secret(platform, account_id) if merged_into else None
    with platform.database.write() as db:
        db.lock(f"github:{digest}")
        if db.get(GithubDelivery, (account_id, mode, digest)):
            return False
        db.add(GithubDelivery(account_id=account_id, data_mode=mode, digest=digest, payload=apart))
        publish(platform, db, account_id, mode, TOPIC, kind, data | ({PAYLOAD_DIGEST: digest} if apart else {}))
        if landing and merged_into:
            with landing.using(lambda: nullcontext(db)) as call:
                queue_sync(call, merged_into)
    return True


def _merged_into(kind: str, payload: Mapping[str, Any]) -> str | None:
    with suppress(KeyError, TypeError):
        if kind == "pull_request.closed" and payload["pull_request"]["merged"] is True:
            return str(payload["pull_request"]["base"]["ref"])
    return None


def _as_keeper_of_the_secret(platform: Platform, account_id: int) -> Call:
    """Whoever stored it has let GitHub in, so a merge lands in their name, for as long as they may land."""
    with platform.database.read() as db:
        if (user := find_user(db, secret_keeper(db, account_id, DataMode.PROD, GITHUB_SECRET) or "")) is None:
            raise _unsigned()
        principal = Principal(
            user_id=user.id,
            email=user.email,
            is_owner=user.is_owner,
            account_id=account_id,
            test=Access.WRITE,
            prod=Access.WRITE,
            expires_at=None,
            rights=None,
        )
    world = World(data_mode=DataMode.PROD, repo_account_id=account_id, execution_account_id=account_id, actor="github")
    return Call(platform, Effect.PROD_WRITE, world, principal, secrets.token_hex(16))


def _payload(body: bytes) -> dict[str, Any]:
    """GitHub sends JSON, or a form with the JSON in its field `payload`."""
    if body.startswith(b"payload="):
        with suppress(KeyError):
            body = parse_qs(body.decode(errors="replace"))["payload"][0].encode()
    if isinstance(payload := parsed(body, "application/json"), dict):
        return payload
    raise Code.USAGE("The body is not a JSON object.")


def _unsigned() -> Exception:
    return NotificationCode.BAD_SIGNATURE(f"The delivery is not signed with this account's {GITHUB_SECRET}.")
