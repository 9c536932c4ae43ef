"""Loaded by Schemathesis. Left to chance, hardly a request would name a world or a thing, and so reach its rule."""

import json
import os
import random

import schemathesis

THINGS, WORLD = (json.loads(os.environ[name]) for name in ("FUZZ_THINGS", "FUZZ_WORLD"))
dice = random.Random(9)


def with_things(body):
    if not isinstance(body, dict):
        return body
    return {
        name: THINGS[name] if name in THINGS and dice.random() < 0.8 else with_things(value)
        for name, value in body.items()
    }


@schemathesis.hook
def before_call(context, case, kwargs):
    if dice.random() < 0.9 and "repoAccountId" in {each.name for each in case.operation.query}:
        kept = {name: value for name, value in (case.query or {}).items() if dice.random() < 0.1}
        case.query = WORLD | {"dataMode": dice.choice(["test"] * 4 + ["prod"])} | kept
    case.body = with_things(case.body)


@schemathesis.check
def no_failure_of_the_platform(context, response, case):
    """A tool that runs a component answers 500 when that component fails, and says so."""
    assert response.status_code < 500 or '"TOOL_ERROR"' in response.text, response.text
