from collections.abc import Iterator

from remits_cli.text import count, table, timestamp
from remits_tickets.api import describe_lease, describe_location, reservation_lines, ticket_lines
from remits_tickets.contract.agents import AgentInspection, AgentList, AgentView, FleetMap, Work


def agent(view: AgentView) -> Iterator[str]:
    yield from table([_row(view)])


def agents(result: AgentList) -> Iterator[str]:
    yield count(result.total, "agent")
    yield from table(map(_row, result.agents), "  ")


def work(result: Work) -> Iterator[str]:
    yield from ticket_lines(result.ticket) if result.ticket else ["No ticket is waiting for you."]


def fleet(result: FleetMap) -> Iterator[str]:
    if not result.repositories:
        yield "Nobody is working in any repository."
    for each in result.repositories:
        yield f"{each.name} ({each.account_id}): {describe_lease(each.lease) if each.lease else 'not leased'}"
        yield from reservation_lines(each.reservations)
        yield from table(((*_row(view), describe_location(view.location)) for view in each.agents), "  ")


def inspection(result: AgentInspection) -> Iterator[str]:
    for section in result.sections:
        yield f"{section.title}: {len(section.items)}{' or more' if section.truncated else ''}"
        yield from table(((timestamp(item.at), item.user, item.summary) for item in section.items), "  ")
        for smell in section.smells:
            yield from (f"  ! {smell.message}", f"    {smell.command}")


def _row(view: AgentView) -> tuple[object, ...]:
    doing = ", ".join(
        filter(None, [*(f"ticket {each}" for each in view.tickets), view.activity, view.step, view.problem])
    )
    return (
        view.label,
        view.state,
        f"account {view.account_id} {view.data_mode}",
        f"{len(view.tickets)}/{view.max_concurrent}",
        doing,
    )
