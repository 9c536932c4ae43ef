"""The files of Claude Code, Codex and Gemini, as steps. Each has a JSON object a line, most of them bookkeeping."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple


class StepKind(StrEnum):
    USER = "user"
    AGENT = "agent"
    COMMAND = "command"
    EDIT = "edit"
    READ = "read"
    TOOL = "tool"
    OUTPUT = "output"
    ERROR = "error"


class RawStep(NamedTuple):
    """Its text is not masked yet."""

    line: int
    kind: StepKind
    text: str


Record = dict[str, Any]
Said = tuple[StepKind, str]
Parser = Callable[[Record], Iterator[Said]]

_SHELLS = "Bash", "exec_command", "shell", "shell_command", "run_shell_command"
_EDITORS = "Edit", "MultiEdit", "Write", "NotebookEdit", "replace", "write_file"
_READERS = "Read", "read_file"
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_FAILED = re.compile(r"^(?:Process exited with code|Exit [Cc]ode:?) -?[1-9]", re.MULTILINE)
_WRAPPING = re.compile(
    r"^(?:(?:Chunk ID|Wall time|Original token count|Process Group PGID): .*\n?|</?untrusted_context>\n?|Output:\s?)",
    re.MULTILINE,
)
# What an agent's program puts before the model in the user's name.
_INJECTED = "<system-reminder>", "<session_context>", "<environment_context>", "<user_instructions>", "# AGENTS.md"


def _claude(record: Record) -> Iterator[Said]:
    if record["type"] not in ("user", "assistant") or record.get("isMeta"):
        return
    content = record["message"]["content"]
    blocks: list[Record] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for block in blocks:
        if block["type"] == "text":
            yield from _message(record["type"], block["text"])
        elif block["type"] == "tool_use":
            yield from _call(block["name"], block["input"])
        elif block["type"] == "tool_result":
            yield _result(block.get("content"), failed=bool(block.get("is_error")))


def _codex(record: Record) -> Iterator[Said]:
    if record["type"] != "response_item":
        return
    item = record["payload"]
    if item["type"] == "message" and item["role"] in ("user", "assistant"):
        for part in item["content"]:
            yield from _message(item["role"], part.get("text", ""))
    elif item["type"] == "function_call":
        yield from _call(item["name"], json.loads(item["arguments"]))
    elif item["type"] == "custom_tool_call":
        yield from _call(item["name"], {"input": item["input"]})
    elif item["type"].endswith("_call_output"):
        yield _result(item["output"])


class _GeminiParser:
    """It writes a message again, whole, whenever one of its calls gets further."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, object]] = set()

    def __call__(self, record: Record) -> Iterator[Said]:
        if record["type"] not in ("user", "gemini"):
            return
        if (text := _text_of(record.get("content"))) and self._is_new("text", (record["id"], text)):
            yield from _message(record["type"], text)
        for call in record.get("toolCalls") or ():
            if self._is_new("call", call["id"]):
                yield from _call(call["name"], call["args"])
            if call.get("result") and self._is_new("result", call["id"]):
                response = call["result"][0]["functionResponse"]["response"]
                yield _result(response.get("error") or response.get("output"), failed="error" in response)

    def _is_new(self, part: str, id: object) -> bool:
        is_new = (part, id) not in self._seen
        self._seen.add((part, id))
        return is_new


PARSERS: dict[str, Callable[[], Parser]] = {"claude": lambda: _claude, "codex": lambda: _codex, "gemini": _GeminiParser}


def _message(role: str, text: str) -> Iterator[Said]:
    if text.strip() and not (role == "user" and text.lstrip().startswith(_INJECTED)):
        yield StepKind.USER if role == "user" else StepKind.AGENT, text


def _call(name: str, given: Record) -> Iterator[Said]:
    if name in _SHELLS or name == "apply_patch":
        line = given.get("command") or given.get("cmd") or given["input"]
        line = " ".join(line) if isinstance(line, list) else line
        yield from [(StepKind.EDIT, path) for path in _PATCHED.findall(line)] or [(StepKind.COMMAND, line)]
    elif name in _EDITORS or name in _READERS:
        yield StepKind.EDIT if name in _EDITORS else StepKind.READ, given.get("file_path") or given["notebook_path"]
    else:
        yield StepKind.TOOL, f"{name} {json.dumps(given, ensure_ascii=False)}"


def _result(content: object, *, failed: bool = False) -> Said:
    text = _WRAPPING.sub("", _text_of(content)).strip()
    return StepKind.ERROR if failed or _FAILED.search(text) else StepKind.OUTPUT, text


def _text_of(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content or () if "text" in part)


def records_in(file: Path) -> Iterator[tuple[int, Record]]:
    """With their line numbers. The last line of a running agent may be half written."""
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    yield number, record


def runtime_of(record: Record) -> str | None:
    """Whose file it is, if this record tells."""
    if "payload" in record:
        return "codex"
    return "gemini" if "projectHash" in record else "claude" if "sessionId" in record else None


def steps_in(file: Path, runtime: str) -> list[RawStep]:
    """A record in a shape that another version writes is passed over."""
    parse, steps = PARSERS[runtime](), []
    for number, record in records_in(file):
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            steps += [RawStep(number, kind, text) for kind, text in parse(record) if text.strip()]
    return steps
