from collections.abc import Iterator
from datetime import timedelta

from remits_cli.text import clip, count_shown, table
from remits_tickets.api import describe_usage, quoted
from remits_workloads.contract import WorkloadList, WorkloadView


def workload(found: WorkloadView) -> Iterator[str]:
    name = f"Workload {found.workload_id}" if found.workload_id else "A new workload"
    yield f"{name} [{found.state}] {found.intent}"
    limits = (
        found.budget_time and timedelta(seconds=round(found.budget_time)),
        found.budget_usd and f"${found.budget_usd:.2f}",
    )
    budget = "; ".join(str(each) for each in limits if each)
    spent = f"workers spent {describe_usage(found.spent)}" + (f" (budget: {budget})" if budget else "")
    yield f"{found.finished} of {len(found.stages)} stages are over, and {spent}."
    if found.budget_usd and found.spent.output_tokens and found.spent.cost_usd is None:
        yield "Its coding agents report no cost, so only --budget-time can stop them."
    rows = (
        (
            each.id,
            each.ticket_id and f"ticket {each.ticket_id}",
            each.role,
            each.state,
            clip(each.note or each.agent or "", 80),
        )
        for each in found.stages
    )
    yield from table(rows, "  ")
    for title, text in (("Question:", found.question), ("Result:", found.result)):
        if text:
            yield from (title, *quoted(text))


def workloads(found: WorkloadList) -> Iterator[str]:
    yield count_shown(len(found.workloads), found.total, "workload")
    rows = ((w.workload_id, w.state, f"{w.finished}/{len(w.stages)}", clip(w.intent, 70)) for w in found.workloads)
    yield from table(rows, "  ")
