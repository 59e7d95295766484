"""What the routes work with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opmatrix.api.encodings.inputs import OperatorRun
from opmatrix.api.encodings.json_text import decode_json
from opmatrix.api.limits import check_json_answer, check_limit, check_run
from opmatrix.api.model_library import ModelLibrary
from opmatrix.api.settings import Settings
from opmatrix.api.threads import CodecThreads
from opmatrix.kernels.work import estimated_work
from opmatrix.runtime.arrays import Array
from opmatrix.runtime.worker.client import Lease, RunResult, WorkerClient
from opmatrix.runtime.worker.model_store import LoadedModel
from opmatrix.validation.tensor import Tensor
from opmatrix.validation.validator import Validator


@dataclass(frozen=True, slots=True)
class Service:
    settings: Settings
    validator: Validator
    worker: WorkerClient
    models: ModelLibrary
    codecs: CodecThreads

    def decode(self, text: bytes, field: str = "") -> Any:
        return decode_json(text, field, self.settings.max_json_depth)

    def check_json_size(self, size: int) -> None:
        """For JSON that is part of a binary body."""
        check_limit(self.settings, "max_json_bytes", size, "the JSON has {} bytes")

    async def run_operator(self, lease: Lease, run: OperatorRun, in_json: Mapping[str, Tensor]) -> RunResult:
        """`in_json` are the outputs that the answer will write as JSON."""
        check_run(self.settings, (*run.call.inputs.values(), *run.call.outputs.values()), estimated_work(run.call))
        if in_json:
            check_json_answer(self.settings, in_json.values())
        return await lease.run_call(run.call, run.inputs)

    async def run_model(
        self,
        lease: Lease,
        model: LoadedModel,
        inputs: Mapping[str, Array],
        wanted: Mapping[str, Tensor],
        in_json: Mapping[str, Tensor],
    ) -> RunResult:
        check_run(self.settings, (*model.inputs.values(), *wanted.values()))
        check_json_answer(self.settings, in_json.values())
        return await lease.run_model(model.id, inputs, wanted)
