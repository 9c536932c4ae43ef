"""Events are stored with the change that causes them, numbered in commit order, and sent over WebSocket."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from sqlalchemy import select

from remits_cli import Effect, RemitsError
from remits_cli.contract import EVENTS_PATH
from remits_cli.fields import Label
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.host import Platform
from remits_platform.server.routing import Claim
from remits_platform.server.tables import Event

PAGE = 500

router = APIRouter()


def publish(
    platform: Platform, db: Transaction, account_id: int, data_mode: str, topic: str, kind: str, data: dict[str, Any]
) -> None:
    """Do this last in a transaction: it keeps every other publisher waiting until the commit."""
    db.flush()
    db.lock("events")
    db.add(Event(account_id=account_id, data_mode=data_mode, topic=topic, kind=kind, data=data))
    db.after_commit.append(platform.new_event.ring)


class Subscription(Claim):
    topic: Label
    after: Annotated[int, Field(ge=0, lt=2**63)] = 0


@router.websocket(EVENTS_PATH)
async def stream(socket: WebSocket, wanted: Annotated[Subscription, Query()]) -> None:
    platform: Platform = socket.app.state.platform

    def read(after: int) -> list[Event]:
        # Each read is authorized anew, so a token that expires stops receiving.
        with Call(platform, Effect.READ, wanted.world(), socket.headers.get("Authorization", ""), "") as call:
            scope = (
                Event.account_id == call.account_id,
                Event.data_mode == wanted.data_mode,
                Event.topic == wanted.topic,
            )
            return list(
                call.db.scalars(select(Event).where(*scope, Event.number > after).order_by(Event.number).limit(PAGE))
            )

    loop, news = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(news.set)

    platform.new_event.listeners.add(wake)
    try:
        after = wanted.after
        events = await run_in_threadpool(read, after)
        await socket.accept()
        goodbye = asyncio.create_task(socket.receive())
        goodbye.add_done_callback(lambda _: news.set())
        while not goodbye.done():
            for event in events:
                await socket.send_json({"number": event.number, "kind": event.kind, "data": event.data})
                after = event.number
            if len(events) < PAGE:
                await news.wait()
            news.clear()
            events = await run_in_threadpool(read, after)
    except RemitsError as error:
        await socket.close(1008, error.code)
    except WebSocketDisconnect:
        pass
    finally:
        platform.new_event.listeners.discard(wake)
