"""The JSON report of `opmatrix verify`, which the pages show as proof."""

from msgspec import Struct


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


class Report(Struct, frozen=True):
    matrix_digest: str
    device: str
    platform: str
    driver: str
    seed: int
    passed: bool
    rows: list[RowProof]
