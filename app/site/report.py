"""The JSON report of `opmatrix verify`, which the pages show as proof."""

from pathlib import Path

import msgspec
from msgspec import Struct

from opmatrix.validation.errors import ConfigError


class RowProof(Struct, frozen=True):
    """`worst_error` and `tolerance` are in `unit`: steps of the stored type, or a share of the largest output."""

    op: str
    types: dict[str, str | None]
    cases: int
    passed: bool
    worst_error: float
    tolerance: float
    unit: str
    failure: str | None = None


class GraphProof(Struct, frozen=True):
    """A run of the graph takes `launches`: fewer than its steps where the device joins them into chains."""

    name: str
    steps: int
    launches: int
    passed: bool
    failure: str | None = None


class Report(Struct, frozen=True):
    matrix_digest: str
    device: str
    platform: str
    driver: str
    seed: int
    passed: bool
    rows: list[RowProof]
    graphs: list[GraphProof] = []


def read_report(path: Path) -> Report:
    """Raises ConfigError or OSError."""
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Report)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ConfigError(str(path), f"not a report of `opmatrix verify`: {error}") from None
