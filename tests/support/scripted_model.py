"""A model on loopback that plays a list of steps, in the wire formats of Claude Code, Codex and Gemini.

A step is a shell line, an `Edit`, or a `Use` of one of the agent's tools. At None, and after the last, the
model ends its turn.
"""

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from support.loop import Edit

Json = dict[str, Any]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
FAREWELL = "That is all for this turn."


class Use(NamedTuple):
    tool: str
    """A regular expression for its name."""
    arguments: Json
    is_noted: bool = True


Step = str | Edit | Use | None


class Dialect:
    """How one agent's requests are read, and its answers written."""

    def __init__(self, request: Json, folder: Callable[[], Path]) -> None:
        self.request, self.folder = request, folder

    def tools(self) -> list[str]:
        """A request without any is the agent's own business, such as naming the conversation."""
        raise NotImplementedError

    def last_result(self) -> object:
        raise NotImplementedError

    def uses(self, step: str | Edit) -> list[Use]:
        raise NotImplementedError

    def events(self, said: str | Use) -> Iterator[Json]:
        raise NotImplementedError

    def named(self, use: Use) -> str:
        return next((name for name in self.tools() if re.search(use.tool, name)), use.tool)


class Claude(Dialect):
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.request.get("tools", ())]

    def last_result(self) -> object:
        blocks = (each for message in self.request["messages"] for each in message["content"] if isinstance(each, dict))
        return [block.get("content") for block in blocks if block["type"] == "tool_result"][-1]

    def uses(self, step: str | Edit) -> list[Use]:
        if isinstance(step, str):
            return [Use("^Bash$", {"command": step})]
        file = {"file_path": str(self.folder() / step.path)}
        return [
            Use("^Read$", file, is_noted=False),
            Use("Edit", file | {"old_string": step.old, "new_string": step.new}),
        ]

    def events(self, said: str | Use) -> Iterator[Json]:
        if isinstance(said, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": said}
        else:
            block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": self.named(said), "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(said.arguments)}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message | {"model": self.request["model"]}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        reason = "end_turn" if isinstance(said, str) else "tool_use"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class Codex(Dialect):
    def tools(self) -> list[str]:
        return list(self._namespaces())

    def last_result(self) -> object:
        return [item["output"] for item in self.request["input"] if "output" in item][-1]

    def uses(self, step: str | Edit) -> list[Use]:
        if isinstance(step, Edit):
            patch = f"*** Begin Patch\n*** Update File: {step.path}\n@@\n-{step.old}\n+{step.new}\n*** End Patch"
            step = f"apply_patch <<'END'\n{patch}\nEND"
        return [Use("^exec_command$", {"cmd": step, "yield_time_ms": 30_000})]

    def events(self, said: str | Use) -> Iterator[Json]:
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]}
        if isinstance(said, Use):
            name = self.named(said)
            item = {
                "type": "function_call",
                "call_id": uuid4().hex,
                "name": name,
                "arguments": json.dumps(said.arguments),
            }
            item |= {"namespace": namespace} if (namespace := self._namespaces().get(name)) else {}
        usage = {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        response = {"id": f"resp_{uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": response | {"usage": usage}}

    def _namespaces(self) -> dict[str, str | None]:
        offered = self.request.get("tools", ())
        alone = {tool["name"]: None for tool in offered if "name" in tool and "tools" not in tool}
        return alone | {tool["name"]: group["name"] for group in offered for tool in group.get("tools", ())}


class Gemini(Dialect):
    def tools(self) -> list[str]:
        return [each["name"] for tool in self.request.get("tools", ()) for each in tool.get("functionDeclarations", ())]

    def last_result(self) -> object:
        parts = (part for content in self.request["contents"] for part in content["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part][-1]

    def uses(self, step: str | Edit) -> list[Use]:
        if isinstance(step, str):
            return [Use("run_shell_command", {"command": step})]
        change = {"old_string": step.old, "new_string": step.new}
        return [Use("replace", {"file_path": step.path, "instruction": "Mend it"} | change)]

    def events(self, said: str | Use) -> Iterator[Json]:
        part: Json = {"text": said}
        if isinstance(said, Use):
            part = {"functionCall": {"name": self.named(said), "args": said.arguments}, "thoughtSignature": "AA=="}
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage | {"totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS},
        }


DIALECTS: dict[str, type[Dialect]] = {r"/messages(\?|$)": Claude, r"/responses$": Codex, r"[gG]enerateContent": Gemini}


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, folder: Callable[[], Path]) -> None:
        """`folder` gives the one that the agent works in."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.folder, self.refuses = f"http://127.0.0.1:{self.server_port}", folder, False
        self.answers = 0
        self.play([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, steps: Iterable[Step]) -> None:
        self._steps, self._awaited = deque(steps), False
        self.results: list[str] = []
        """What the agent has given back for each step."""
        self.requests: list[Json] = []

    def answer(self, dialect: Dialect) -> str | Use:
        self.answers += 1
        if not dialect.tools():
            return "{}"
        self.requests.append(dialect.request)
        if self._awaited:
            result = dialect.last_result()
            self.results.append(result if isinstance(result, str) else json.dumps(result))
        if self._steps and isinstance(self._steps[0], str | Edit):
            self._steps.extendleft(reversed(dialect.uses(self._steps.popleft())))
        use = self._steps.popleft() if self._steps else None
        self._awaited = bool(use and use.is_noted)
        return use or FAREWELL


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        kind = next((each for path, each in DIALECTS.items() if re.search(path, self.path)), None)
        if self.server.refuses:
            error = {"type": "authentication_error", "code": 401, "message": "The made-up key is not valid."}
            return self._send(401, "application/json", json.dumps({"type": "error", "error": error}))
        if kind is None:
            return self._send(404, "application/json", "{}")
        dialect = kind(request, self.server.folder)
        events = list(dialect.events(self.server.answer(dialect)))
        if self.path.endswith(":generateContent"):
            return self._send(200, "application/json", json.dumps(events[0]))
        named = ((f"event: {each['type']}\n" if "type" in each else "", json.dumps(each)) for each in events)
        return self._send(200, "text/event-stream", "".join(f"{name}data: {data}\n\n" for name, data in named))

    def _send(self, status: int, content_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass
