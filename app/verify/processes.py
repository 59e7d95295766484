"""Proves rows in several processes at once, so that their program builds overlap."""

from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path

from opmatrix.matrix.model import Types
from opmatrix.probe.processes import in_processes
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import DeviceError
from opmatrix.site.report import RowProof
from opmatrix.validation.validator import Validator, load_validator
from opmatrix.verify.proof import prove_row

# Neighbouring rows often share programs.
_ROWS_AT_A_TIME = 4


def prove_in_processes(
    matrix_path: Path | None, device: str, rows: Sequence[tuple[str, Types]], seed: int, jobs: int
) -> Iterator[RowProof]:
    """The proofs in the order of `rows`."""
    try:
        yield from in_processes(partial(_prove, matrix_path, device, seed), rows, jobs, _ROWS_AT_A_TIME)
    except BrokenProcessPool:
        raise DeviceError("a process that was proving rows died; try again with --jobs 1 to see at which") from None


def _prove(matrix_path: Path | None, device: str, seed: int, row: tuple[str, Types]) -> RowProof:
    validator, engine = _opened(matrix_path, device)
    return prove_row(validator, engine.run_every_way, *row, seed)


@cache
def _opened(matrix_path: Path | None, device: str) -> tuple[Validator, Engine]:
    return load_validator(matrix_path), Engine(device)
