"""Holds the embedding model and the vectors in a process of its own, which leaves when it is idle.

So the platform never loads these libraries. Usage: python -m remits_recall.server.ranking.model_process IDLE_SECONDS.
It reads the name and arguments of a method of `VectorServer`, and writes its answer or its error, each as a pickle.
"""

import os
import pickle
import select
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import numkong
import numpy as np

MOST_TOKENS = 256
SAMPLED = 1000
REPEAT_DISCOUNT = 0.5
_FACTS = [("id", np.int64), ("entry", np.int64), ("category", np.uint32)]


class OnnxModel:
    """A sentence transformer that takes the mean of its tokens."""

    def __init__(self, name: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or importing it reports to its makers.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(_file_of(name, "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max((os.cpu_count() or 1) // 2, 1)
        self._session = onnxruntime.InferenceSession(
            _file_of(name, "onnx/model.onnx"), options, ["CPUExecutionProvider"]
        )

    def embed(self, text: str) -> Any:
        """One at a time: on a CPU, padding a batch costs more than the batch saves."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0]
        return tokens[0].mean(axis=0)


def _file_of(model: str, file: str) -> str:
    """The hub is asked only for what is not on this machine yet."""
    if (folder := Path(model).expanduser()).is_absolute():
        return str(folder / file)
    from huggingface_hub import hf_hub_download

    with suppress(FileNotFoundError):
        return str(hf_hub_download(model, file, local_files_only=True))
    return str(hf_hub_download(model, file))


class ScopeVectors:
    """The search is exact. At a byte a dimension that takes milliseconds, and leaves no graph to keep in step."""

    def __init__(self, facts: Any, vectors: Any) -> None:
        self.facts, self.vectors = facts, vectors
        """In the order of the passages' ids."""
        self._step = len(facts) // SAMPLED + 1

    @cached_property
    def _centre(self) -> tuple[Any, Any]:
        """The mean of the vectors at unit length, and the dot product of each with it."""
        mean = _unit(self.vectors[:: self._step]).mean(axis=0)
        return mean, self._cosines(_as_bytes(mean)) * np.linalg.norm(mean)

    def scores(self, query: Any) -> Any:
        """From 0 for a passage that is no nearer than most, to 1.

        An account's passages have much in common, which the cosine as seen from their centre leaves out. That one
        favours whatever is unusual, so the score is its geometric mean with the plain cosine.
        """
        (mean, along), plain = self._centre, self._cosines(query)
        query = _unit(query)
        lengths = np.sqrt((1 - 2 * along + mean @ mean).clip(1e-6)) * max(np.linalg.norm(query - mean), 1e-6)
        centred = (plain - along - query @ mean + mean @ mean) / lengths
        return np.sqrt(self._above_most(plain) * self._above_most(centred))

    def _cosines(self, vector: Any) -> Any:
        return 1 - np.asarray(numkong.cdist(vector[None], self.vectors, metric="angular"), np.float32)[0]

    def _above_most(self, cosines: Any) -> Any:
        """Models differ in how alike they find texts that have nothing in common."""
        usual = np.median(cosines[:: self._step])
        return ((cosines - usual) / max(1 - usual, 1e-6)).clip(0, 1)


def _unit(vectors: Any) -> Any:
    exact = vectors.astype(np.float32)
    return exact / np.linalg.norm(exact, axis=-1, keepdims=True).clip(1e-9)


def _as_bytes(vectors: Any) -> Any:
    return (vectors * 127 / np.abs(vectors).max(axis=-1, keepdims=True).clip(1e-9)).round().astype(np.int8)


class VectorServer:
    def __init__(self) -> None:
        self._model: OnnxModel | None = None
        self._scopes: dict[int, ScopeVectors] = {}

    def load(self, model: str | None) -> None:
        self._model = OnnxModel(model) if model else None

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        assert self._model
        return self.pack([self._model.embed(each) for each in texts])

    def pack(self, vectors: Sequence[Sequence[float]]) -> list[bytes]:
        return [each.tobytes() for each in _as_bytes(np.array(vectors, np.float32))]

    def last_id(self, scope_id: int) -> int:
        held = self._scopes.get(scope_id)
        return int(held.facts["id"][-1]) if held and len(held.facts) else 0

    def add(self, scope_id: int, rows: Sequence[tuple[int, int, str, bytes]]) -> None:
        """Each has a passage's id, its entry's, its category and its vector."""
        facts = np.array([(id, entry, crc32(category.encode())) for id, entry, category, _ in rows], _FACTS)
        vectors = np.frombuffer(b"".join(row[-1] for row in rows), np.int8).reshape(len(rows), -1)
        held = self._scopes.get(scope_id) or ScopeVectors(facts[:0], vectors[:0])
        self._scopes[scope_id] = ScopeVectors(
            np.concatenate([held.facts, facts]), np.concatenate([held.vectors, vectors])
        )

    def forget(self, scope_id: int, ids: Collection[int]) -> None:
        if held := self._scopes.get(scope_id):
            kept = ~np.isin(held.facts["id"], list(ids))
            self._scopes[scope_id] = ScopeVectors(held.facts[kept], held.vectors[kept])

    def nearest(
        self,
        scope_id: int,
        vector: bytes,
        most: int,
        also: Sequence[int],
        categories: Collection[str] | None,
        entry_id: int | None,
    ) -> dict[int, float]:
        """By id, the scores of the best of those that the filters leave, and of `also`."""
        if not self.last_id(scope_id):
            return {}
        facts, scores = self._scopes[scope_id].facts, self._scopes[scope_id].scores(np.frombuffer(vector, np.int8))
        is_chosen = scores > 0
        if categories:
            is_chosen &= np.isin(facts["category"], [crc32(each.encode()) for each in categories])
        if entry_id:
            is_chosen &= facts["entry"] == entry_id
        if len(best := np.flatnonzero(is_chosen)) > most:
            best = best[np.argpartition(scores[best], -most)[-most:]]
        places = np.concatenate([best, np.flatnonzero(np.isin(facts["id"], also))])
        return dict(zip(facts["id"][places].tolist(), scores[places].tolist(), strict=True))

    def varied(self, scope_id: int, scores: Mapping[int, float]) -> list[int]:
        """Best first, but each counts for less the more it is like one before it. So look-alikes crowd out nothing."""
        ids, worth = np.array(list(scores)), np.array(list(scores.values()))
        likeness = np.zeros((len(ids), len(ids)))
        if self.last_id(scope_id):
            held = self._scopes[scope_id]
            places = np.searchsorted(held.facts["id"], ids).clip(0, len(held.facts) - 1)
            vectors = _unit(held.vectors[places]) * (held.facts["id"][places] == ids)[:, None]
            likeness = vectors @ vectors.T
        order, closest = [], np.zeros(len(ids))
        for _ in ids:
            order.append(best := int(np.argmax(worth * (1 - REPEAT_DISCOUNT * closest))))
            worth[best], closest = -np.inf, np.maximum(closest, likeness[best])
        return list(ids[order].tolist())


def serve(idle_seconds: float) -> None:
    server, answers = VectorServer(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints goes to the log.
    with suppress(EOFError, BrokenPipeError):
        while select.select([sys.stdin], [], [], idle_seconds)[0]:
            method, arguments = pickle.load(sys.stdin.buffer)  # noqa: S301 - only the platform writes to this pipe
            answer: tuple[object, str | None]
            try:
                answer = getattr(server, method)(*arguments), None
            except Exception as error:
                answer = None, f"{type(error).__name__}: {error}"
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    serve(float(sys.argv[1]))
