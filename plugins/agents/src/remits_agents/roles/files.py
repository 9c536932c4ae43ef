"""A role's file: settings between two lines of `---`, and then its instructions."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints, ValidationError

from remits_agents.codes import AgentCode
from remits_cli import Model, RemitsError
from remits_cli.fields import Label, Lowered, explain
from remits_cli.options import duration
from remits_tickets.api import did_you_mean
from remits_tickets.contract.agents import Mode

MOST_BYTES = 64 << 10
_FIELDS = {name: name for name in ("description", "agent", "model", "mode")} | {"time limit": "seconds"}
_OTHER_SPELLINGS = {"timelimit": "time limit", "timeout": "time limit", "tool": "agent"}
_SETTING = re.compile(r"""([\w -]+?)\s*[:=]\s*(?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?""")
_FENCE = re.compile(r"\s*-{3,}\s*")

_Word = Annotated[str, StringConstraints(pattern=r"^\w[\w.:/@\[\]-]*$", max_length=100)]


class WorkerRole(Model):
    """A role, as its file has it."""

    name: str
    source: str
    """Its file on trunk, or `built in`."""
    instructions: str
    description: Label | None = None
    agent: Annotated[_Word, Lowered] | None = None
    model: _Word | None = None
    mode: Annotated[Mode, Lowered] = Mode.EDIT
    seconds: Annotated[float, BeforeValidator(duration)] = 3600
    """The time limit of one turn."""


def text_of(content: bytes, source: str) -> str:
    if len(content) > MOST_BYTES:
        raise AgentCode.BAD_ROLE(f"{source} is larger than {MOST_BYTES >> 10} KiB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _fault(source, content.count(b"\n", 0, error.start) + 1, "it is not UTF-8") from None
    if "\0" in text:
        raise _fault(
            source, text.count("\n", 0, text.index("\0")) + 1, "it has a NUL character, so it is not UTF-8 text"
        )
    return "\n".join(line.rstrip() for line in text.splitlines())


def parse_role(name: str, source: str, content: bytes) -> WorkerRole:
    lines = text_of(content, source).split("\n")
    first = next((index for index, line in enumerate(lines) if line), 0)
    fences = [index for index, line in enumerate(lines) if _FENCE.fullmatch(line)]
    settings: dict[str, tuple[int, str]] = {}
    if fences[:1] == [first]:
        if len(fences) == 1:
            raise _fault(source, first + 1, "no second line of --- ends the settings")
        for number, field, value in _settings(source, lines, range(first + 1, fences[1])):
            if settings.setdefault(field, (number, value))[0] != number:
                raise _fault(source, number, f"line {settings[field][0]} has set this already")
        first = fences[1] + 1
    elif stray := next((number for number, line in enumerate(lines, 1) if _is_setting(line)), None):
        raise _fault(source, stray, "settings belong between two lines of ---, at the very top")
    if not (instructions := "\n".join(lines[first:]).strip()):
        raise _fault(source, len(lines), "it has no instructions")
    given = {field: value for field, (_, value) in settings.items() if value}
    try:
        return WorkerRole.model_validate(given | {"name": name, "source": source, "instructions": instructions})
    except ValidationError as error:
        [wrong, *_] = error.errors()
        raise _fault(source, settings[str(wrong["loc"][0])][0], explain([wrong]).partition(": ")[2]) from None


def _settings(source: str, lines: list[str], indexes: range) -> Iterator[tuple[int, str, str]]:
    for index in indexes:
        if not (line := lines[index].strip()) or line.startswith("#"):
            continue
        if not (found := _SETTING.fullmatch(line)):
            raise _fault(source, index + 1, "a setting is one line, such as `mode: edit`")
        if (key := _key(found[1])) in _FIELDS:
            yield index + 1, _FIELDS[key], "".join(filter(None, found.groups()[1:])).strip()
        elif key != "name":  # Agents' own files have one. The file's name counts.
            hint = did_you_mean(key, _FIELDS)
            raise AgentCode.BAD_ROLE(f"{source}, line {index + 1}: there is no setting {found[1]!r}. {hint}")


def _is_setting(line: str) -> bool:
    """Passing over one could let a role edit that was meant only to read."""
    return bool(re.fullmatch(r"\s*mode\s*[:=]\W*(edit|investigate)\W*", line, re.IGNORECASE))


def _key(typed: str) -> str:
    key = re.sub(r"[-_ ]+", " ", typed.lower())
    return _OTHER_SPELLINGS.get(key, key)


def _fault(source: str, line: int, problem: str) -> RemitsError:
    return AgentCode.BAD_ROLE(f"{source}, line {line}: {problem.rstrip('.')}.")
