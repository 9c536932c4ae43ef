"""Options that several commands share, and the check of what they were given."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from remits_cli import Model
from remits_cli.codes import Code
from remits_cli.fields import explain

Function = TypeVar("Function", bound=Callable[..., Any])
Query = TypeVar("Query", bound=Model)

corpus = click.option("--corpus", required=True, metavar="NAME", help="The corpus.")
include_retired = click.option("--include-retired", is_flag=True, help="Also the retired cases.")


def limit(default: int) -> Callable[[Function], Function]:
    return click.option("--limit", type=int, default=default, metavar="N", help=f"At most this many ({default}).")


def query(model: type[Query], **options: object) -> Query:
    try:
        return model.model_validate(options)
    except ValidationError as error:
        raise Code.USAGE(explain(error.errors())) from None
