"""What the commands of the family share."""

from typing import TypeVar

import click
from pydantic import BaseModel, ValidationError

from remits_cli.codes import Code
from remits_cli.fields import explain
from remits_cli.options import BRANCH, WORKSPACE

M = TypeVar("M", bound=BaseModel)

LANE = [BRANCH, WORKSPACE]
"""With the host and the account, these say which verification is the active one."""

envelope = click.option("--envelope", metavar="ID", help="The verification, in place of the active one.")
limit = click.IntRange(1, 500)


def checked(model: type[M], **fields: object) -> M:
    """A request made of what the user typed."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise Code.USAGE(f"Bad value: {explain(error.errors())}.") from None
