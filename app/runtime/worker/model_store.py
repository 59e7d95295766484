"""Loaded models as files, so that they outlive a worker. The worker alone writes; any process reads."""

import os
import pickle
import re
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from opmatrix.runtime.graph import Graph
from opmatrix.runtime.worker.errors import UnknownModelError
from opmatrix.validation.tensor import Tensor

MODEL_ID = re.compile("[0-9a-f]{64}")


class LoadedModel(msgspec.Struct, frozen=True):
    """`tensors` is every value that a run can be asked for."""

    id: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    tensors: dict[str, Tensor]
    device_bytes: int


def named_tensors(graph: Graph) -> dict[str, Tensor]:
    """The tensors that the model's file names; the importer's own are numbered, as in `#12`."""
    named = {name: tensor for name, tensor in graph.tensors().items() if not re.fullmatch(r"#+\d+", name)}
    return {**named, **graph.inputs, **graph.outputs}


class ModelStore:
    """A model is loaded while its description exists. That file's time says when it was last used."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def describe(self, model_id: str) -> LoadedModel:
        with suppress(FileNotFoundError):
            if MODEL_ID.fullmatch(model_id) and os.path.exists(path := self._description(model_id)):
                return _read_description(path)
        raise UnknownModelError(model_id)

    def least_recent_first(self) -> list[LoadedModel]:
        used = []
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                used.append((path.stat().st_mtime_ns, _read_description(str(path))))
        return [model for _, model in sorted(used, key=lambda pair: pair[0])]

    def graph(self, model_id: str) -> Graph:
        self.describe(model_id)
        graph: Graph = pickle.loads(self._graph(model_id).read_bytes())
        return graph

    def add(self, model: LoadedModel, pickled_graph: bytes) -> None:
        self._graph(model.id).write_bytes(pickled_graph)
        draft = self._folder / "draft"
        draft.write_bytes(msgspec.json.encode(model))
        draft.replace(self._description(model.id))

    def mark_used(self, model_id: str) -> None:
        now = time.time_ns()  # The file system's own clock is too coarse to order two requests.
        os.utime(self._description(model_id), ns=(now, now))

    def remove(self, model_id: str) -> None:
        self.describe(model_id)
        os.unlink(self._description(model_id))
        self._graph(model_id).unlink()

    def _description(self, model_id: str) -> str:
        return f"{self._folder}/{model_id}.json"

    def _graph(self, model_id: str) -> Path:
        return self._folder / f"{model_id}.graph"


@lru_cache(maxsize=256)
def _read_description(path: str) -> LoadedModel:
    """An id is a hash of the model, so its description never changes."""
    return msgspec.json.decode(Path(path).read_bytes(), type=LoadedModel)
