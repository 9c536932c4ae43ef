"""What a platform serves, from its own declarations, and requests that name the things of one account."""

import json
import re
from dataclasses import dataclass
from functools import cache

from hypothesis import find, strategies
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from remits_platform.server.hooks import Platform, Settings
from remits_platform.server.web.app import create_app
from remits_platform.server.web.endpoints import EndpointsByPath
from support.operating import set_secret
from support.tickets import open_ticket
from support.tools import use

MARK = "Zanzibar"
"""In everything that the account holds, and in no request."""
FORMATS = {"date-time": "2030-01-01T00:00:00Z", "email": "probe@example.com", "base64": "AA=="}


@dataclass(frozen=True)
class Surface:
    endpoints: list
    tools: list
    other_paths: set
    """Those of routes that are no `Endpoint`, and so do not pass through `Routes.serve`."""

    @classmethod
    def installed(cls, folder):
        platform = Platform(folder, Settings())
        platform.database.close()
        endpoints = [each.endpoint for routes in platform.gather("remits_routes") for each in routes.served]
        others = {route.path for route in create_app(platform).routes if not isinstance(route, EndpointsByPath)}
        return cls(endpoints, platform.gather("remits_tools"), others)


def furnish(sample):
    """Give the account one of everything. Returns, by the name of a request's field, values that name those things."""
    account, email = sample.account_id, f"resident{sample.account_id}@example.com"
    use(sample, "mcp_account_user_admin", action="account_update", name=MARK)
    sample.ok("platform", "users", "set", email, "--name", MARK)
    action = sample.file("actions/*_PostInvoice.py")
    action.write_text(f"# {MARK}\n{action.read_text()}")
    verification = sample.ok("verify", "start", "--summary", MARK)["envelopeId"]
    run, ticket = sample.ok("test", "run"), open_ticket(sample, subject=MARK)
    given = {"actionId": "Post Invoice", "actionInput": {"customer": MARK, "amount": 5}}
    posted = sample.ok("tool", "--name", "mcp_run_action", "--input", json.dumps(given))
    invoice = posted["result"]["result"]
    [record, *_] = use(sample, "mcp_record_listing", recordType="object")["records"]
    sample.ok("agent", "register", "--label", MARK)
    event = sample.ok("send", "Post Invoice", "--data", json.dumps(given["actionInput"]), "--follow")
    sample.ok("notify", "wait", sample.ok("notify", "send", MARK)["eventId"])
    sample.ok("otel", "emit", MARK)
    sample.ok("mail", "reserve", "--paths", MARK)
    set_secret(sample, MARK, f"{MARK}-value")
    doc = sample.ok("docs", "add", sample.write("../handbook.md", MARK))["docs"][0]["docId"]
    sample.ok("docs", "status")  # The first look reads the repository's Markdown.
    named = {
        "docId": doc,
        "noteId": sample.ok("knowledge", "note", "--summary", MARK)["noteId"],
        "workloadId": sample.ok("agent", "run", "scout", MARK)["workloadId"],
        "messageId replyTo": sample.ok("mail", "send", "--to", email, "--body", MARK)["messageId"],
        "runId": event["run"]["runId"],
        "eventId": event["eventId"],
        "trace": event["run"]["traceId"],
        "subscriptionId": sample.ok("webhook", "subscribe", "platform", "*")["subscriptionId"],
        "leaseId": sample.ok("secrets", "lease", MARK)["leaseId"],
        "secret": "another-value",
        "family": "event",
        "accountId targetAccountId parentId parentAccountId implementationAccountId anchorAccountId": account,
        "accountIds": [account],
        "ticketId ticket": ticket,
        "taskId base head": run["taskId"],
        "receiptId before": run["receiptId"],
        "threadGroupingId traceId": run["traceId"],
        "laneId": sample.ok("components", "lanes")["lanes"][0]["laneId"],
        "envelopeId supersededBy": verification,
        "callId": posted["callId"],
        "token": sample.ok("token")["tokenKey"],
        "id": sample.ok("platform", "tokens", "create", "--name", MARK)["id"],
        "email userEmail": email,
        "documentId": invoice["id"],
        "recordId objectId": record["id"],
        "recordType": "object",
        "collection": "invoices",
        "corpus": "expenses",
        "component componentId actionId": "Post Invoice",
        "componentType": "actions",
        "editMode": "replace",
        "updates": {"amount": 1},
    }
    return {name: value for names, value in named.items() for name in names.split()}


def requests_for(model, things):
    """Valid bodies: the least one, and that with each thing that it can name and each choice that it has."""
    schema = model.model_json_schema()

    def resolved(part):
        return schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part

    def fits(name, part):
        return name in things and Draft202012Validator(schema).evolve(schema=part).is_valid(things[name])

    def choices(part):
        part = resolved(part)
        options = [each for each in part.get("anyOf") or part.get("oneOf") or () if each != {"type": "null"}]
        return [value for each in options for value in choices(each)] or part.get("enum") or [least(part)]

    def least(part):
        if "const" in part:
            return part["const"]
        if part.get("type") == "array":
            return [choices(part["items"])[0]] * part["minItems"] if part.get("minItems") else []
        if part.get("type") == "string":
            return FORMATS.get(part.get("format")) or _text_like(part.get("pattern", ""))
        if part.get("type") in ("integer", "number", "boolean"):
            return True if part["type"] == "boolean" else part.get("minimum", 1)
        fields = part.get("properties", {})
        needed = [name for name in fields if name in part.get("required", ()) or "const" in fields[name]]
        return {name: things[name] if fits(name, fields[name]) else choices(fields[name])[0] for name in needed}

    fields, plain = resolved(schema).get("properties", {}), least(resolved(schema))
    naming = [
        plain,
        *(plain | {name: things[name]} for name in fields if name not in plain and fits(name, fields[name])),
    ]
    choosing = [{name: value} for name in plain if not fits(name, fields[name]) for value in choices(fields[name])[1:]]
    return [body for body in (each | choice for each in naming for choice in [{}, *choosing]) if _is_valid(model, body)]


@cache
def _text_like(pattern):
    plain = strategies.characters(codec="ascii", min_codepoint=33)
    return (
        "probe"
        if re.search(pattern, "probe")
        else find(strategies.from_regex(pattern, fullmatch=True, alphabet=plain), bool)
    )


def _is_valid(model, body):
    try:
        model.model_validate(body)
    except ValidationError:
        return False
    return True
