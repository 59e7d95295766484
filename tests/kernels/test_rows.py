"""The matrix and the kernels agree: what has a row works, and what has none never reaches a kernel."""

import random

import pytest

from opmatrix.probe.values.cases import cases
from opmatrix.validation.errors import UnsupportedError
from opmatrix.verify.proof import prove_row
from tests.runtime.guarded_buffers import guarded_buffers
from tests.sampling import OWN_OPERATORS, every_row


@every_row
def test_every_row_gives_the_reference_result(validator, engine, op, rows):
    proofs = []
    for types in rows:
        with guarded_buffers(engine):
            proofs.append(prove_row(validator, engine.run_every_way, op, types, seed=0))
    assert proofs
    assert [proof.failure for proof in proofs if not proof.passed] == []


def retyped(tensors, dtype):
    if isinstance(tensors, list):
        return [retyped(each, dtype) for each in tensors]
    return {"dtype": dtype} | ({"shape": tensors["shape"]} if "shape" in tensors else {})


@pytest.mark.parametrize("op", [op for op in OWN_OPERATORS if op != "cast"])  # Every pair of types casts.
def test_types_one_change_away_from_a_row_are_refused_unless_they_are_a_row(matrix, validator, op):
    operator = OWN_OPERATORS[op]
    rows = [row.types for row in operator.rows["default"]]
    refused = 0
    for types in random.Random(op).sample(rows, min(len(rows), 3)):
        config = max((case.config for case in cases(operator, types, 0)), key=lambda config: len(config["inputs"]))
        tensors = config["inputs"] | config["outputs"]
        for name in tensors:
            for dtype in matrix.data_types:
                wanted = dict(zip(operator.columns, types, strict=True)) | {name: dtype}
                if any(all(row[operator.columns.index(each)] == wanted[each] for each in tensors) for row in rows):
                    continue
                side = "inputs" if name in config["inputs"] else "outputs"
                with pytest.raises(UnsupportedError) as refusal:
                    validator.accept(config | {side: config[side] | {name: retyped(tensors[name], dtype)}})
                assert "types" in [failure.rule for failure in refusal.value.verdict.failures]
                refused += 1
    assert refused
