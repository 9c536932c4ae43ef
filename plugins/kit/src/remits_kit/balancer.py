"""One loopback address in front of several replicas, as a load balancer gives a team."""

import asyncio
import socket
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def balancing(urls: deque[str]) -> Iterator[str]:
    """Yields its URL. Each connection goes to the next of `urls` that accepts it, and `urls` may change meanwhile."""

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        urls.rotate()
        # A connection that is still open at the end is cancelled, which asyncio would report as an error.
        with closing(writer), suppress(asyncio.CancelledError):
            for target in map(urlsplit, list(urls)):
                with suppress(ConnectionRefusedError):
                    answers, requests = await asyncio.open_connection(target.hostname, target.port)
                    await asyncio.gather(_pump(reader, requests), _pump(answers, writer))
                    return

    async def serve() -> None:
        async with await asyncio.start_server(relay, sock=listener, backlog=1000) as server:
            await asyncio.to_thread(done.wait)
            server.close()

    done, listener = threading.Event(), socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=asyncio.run, args=[serve()], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        done.set()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
