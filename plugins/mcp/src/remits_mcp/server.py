"""Serves the tools over stdio. Each call is the command itself, with its gates, banners and verdict."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, TextIO, cast

import anyio
import anyio.to_thread
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from remits_cli import PROGRAM, App, Code, Envelope, Streams, __version__, invoke
from remits_cli.hosting import InexactNumberError, exact_number, write
from remits_mcp.catalogue import Offer, arrange, unlisted
from remits_sdk.api import command_line

INSTRUCTIONS = (
    "Edit component files, then call test_run: it stages your edits. Every answer names the account and data "
    "mode that it is true in. Exit code 3 is a refusal that wrote nothing; follow its fix. "
    "An answer is short; `details` has the rest."
)
_HELP = {
    "name": "help",
    "description": "Explain a command, such as `test run`, and each of its options.",
    "inputSchema": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
    "annotations": {"readOnlyHint": True},
}
_DETAILS = {
    "name": "details",
    "description": "The whole result of the last call as JSON, without running it again. `jq` picks a part of it.",
    "inputSchema": {"type": "object", "properties": {"jq": {"type": "string"}}},
    "annotations": {"readOnlyHint": True},
}
PROGRESS_SECONDS = 2
_PROGRESS_LINE = re.compile(r"^\d+/\d+ .*\n", re.MULTILINE)


class _Exact(anyio.AsyncFile[str]):
    """A fraction with more digits than a float keeps becomes text, before the library can round it."""

    async def readline(self) -> str:
        line = await super().readline()
        with suppress(ValueError, RecursionError):
            if re.search(r"[\d.]{17}", line):
                return json.dumps(json.loads(line, parse_float=_number_or_text)) + "\n"
        return line


def _number_or_text(text: str) -> float | str:
    try:
        return exact_number(text)
    except InexactNumberError:
        return text


class _Flushed(anyio.AsyncFile[str]):
    """Writes and flushes at once. A trip to a thread would take longer, and a client always reads."""

    async def write(self, text: Any) -> int:
        write(cast(TextIO, self.wrapped), text)
        return len(text)

    async def flush(self) -> None:
        pass


class Tools:
    def __init__(self, app: App, offers: list[Offer], env: Mapping[str, str], *, structured: bool) -> None:
        """Some agents show their model structured content in place of the text, so by default there is none."""
        self._app, self._env, self._structured = app, env, structured
        self._last: dict[str, Any] | None = None
        self._offers, self._tools = {offer.entry["name"]: offer for offer in offers}, arrange(offers)
        self._callable = unlisted(offers)
        self._validators: dict[str, Draft202012Validator] = {}

    def serve(self) -> None:
        async def run() -> None:
            server = Server(
                PROGRAM,
                version=__version__,
                instructions=INSTRUCTIONS,
                on_list_tools=self._list,
                on_call_tool=self._call,
            )
            async with stdio_server(_Exact(self._app.streams.stdin), _Flushed(self._app.streams.stdout)) as (
                reading,
                writing,
            ):
                await server.run(reading, writing, server.create_initialization_options())

        anyio.run(run)

    async def _list(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool.model_validate(each)
                for each in (*(tool.to_json() for tool in self._tools.values()), _HELP, _DETAILS)
            ]
        )

    async def _call(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments, tool = dict(params.arguments or {}), self._callable.get(params.name)
        if params.name == _HELP["name"]:
            return self._explain(str(arguments.get("command")))
        if params.name == _DETAILS["name"]:
            return self._details(str(arguments.get("jq") or "."))
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {params.name}.")
        if (offer := tool.offers.get("")) is None:
            offer, arguments = tool.offers.get(str(arguments.get("command"))), arguments.get("options") or {}
        if offer is None:
            return self._refusal(f"`command` must be one of: {', '.join(tool.offers)}.")
        screen = io.StringIO()
        run = partial(anyio.to_thread.run_sync, self._run, offer, arguments, screen)
        if (params.meta or {}).get("progress_token") is None:
            return await run()
        async with anyio.create_task_group() as reporting:
            reporting.start_soon(_report_progress, context, offer.entry["name"], screen)
            result = await run()
            reporting.cancel_scope.cancel()
        return result

    def _run(self, offer: Offer, arguments: dict[str, Any], screen: io.StringIO) -> types.CallToolResult:
        if (name := offer.entry["name"]) not in self._validators:
            self._validators[name] = Draft202012Validator(offer.input_schema())
        schema: Any = self._validators[name].schema
        if isinstance(arguments, dict):
            arguments = {
                key: _as_declared(value, schema["properties"].get(key, {}))
                for key, value in arguments.items()
                if value is not None
            }
        if error := best_match(self._validators[name].iter_errors(arguments)):
            return self._refusal(
                f"{error.json_path}: {error.message}. The options are: {', '.join(schema['properties'])}."
            )
        positional = [arguments.pop(key) for key in offer.signature.arguments if key in arguments]
        words = [word for each in positional for word in (each if isinstance(each, list) else [each])]
        argv = [
            *command_line(self._app.plugins, offer.entry["name"].split(), arguments),
            *(["--", *map(str, words)] if words else []),
        ]
        envelope = invoke(argv, self._env, self._app.cwd, Streams(io.StringIO(), screen, screen))
        return self._result(envelope, _PROGRESS_LINE.sub("", screen.getvalue()))

    def _explain(self, name: str) -> types.CallToolResult:
        offer = self._offers.get(name.removeprefix(f"{PROGRAM} ").replace("_", " "))
        if offer is None:
            return self._refusal(f"The commands are: {', '.join(self._offers)}.")
        schema = offer.input_schema(described=True)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=f"{offer.entry['description']}\n\n{json.dumps(schema)}")],
            structured_content=schema if self._structured else None,
        )

    def _details(self, expression: str) -> types.CallToolResult:
        import jq

        try:
            text, failed = (
                "\n".join(jq.compile(f"({expression}\n) | tojson").input_text(json.dumps(self._last)).all()),
                False,
            )
        except ValueError as error:
            text, failed = f"Error USAGE: Bad jq filter: {str(error).splitlines()[0]}", True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _refusal(self, message: str) -> types.CallToolResult:
        return self._result(Envelope(PROGRAM, None, error=Code.USAGE(message)), f"Error USAGE: {message}")

    def _result(self, envelope: Envelope, text: str) -> types.CallToolResult:
        self._last = document = envelope.to_json() | {"exitCode": int(envelope.exit_code)}
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)],
            structured_content=document if self._structured else None,
            is_error=not envelope.ok,
        )


async def _report_progress(context: Any, name: str, screen: io.StringIO) -> None:
    """The seconds so far, and the command's own latest line of progress."""
    for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
        await anyio.sleep(PROGRESS_SECONDS)
        latest = _PROGRESS_LINE.findall(screen.getvalue()[-2000:])
        await context.session.report_progress(seconds, None, latest[-1].strip() if latest else f"{name} is running")


def _as_declared(value: object, schema: Mapping[str, Any]) -> object:
    """On a command line, ids and JSON are text and one value is a list of one. Models send them as what they are."""
    if schema.get("type") == "array" and not isinstance(value, list):
        return [_as_declared(value, schema["items"])]
    return json.dumps(value) if schema.get("type") == "string" and isinstance(value, int | float | dict) else value
