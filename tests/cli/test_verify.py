import json

import msgspec
import pytest

from opmatrix.cli.main import main
from opmatrix.reference import reference
from opmatrix.runtime.engine import Engine
from opmatrix.site.report import Report, read_report
from tests.matrix.small_matrices import FOLDER
from tests.verify.stand_ins import device

OWN_MATRIX = """
format: 1
targets:
  mine: {summary: My library.}
operators:
  add:
    summary: Adds, with none of the shipped attributes.
    inputs: [src0, src1]
    outputs: {dst: {shape: src0.shape}}
    types:
      - {src0: F32, src1: same, dst: same}
      - {src0: F32, src1: U8, dst: F32}
    rules:
      - {id: same-shapes, require: "src0.shape == src1.shape"}
  fully_connected:
    summary: Has no bias.
    inputs: [src, weights]
    outputs: {dst: {shape: "[src.shape[0], weights.shape[0]]"}}
    types:
      - {src: QASYMM8, weights: same, dst: same}
  exp:
    summary: Takes nothing that verify tries.
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types:
      - {src: F32, dst: same}
    rules:
      - {id: five-dimensions, require: "src.rank == 5"}
  sin:
    summary: Names its tensors otherwise.
    inputs: [x]
    outputs: {y: {shape: x.shape}}
    types:
      - {x: F32, y: same}
  mish:
    summary: Has no kernel.
    inputs: [src]
    outputs: {dst: {shape: src.shape}}
    types:
      - {src: F32, dst: same}
"""


def test_verify_shows_progress_and_writes_its_report(tmp_path, capsys, matrix, engine):
    path = tmp_path / "report.json"
    assert main(["verify", "--op", "exp", "--op", "neg", "exp", "--seed", "7", "--report", str(path)]) == 0
    report, printed = read_report(path), capsys.readouterr()
    assert (report.passed, report.seed, report.matrix_digest, report.device) == (
        True,
        7,
        matrix.digest,
        engine.info.name,
    )
    assert [row.op for row in report.rows] == ["exp"] * 3 + ["neg"] * 11
    assert all(row.cases and row.worst_error <= row.tolerance for row in report.rows)
    assert "[3/14] exp: 3 of 3 rows passed" in printed.err
    assert "14 of 14 rows passed" in printed.out


def test_several_jobs_give_the_same_report_as_one(capsys):
    reports = []
    for jobs in ("1", "2"):
        assert main(["verify", "--op", "exp", "neg", "--json", "--jobs", jobs]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0] == reports[1]


def test_a_wrong_result_gives_status_1_and_names_the_row_and_the_config(monkeypatch, capsys):
    negated = device(lambda call, inputs: reference(msgspec.structs.replace(call, op="neg"), inputs))
    monkeypatch.setattr(Engine, "run_every_way", staticmethod(negated))
    assert main(["verify", "--op", "abs"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED abs src=S32 dst=S32: dst[" in printed
    assert '"op":"abs"' in printed


def test_rows_of_a_users_matrix_that_cannot_run_are_reported_as_not_run(tmp_path, capsys):
    path = tmp_path / "mine.yaml"
    path.write_text(OWN_MATRIX)
    assert main(["verify", "--matrix", str(path), "--json"]) == 3
    report = msgspec.json.decode(capsys.readouterr().out, type=Report)
    assert [row.op for row in report.rows if row.passed and row.cases] == ["add", "fully_connected"]
    others = [row for row in report.rows if not row.passed]
    assert not report.passed
    assert [row.cases for row in others] == [0] * 4
    reasons = ["do not take these types", "rank", "take the tensors src, dst", "no kernel for mish"]
    for row, reason in zip(others, reasons, strict=True):
        assert row.failure.startswith("Not run: ") and reason in row.failure


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--op", "conv2"], "conv2d"),
        (["--jobs", "0"], "--jobs"),
        (["--seed", "-1"], "--seed"),
        (["--report", "no/such/folder/report.json"], "--report"),
        (["--device", "no such device"], "no such device"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(capsys, arguments, cause):
    assert main(["verify", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_a_matrix_in_a_dialect_has_no_kernels_to_prove(capsys):
    assert main(["verify", "--matrix", str(FOLDER / "runtime.yaml")]) == 2
    assert "runs nothing" in capsys.readouterr().err
