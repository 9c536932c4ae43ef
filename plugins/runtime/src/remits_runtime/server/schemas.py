"""JSON Schemas: checking that a file is one, and that a document fits it."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from remits_cli.text import clip
from remits_components.contract import Problem

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


def check(path: str, text: str, *, is_schema: bool) -> Iterator[Problem]:
    from jsonschema import SchemaError

    try:
        schema = json.loads(text)
        if is_schema:
            _dialect(schema).check_schema(schema)
    except json.JSONDecodeError as error:
        yield Problem(path=path, line=error.lineno, message=f"not JSON: {error.msg}")
    except SchemaError as error:
        yield Problem(path=path, message=f"not a JSON Schema, at {error.json_path}: {clip(error.message, 200)}")
    except (RecursionError, ValueError):
        yield Problem(path=path, message="it is nested too deeply, or holds too long a number")


def misfit(schema_text: str, document: dict[str, Any]) -> str | None:
    """Why the document does not fit, if it does not."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator(schema_text).iter_errors(document))
    except Unresolvable as unresolvable:
        return f"the Schema refers to {unresolvable.ref}, which is not inside it"
    except RecursionError:
        return "the Schema refers to itself without end"
    return error and f"{error.json_path}: {clip(error.message, 300)}"


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> "Validator":
    from referencing import Registry

    schema = json.loads(schema_text)
    dialect = _dialect(schema)
    # Given no registry, the library would fetch whatever URL a `$ref` names.
    return dialect(schema, registry=Registry(), format_checker=dialect.FORMAT_CHECKER)


def _dialect(schema: Any) -> "type[Validator]":
    from jsonschema.validators import Draft202012Validator, validator_for

    declared = isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    return validator_for(schema if declared else {}, default=Draft202012Validator)
