"""Transcripts in the shapes that the real agents write. tests/coding_agents reads those themselves."""

import json
import zlib
from contextlib import contextmanager
from pathlib import Path

SAID = "Looking. I decided to round once, instead of twice. I cannot reach the bank with made-up-value."
COMMAND = "API_TOKEN=abc123456 pytest -k rounding"


def claude(folder):
    def row(kind, *content):
        return {"type": kind, "sessionId": "c1a0de", "cwd": folder, "message": {"role": kind, "content": list(content)}}

    return ".claude/projects/any/c1a0de.jsonl", [
        {"type": "queue-operation", "sessionId": "c1a0de", "content": "bookkeeping"},
        row("user", {"type": "text", "text": "<system-reminder>bookkeeping</system-reminder>"}),
        row("assistant", {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": COMMAND}}),
        row("user", {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "1 failed"}),
        row("assistant", {"type": "tool_use", "id": "2", "name": "Edit", "input": {"file_path": "tax.py"}}),
        row("assistant", {"type": "text", "text": SAID}),
    ]


def codex(folder):
    def item(kind, **fields):
        return {"type": "response_item", "payload": {"type": kind, **fields}}

    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Update File: tax.py\n*** End Patch\nEND"
    return ".codex/sessions/2027/01/04/rollout-2027-01-04-c0de.jsonl", [
        {"type": "session_meta", "payload": {"id": "c0de", "cwd": folder}},
        item("message", role="developer", content=[{"type": "input_text", "text": "bookkeeping"}]),
        item("function_call", name="exec_command", arguments=json.dumps({"cmd": COMMAND})),
        item("function_call_output", output="Chunk ID: 1\nProcess exited with code 1\nOutput:\n1 failed"),
        item("function_call", name="exec_command", arguments=json.dumps({"cmd": patch})),
        item("message", role="assistant", content=[{"type": "output_text", "text": SAID}]),
    ]


def gemini(_):
    running = {"id": "1", "name": "run_shell_command", "args": {"command": COMMAND}}
    result = [{"functionResponse": {"response": {"output": "Output: 1 failed\nExit Code: 1"}}}]
    editing = {"id": "2", "name": "replace", "args": {"file_path": "tax.py"}}
    return ".gemini/tmp/any/chats/session-2027-01-04-9e31.jsonl", [
        {"sessionId": "9e31", "projectHash": "0"},
        {"id": "a", "type": "user", "content": [{"text": "<session_context>bookkeeping"}]},
        {"id": "b", "type": "gemini", "content": "", "toolCalls": [running]},
        {"id": "b", "type": "gemini", "content": "", "toolCalls": [running | {"result": result}]},
        {"id": "c", "type": "gemini", "content": "", "toolCalls": [editing]},
        {"id": "d", "type": "gemini", "content": SAID},
    ]


def keep(user, agent, folder):
    """With a record of another version, and a last line that is half written."""
    home, (path, records) = Path(user.env["HOME"]), agent(folder)
    user.write(str(home / ".gemini/tmp/any/.project_root"), folder)
    return user.write(str(home / path), "\n".join(map(json.dumps, [*records, {"type": "user"}, [1]])) + '\n{"ty')


@contextmanager
def worker_transcript(user, ticket):
    """As if a worker of this user's had run on the ticket."""
    url, state = user.env.get("REMITS_BASE_URL"), user.env.get("REMITS_HOME", user.state)
    platform = f"{zlib.crc32(url.encode()):08x}" if url else user.ok("platform", "status")["platformId"][:8]
    file = keep(user, claude, f"{state}/workers/{platform}-ticket-{ticket}/clone")
    try:
        yield
    finally:
        file.unlink()
