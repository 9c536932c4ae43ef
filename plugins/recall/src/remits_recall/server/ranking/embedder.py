"""Turns texts into vectors, in the model's process or through the provider."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from remits_cli import RemitsError
from remits_platform.server.hooks import Platform
from remits_platform.server.routing import RequestRetries
from remits_recall.server.settings import PROVIDER, RecallSettings
from remits_runtime.server.api import RuntimeSettings

PROVIDER_RETRIES, PROVIDER_SECONDS = 2, 15
_QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"}


class EmbeddingError(Exception):
    pass


class Embedder:
    def __init__(self, platform: Platform, model: str) -> None:
        self._platform, self.model = platform, model
        self._process: subprocess.Popen[bytes] | None = None
        self.turn = threading.RLock()
        """The process answers one caller at a time."""
        self.is_ready = False
        """Whether it answers at once. Otherwise it must start, and perhaps download its model."""

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        is_remote = self.model.startswith(PROVIDER)
        return list(self.ask("pack", self._from_provider(texts)) if is_remote else self.ask("embed", texts))

    def ask(self, method: str, *arguments: object) -> Any:
        """A method of `VectorServer`. The process may have left just now, so it is started once more."""
        with self.turn:
            for _ in range(2):
                with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                    if not self.is_ready:
                        self._start()
                    return self._exchange(method, arguments)
                self.is_ready = False
        raise EmbeddingError("its process crashed")

    def _start(self) -> None:
        seconds = self._platform.settings_of(RecallSettings).embedding_idle_minutes * 60
        argv = [
            sys.executable,
            "-P",
            "-X",
            "faulthandler",
            "-m",
            "remits_recall.server.ranking.model_process",
            str(seconds),
        ]
        self._process = process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_QUIET | os.environ
        )
        threading.Thread(target=self._see_off, args=[process], daemon=True).start()
        try:
            self._exchange("load", [None if self.model.startswith(PROVIDER) else self.model])
        except EmbeddingError:
            process.terminate()
            raise
        self.is_ready = True

    def _see_off(self, process: "subprocess.Popen[bytes]") -> None:
        process.wait()
        with self.turn, suppress(OSError), process:
            self.is_ready &= process is not self._process

    def _exchange(self, method: str, arguments: Sequence[object]) -> Any:
        assert self._process and self._process.stdin and self._process.stdout  # noqa: PT018
        pickle.dump((method, arguments), self._process.stdin)
        self._process.stdin.flush()
        answer, problem = pickle.load(self._process.stdout)  # noqa: S301 - it is our own process
        if problem:
            raise EmbeddingError(problem)
        return answer

    def _from_provider(self, texts: Sequence[str]) -> list[list[float]]:
        import httpx

        settings = self._platform.settings_of(RuntimeSettings)
        if not settings.ai_url:
            raise EmbeddingError("the platform's settings have no aiUrl")
        request = httpx.Request(
            "POST",
            f"{settings.ai_url.rstrip('/')}/embeddings",
            json={"model": self.model.removeprefix(PROVIDER), "input": texts},
            headers={"Authorization": f"Bearer {settings.ai_key}"} if settings.ai_key else {},
        )
        try:
            response = RequestRetries(PROVIDER_RETRIES, PROVIDER_SECONDS).send(request)
        except RemitsError as error:
            raise EmbeddingError(error.message) from error
        with suppress(ValueError, LookupError, TypeError):
            vectors = {each["index"]: each["embedding"] for each in response.json()["data"]}
            return [vectors[place] for place in range(len(texts))]
        raise EmbeddingError(f"the provider answered {response.status_code}, without embeddings")
