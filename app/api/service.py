"""What the routes work with."""

from dataclasses import dataclass

from opmatrix.api.decoding import Decoder, Run
from opmatrix.api.model_library import ModelLibrary
from opmatrix.api.settings import Settings
from opmatrix.api.side_processes import SideProcesses
from opmatrix.api.worker.client import Lease, RunSeconds, WorkerClient
from opmatrix.formats.tensors.outputs import Outputs
from opmatrix.validation.tensor import flat_items
from opmatrix.validation.validator import Validator


@dataclass(frozen=True, slots=True)
class Service:
    settings: Settings
    validator: Validator
    decoder: Decoder
    codecs: SideProcesses
    worker: WorkerClient
    models: ModelLibrary


async def perform(lease: Lease, run: Run) -> tuple[Outputs, RunSeconds]:
    if isinstance(run.subject, str):
        arrays, seconds = await lease.run_model(run.subject, run.inputs, dict(flat_items(run.outputs)))
    else:
        arrays, seconds = await lease.run_call(run.subject, run.inputs)
    return Outputs(run.outputs, arrays, run.warnings), seconds
