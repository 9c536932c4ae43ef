from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from remits_cli import Model
from remits_cli.fields import Label, Lowered
from remits_cli.options import duration
from remits_tickets.api import plain_name
from remits_tickets.contract import PathPatterns

MOST_STAGES = 100
CODER = "coder"


def _prose(most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most, pattern=r"^[^\x00]*$")


StageName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=60), BeforeValidator(plain_name)]
TaskText = Annotated[str, _prose(20_000)]
Duration = Annotated[
    float, BeforeValidator(lambda value: duration(f"{value:f}" if isinstance(value, float) else value))
]
Dollars = Annotated[float, Field(gt=0, le=10**6), BeforeValidator(lambda value: str(value).strip().removeprefix("$"))]


class LandingUnit(StrEnum):
    WHOLE = "whole"
    STAGES = "stages"


class Acceptance(Model):
    text: Annotated[str, _prose(2000)]
    test: Label | None = None
    """The suite that proves it. Without one, any passing run that names its claim does."""


class PlannedStage(Model):
    id: StageName
    task: TaskText
    depends_on: Annotated[list[StageName], Field(max_length=MOST_STAGES)] = []
    role: StageName = CODER
    paths: PathPatterns = []
    acceptance: Annotated[list[Acceptance], Field(max_length=50)] = []
    time_limit: Duration | None = None
    """Of one turn, in place of its role's."""


class WorkloadPlan(Model):
    intent: TaskText
    stages: Annotated[list[PlannedStage], Field(min_length=1, max_length=MOST_STAGES)]
    land: Annotated[LandingUnit, Lowered] = LandingUnit.WHOLE
    fail_fast: bool = False
    budget_time: Duration | None = None
    budget_usd: Dollars | None = None
