"""Sends events over WebSocket, from any number on."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from remits_cli import DataMode, Effect, RemitsError
from remits_cli.fields import Label
from remits_cli.hosting import EVENTS_PATH, EVERY_TOPIC, FROM_NOW
from remits_platform.codes import PlatformCode
from remits_platform.server.access.authorization import is_authorized
from remits_platform.server.host.events import latest_event, latest_of_all
from remits_platform.server.host.platform import Platform
from remits_platform.server.requests.call import Call
from remits_platform.server.requests.routes import WorldQuery
from remits_platform.server.store.tables import Event

PAGE = 500
LOOK_AGAIN_SECONDS = 30

router = APIRouter()


class EventQuery(WorldQuery):
    """Without an account, it is to every account and data mode that the token may read."""

    topic: Label
    after: Annotated[int, Field(ge=FROM_NOW, lt=2**63)] = 0


def _read(call: Call, topic: str, after: int) -> tuple[list[Event], int]:
    """The next events that the caller may see, and the number to go on from."""
    db, world = call.db, call.claim
    account_id = world.repo_account_id
    latest = latest_event(db, account_id, world.data_mode) if account_id else latest_of_all(call.platform)
    if after == FROM_NOW:
        return [Event(number=latest, kind="ready", data={})], latest
    query = select(Event).where(Event.number > after, Event.number <= latest).order_by(Event.number).limit(PAGE)
    if topic != EVERY_TOPIC:
        query = query.where(Event.topic == topic)
    if world.repo_account_id:
        query = query.where(Event.account_id == world.repo_account_id, Event.data_mode == world.data_mode)
    events = db.scalars(query).all()
    modes = {(event.account_id, event.data_mode) for event in events}
    readable = {each for each in modes if is_authorized(db, call.principal, Effect.READ, each[0], DataMode(each[1]))}
    reached = events[-1].number if events else after
    return [event for event in events if (event.account_id, event.data_mode) in readable], reached


@router.websocket(EVENTS_PATH)
async def stream(socket: WebSocket, wanted: Annotated[EventQuery, Query()]) -> None:
    platform: Platform = socket.app.state.platform

    def read(after: int) -> tuple[list[Event], int]:
        # Each read is authorized anew, so a token that expires stops receiving.
        token = socket.headers.get("Authorization", "")
        with Call(platform, Effect.READ, wanted.world(), token, "", account_uid=wanted.account_uid) as call:
            return _read(call, wanted.topic, after)

    loop, news = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(news.set)

    async def relay(after: int) -> None:
        events, reached = await run_in_threadpool(read, after)
        await socket.accept()
        goodbye = asyncio.create_task(socket.receive())
        goodbye.add_done_callback(lambda _: news.set())
        while True:
            for event in events:
                await socket.send_json({"number": event.number, "kind": event.kind, "data": event.data})
            if reached - after < PAGE:
                with suppress(TimeoutError):  # A process may die between its commit and its signal.
                    await asyncio.wait_for(news.wait(), LOOK_AGAIN_SECONDS)
            if goodbye.done():
                return
            news.clear()
            after = reached
            events, reached = await run_in_threadpool(read, after)

    with platform.signals.listening(wanted.topic, wake), suppress(WebSocketDisconnect):
        try:
            await relay(wanted.after)
        except RemitsError as error:
            await socket.close(status.WS_1008_POLICY_VIOLATION, error.code)
        except OperationalError:
            await socket.close(status.WS_1013_TRY_AGAIN_LATER, PlatformCode.TRANSIENT.name)
