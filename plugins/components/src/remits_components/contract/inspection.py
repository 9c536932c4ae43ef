"""Comparing layers, and explaining which one wins."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from remits_cli import Effect, Endpoint, Listing, Model
from remits_cli.fields import Label
from remits_components.contract import Changes, ComponentRef, Layer, Resolution
from remits_components.names import Family


class DiffSide(StrEnum):
    WORKING = "working"
    LANE = "lane"
    VARIANT = "variant"
    TRUNK = "trunk"


class DiffRequest(Model):
    base: DiffSide | None = None
    """None is the committed source that the world resolves."""
    head: DiffSide
    variant: Label | None = None
    """In place of the one that the world resolves."""
    component: Label | None = None
    component_type: Family | None = None
    changes: Changes | None = None


class Diff(Model):
    base: DiffSide
    head: DiffSide
    components: list[ComponentRef]
    total: int
    diff: str


class ExplainRequest(Model):
    component: Label
    component_type: Family | None = None
    changes: Changes | None = None


class SearchStep(Model):
    account_id: int
    layer: Layer
    branch: str | None
    signature: str | None
    verdict: str


class LayerSearch(Model):
    component_type: Family
    winner: Resolution | None
    steps: list[SearchStep]


class Explanation(Model):
    component: str
    searches: list[LayerSearch]
    unstaged: list[str]


class ComponentQuery(Model):
    search: Label | None = None
    component_type: Family | None = None
    limit: Annotated[int, Field(gt=0, le=1000)] = 100
    offset: Annotated[int, Field(ge=0, le=10**6)] = 0


class ListedComponent(Resolution):
    description: str | None


class ComponentList(Listing):
    components: list[ListedComponent]
    families: dict[str, int]
    """How many each has, whatever was searched for."""


class ShowRequest(Model):
    component: Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
    component_type: Family | None = None
    run: Label | None = None


class ShownComponent(ListedComponent):
    files: dict[str, str]
    """The text of each, by path."""
    uses: list[ComponentRef]
    used_by: list[ComponentRef]


LIST = Endpoint("components/list", ComponentQuery, ComponentList, Effect.READ)
SHOW = Endpoint("components/show", ShowRequest, ShownComponent, Effect.READ)
DIFF = Endpoint("components/diff", DiffRequest, Diff, Effect.READ)
EXPLAIN = Endpoint("components/explain", ExplainRequest, Explanation, Effect.READ)
