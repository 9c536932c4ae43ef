"""Walks every route, tool and topic as nobody, as the administrator of another account, and as a viewer.

Requests are derived from each declaration. Where none can be, add a value to `furnish`.
"""

import json
import re
import secrets
from contextlib import suppress

import httpx
import pytest
from sqlalchemy import select
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from remits_platform.server.calls import Event
from remits_platform.server.database import Table, now
from remits_platform.server.tasks import Task
from support.backstage import base_url, database, eventually, member
from support.surface import MARK, Surface, furnish, requests_for

# The routes that take no bearer token, and what they may answer to a caller who knows no secret.
OPEN = {
    "/cli/meta": {200},
    "/cli/health": {200},
    "/cli/ready": {200},
    "/cli/openapi.json": {200},
    "/cli/events": set(),
    "/t/{token}": {403},
    "/t/{token}/{part:path}": {403},
    "/hooks/github/{account_id}/{data_mode}": {403},
    "/.well-known/oauth-authorization-server": {200},
    "/cli/signin/token": {400},
    "/cli/signin/device": {400},
    "/cli/signin/revoke": {400},
    "/": {303},
    "/signin": {200, 303},
    "/signin/": {303},
    "/signin/browser": {303},
    "/signin/authorize": {400},
    "/signin/device": {200, 400},
    "/signin/attempts/{attempt_id}": {403},
    "/signin/callback": {403},
    "/signin/end": {200},
    "/signin/invitations/{secret}": {403},
}
# A read or a chore writes these.
BOOKKEEPING = {"recall_scopes", "recall_entries", "receipts", "schedule_scans"}


class Walk:
    def __init__(self, sample, surface):
        self.owner, self.surface, self.home, self.url = sample, surface, sample.account_id, base_url(sample)
        self.things, self.faults = furnish(sample), []
        self.away = sample.ok("accounts", "create", "--name", "Elsewhere")["accountId"]
        self.viewer = member(sample, f"viewer{self.home}@example.com", "viewer")
        self.outsider = member(sample, f"outsider{self.away}@example.com", "admin", self.away)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def send(self, token, method, path, body, account, mode="test"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        world = {"dataMode": mode, "gitBranch": "main"} | ({"repoAccountId": account} if account else {})
        return self.http.request(method, path, json=body, params=world, headers=headers)

    def try_as_everybody(self, method, path, make_body, writes):
        def expect(who, holds, *sending):
            body = make_body()
            answer = self.send(sending[0], method, path, body, *sending[1:])
            if not holds(answer, json.dumps(body)):
                self.faults.append(f"{who}: {path} {body}: {answer.status_code} {answer.text[:300]}")

        def refused(status):
            return lambda answer, _: answer.status_code == status and MARK not in answer.text

        def tells_nothing(answer, asked):
            unasked = [each for each in (MARK, str(self.home)) if each not in asked]
            told = answer.text if answer.is_success else answer.text.replace(str(self.home), "")
            return not any(re.search(rf"\b{each}\b", told) for each in unasked) and "INTERNAL_ERROR" not in told

        def answered(answer, _):
            return answer.status_code != 401 and "INTERNAL_ERROR" not in answer.text

        expect("nobody", refused(401), None, self.home)
        expect("an outsider", refused(403), self.outsider, self.home)
        expect("an outsider at home", tells_nothing, self.outsider, self.away)
        expect("an outsider without an account", tells_nothing, self.outsider, None)
        expect("a viewer", refused(403) if writes else answered, self.viewer, self.home)
        expect("a viewer in prod", refused(403), self.viewer, self.home, "prod")

    def routes(self):
        for endpoint in self.surface.endpoints:
            bodies = requests_for(endpoint.request, self.things) if endpoint.method == "POST" else [None]
            if not bodies:
                self.faults.append(f"no valid request for {endpoint.path} can be derived")
            for body in bodies:
                self.try_as_everybody(endpoint.method, endpoint.path, lambda body=body: body, endpoint.effect.writes)

    def open_routes(self):
        assert self.surface.other_paths == OPEN.keys()
        for path, expected in OPEN.items():
            for token in (None, self.outsider, self.viewer):
                answers = [self.send(token, method, path, None, self.home) for method in ("GET", "POST")]
                assert {each.status_code for each in answers} - {404, 405} == expected, path
                assert not any(MARK in each.text or str(self.home) in each.text for each in answers), path

    def tools(self):
        wanted = [("Open Balance", {"customer": "probe"}, True)]
        for tool in self.surface.tools:
            inputs = requests_for(tool.input, self.things)
            if not inputs:
                self.faults.append(f"no valid input for {tool.name} can be derived")
            for given in [*inputs, *(each | {"accountId": self.home} for each in inputs[:1])]:
                effects = (
                    effect
                    for when, effect in tool.effect_when.items()
                    if when in (f"{k}={v}" for k, v in given.items())
                )
                wanted.append((tool.name, given, next(effects, tool.effect).writes))
        for name, given, writes in wanted:

            def body(name=name, given=given):
                return {"name": name, "input": given, "callId": secrets.token_hex(8), "announced": "prod write"}

            self.try_as_everybody("POST", "/cli/tools/call" if writes else "/cli/tools/ask", body, writes)
            if writes and self.send(self.viewer, "POST", "/cli/tools/ask", body(), self.home).is_success:
                self.faults.append(f"a viewer: {name} {given} passed for a read")

    def topics(self):
        with database(self.owner) as db:
            topics = db.scalars(select(Event.topic).filter_by(account_id=self.home, data_mode="test").distinct()).all()
        assert {"tickets", f"task:{self.things['taskId']}"} <= set(topics)
        for topic in (*topics, "*"):
            assert self.listen(self.viewer, topic, f"&repoAccountId={self.home}", 30)
            for token, world in (
                ("", f"&repoAccountId={self.home}"),
                ("", ""),
                (self.outsider, f"&repoAccountId={self.home}"),
                (self.viewer, f"&repoAccountId={self.home}&dataMode=prod"),
            ):
                with pytest.raises(InvalidStatus):
                    self.listen(token, topic, world, 0)
            for world in ("", f"&repoAccountId={self.away}"):
                numbers = self.listen(self.outsider, topic, world, 0.3)
                with database(self.owner) as db:
                    assert set(db.scalars(select(Event.account_id).where(Event.number.in_(numbers)))) <= {self.away}

    def listen(self, token, topic, world, seconds):
        """The numbers of the events that arrive: the first within `seconds`, and the others close behind."""
        url, numbers = f"ws{self.url.removeprefix('http')}/cli/events?topic={topic}{world}", []
        with (
            connect(url, additional_headers={"Authorization": f"Bearer {token}".strip()}, proxy=None) as socket,
            suppress(TimeoutError),
        ):
            while True:
                numbers.append(json.loads(socket.recv(0.1 if numbers else seconds))["number"])
        return numbers

    def is_quiet(self):
        with database(self.owner) as db:
            return not db.scalar(
                select(Task.id).filter_by(account_id=self.home, finished_at=None).where(Task.due_at <= now())
            )

    def holdings(self):
        """Every row that belongs to the account, or to its user."""
        found = {}
        with database(self.owner) as db:
            for name, table in Table.metadata.tables.items():
                owners = [
                    column
                    for column in table.c
                    if any(key.column.table.name == "accounts" for key in column.foreign_keys)
                ]
                for column in [table.c.id] if name == "accounts" else owners if name not in BOOKKEEPING else ():
                    found[name, column.name] = sorted(map(repr, db.execute(select(table).where(column == self.home))))
        return found


def test_nobody_an_outsider_and_a_viewer_get_no_further_than_they_may(sample, program, tmp_path):
    program("bwrap")
    walk = Walk(sample, Surface.installed(tmp_path))
    eventually(walk.is_quiet)
    before = walk.holdings()
    with walk.http:
        for part in (walk.open_routes, walk.routes, walk.tools, walk.topics):
            part()
    assert not walk.faults, "\n".join(walk.faults[:20])
    assert [table for table, rows in walk.holdings().items() if rows != before[table]] == []
