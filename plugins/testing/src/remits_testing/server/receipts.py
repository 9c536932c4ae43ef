"""What a run's receipt says beyond its sources, for readers that know nothing else of this plugin."""

from collections.abc import Collection, Sequence

from remits_cli import Model
from remits_components.server.layers import Held
from remits_testing.contract import AiMode, CaseResult, CaseStatus, Tally
from remits_testing.server.tallies import by_suite


class CaseFacts(Model):
    name: str
    status: CaseStatus
    ai_mode: AiMode


class SuiteFacts(Model):
    name: str
    component_id: int | None
    whole: bool
    """Every case that it declares was chosen, and the run got to its end."""
    cases: list[CaseFacts]


class RunFacts(Tally):
    suites: list[SuiteFacts]


def suite_facts(
    suites: Sequence[Held], cases: Sequence[CaseResult] = (), whole: Collection[str] = ()
) -> list[SuiteFacts]:
    own = by_suite(cases)
    return [
        SuiteFacts(
            name=suite.name,
            component_id=suite.component_id,
            whole=suite.name in whole,
            cases=[CaseFacts(name=case.name, status=case.status, ai_mode=case.ai_mode) for case in own[suite.name]],
        )
        for suite in (each.resolution for each in suites)
    ]
