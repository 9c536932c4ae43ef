"""A webhook subscription is a stored filter over the platform's numbered events, so replaying it is a query."""

import secrets
from collections.abc import Iterable, Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from itertools import islice

from sqlalchemy import select

from remits_cli import Code, NextAction
from remits_cli.text import timestamp
from remits_notifications.codes import NotificationCode
from remits_notifications.contract import webhooks as contract
from remits_notifications.contract.webhooks import (
    GITHUB_SECRET,
    DeliveriesQuery,
    EventFilter,
    NewSubscription,
    Page,
    Provider,
    SubscriptionQuery,
    SubscriptionRef,
    Subscriptions,
    SubscriptionView,
    WebhookDelivery,
)
from remits_notifications.server import github
from remits_notifications.server.tables import GithubDelivery, WebhookSubscription
from remits_platform.contract import Role
from remits_platform.server.calls import Call, Event, latest_event, publish, require_role
from remits_platform.server.database import now
from remits_platform.server.routing import Routes
from remits_secrets.server.api import has_secret

PAGE = 200
MOST_REPLAYED_FROM = 20_000

routes = Routes()
_SEE = NextAction.of("See the subscriptions", "webhook", "list")


def wants(interest: EventFilter, delivery: WebhookDelivery) -> bool:
    """`workflow_run` covers `workflow_run.completed`, and `*` stands for anything. Only a branch has letter case."""
    name, pattern = delivery.event.lower(), interest.event.lower()

    def agrees(key: str, wanted: str) -> bool:
        found = str(delivery.data.get(key) or "")
        if key == "branch":
            return wanted in (found, *delivery.data.get("branches", ()))
        return found.casefold() == wanted.casefold()

    return (
        delivery.provider is interest.provider
        and (fnmatchcase(name, pattern) or name.startswith(f"{pattern}."))
        and all(agrees(*each) for each in interest.filters.items())
    )


@routes.serve(contract.SUBSCRIBE)
def subscribe(call: Call, request: NewSubscription) -> SubscriptionView:
    """Follow matching events from now until the subscription expires."""
    if request.provider is Provider.PLATFORM and request.filters:
        raise Code.USAGE(f"--{min(request.filters)} narrows only GitHub's deliveries.")
    if request.provider is Provider.GITHUB and not has_secret(call.db, **call.row_scope, name=GITHUB_SECRET):
        call.warnings.append(f"Deliveries are refused until `remits-cli secrets set {GITHUB_SECRET}` has been run.")
    row = WebhookSubscription(
        **call.row_scope,
        id=f"sub_{secrets.token_hex(6)}",
        user_id=call.principal.user_id,
        interest=request.model_dump(mode="json", include=set(EventFilter.model_fields)),
        session=request.session_id or call.world.actor,
        after=_latest(call),
        expires_at=now() + timedelta(seconds=request.seconds),
    )
    call.db.add(row)
    call.receipt("webhook", {"action": "subscribe", "subscriptionId": row.id})
    return _view(row)


@routes.serve(contract.UNSUBSCRIBE)
def unsubscribe(call: Call, request: SubscriptionRef) -> SubscriptionView:
    """End a subscription, and with it the streams that follow it."""
    row = _find(call, request)
    if row.user_id != call.principal.user_id:
        require_role(call, Role.OPERATOR, "end somebody else's subscription")
    call.db.delete(row)
    call.receipt("webhook", {"action": "unsubscribe", "subscriptionId": row.id})
    publish(
        call.platform, call.db, row.account_id, row.data_mode, "webhook", "unsubscribed", {"subscriptionId": row.id}
    )
    return _view(row)


@routes.serve(contract.LIST)
def list_subscriptions(call: Call, query: SubscriptionQuery) -> Subscriptions:
    """Those that have not expired."""
    live = select(WebhookSubscription).filter_by(**call.row_scope).where(WebhookSubscription.expires_at > now())
    views = map(_view, call.db.scalars(live.order_by(WebhookSubscription.expires_at)))
    found = [each for each in views if all(value in (None, getattr(each, name)) for name, value in query)]
    return Subscriptions(subscriptions=found, total=len(found))


@routes.serve(contract.READ)
def read(call: Call, reading: DeliveriesQuery) -> Page:
    """The next matching events, oldest first. Those that came after the expiry are never among them."""
    row, latest = _find(call, reading), _latest(call)
    interest, left = EventFilter.model_validate(row.interest), (row.expires_at - now()).total_seconds()
    if left <= 0 and reading.after is None:
        raise NotificationCode.SUBSCRIPTION_EXPIRED(
            f"Subscription {row.id} expired at {timestamp(row.expires_at)}.",
            NextAction.of(
                "Subscribe again", "webhook", "subscribe", interest.provider, interest.event, *_flags(interest)
            ),
        )
    from_github = Event.topic == github.TOPIC
    query = select(Event).filter_by(**call.row_scope).where(Event.created_at <= row.expires_at)
    query = query.where(from_github if interest.provider is Provider.GITHUB else ~from_github)
    if reading.after is None and reading.replay is not None:
        newest = query.order_by(Event.number.desc()).limit(MOST_REPLAYED_FROM).execution_options(yield_per=PAGE)
        with call.db.scalars(newest) as stored:
            events = list(islice(_matching(interest, stored), reading.replay))[::-1]
        return _with_payload(
            call, Page(subscription=_view(row), events=events, cursor=latest, more=False, seconds_left=left)
        )
    after = row.after if reading.after is None else reading.after
    page = call.db.scalars(query.where(Event.number > after).order_by(Event.number).limit(PAGE)).all()
    more = len(page) == PAGE
    cursor = page[-1].number if more else max(latest, after)
    events = list(_matching(interest, page))
    return _with_payload(
        call, Page(subscription=_view(row), events=events, cursor=cursor, more=more, seconds_left=left)
    )


def _with_payload(call: Call, page: Page) -> Page:
    """A payload that was kept apart is put back, and ends the page, so that no answer holds two."""
    for place, event in enumerate(page.events):
        if event.provider is Provider.GITHUB and (digest := event.data.pop(github.PAYLOAD_DIGEST, None)):
            kept = select(GithubDelivery.payload).filter_by(digest=digest, **call.row_scope)
            event.data["payload"] = call.db.scalar(kept)
            return page.model_copy(update={"events": page.events[: place + 1], "cursor": event.number, "more": True})
    return page


def _matching(interest: EventFilter, events: Iterable[Event]) -> Iterator[WebhookDelivery]:
    for event in events:
        topic, _, subject = event.topic.partition(":")
        delivery = WebhookDelivery(
            number=event.number,
            at=event.created_at,
            provider=Provider.GITHUB if topic == github.TOPIC else Provider.PLATFORM,
            event=event.kind if topic == github.TOPIC else f"{topic}.{event.kind}",
            data=({f"{topic}Id": subject} if subject else {}) | event.data,
        )
        if wants(interest, delivery):
            yield delivery


def _flags(interest: EventFilter) -> list[str]:
    return [word for name, value in interest.filters.items() for word in (f"--{name}", value)]


def _latest(call: Call) -> int:
    return latest_event(call.db, call.account_id, call.world.data_mode)


def _find(call: Call, ref: SubscriptionRef) -> WebhookSubscription:
    if row := call.db.scalar(select(WebhookSubscription).filter_by(id=ref.subscription_id, **call.row_scope)):
        return row
    raise NotificationCode.SUBSCRIPTION_NOT_FOUND(
        f"Account {call.account_id} has no subscription {ref.subscription_id} in {call.world.data_mode} mode.", _SEE
    )


def _view(row: WebhookSubscription) -> SubscriptionView:
    is_github = row.interest["provider"] == Provider.GITHUB
    return SubscriptionView(
        **row.interest,
        subscription_id=row.id,
        session_id=row.session,
        expires_at=row.expires_at,
        path=github.PATH.format(account_id=row.account_id, data_mode=row.data_mode) if is_github else None,
    )
