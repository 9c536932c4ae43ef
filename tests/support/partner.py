"""A server on loopback that stands for a partner's API, or a model's."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def partner(answer):
    """Yields its URL, and the requests so far. `answer(body)` gives the JSON to reply with."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_json = not any(each in self.headers.get("Content-Type", "") for each in ("protobuf", "urlencoded"))
            body = json.loads(raw or "null") if is_json else None
            request = {"method": self.command, "path": self.path, "headers": dict(self.headers)}
            seen.append(request | {"body": body, "raw": raw, "thread": threading.current_thread()})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer(body)).encode())

        do_GET = do_POST = reply  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()
