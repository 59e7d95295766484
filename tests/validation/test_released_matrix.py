"""The matrix that shipped with 0.1.0, as a user's file. Never edit it."""

import hashlib
from itertools import product

import msgspec
import pytest

from opmatrix.validation.validator import load_validator
from tests.acl_data import measured_verdicts
from tests.matrix.small_matrices import FOLDER

# Digests of what 0.1.0 itself answered, made as below.
ANSWERS = {
    "default": "df25183ab7a05f83",
    "acl-19.05": "e6872bab65ddf0cd",
    "acl-21.02": "2c459065d882b1ef",
    "acl-52.3": "90cde7de332099f0",
}


@pytest.fixture(scope="module")
def released():
    return load_validator(FOLDER / "shipped-0.1.0.yaml")


def meaning(verdict):
    return verdict.supported, [each.rule for each in (*verdict.failures, *verdict.warnings)], verdict.outputs


def answers(validator, target):
    cases = measured_verdicts("acl-52.3" if target == "default" else target)
    return [meaning(validator.validate(case["config"] | {"target": target}, suggestions=False)) for case in cases]


@pytest.mark.parametrize("target", ANSWERS)
def test_it_gives_the_verdicts_that_it_did(released, target):
    assert hashlib.sha256(msgspec.json.encode(answers(released, target))).hexdigest()[:16] == ANSWERS[target]


@pytest.mark.parametrize("target", [name for name in ANSWERS if name != "default"])
def test_the_catalogue_gives_the_same(released, validator, target):
    assert answers(validator, target) == answers(released, target)


def test_every_row_of_it_still_holds_and_an_unstated_output_gets_the_same_type(released, validator):
    for name, operator in released.matrix.operators.items():
        for target, rows in operator.rows.items():
            old, new = (each._compile(each.operator(name), target).rows for each in (released, validator))
            for row in rows:
                assert new.rows[row.types] == row.requires
                cells = zip(operator.inputs, row.types, strict=False)
                for given in product(*({dtype, None} if each.optional else {dtype} for each, dtype in cells)):
                    assert new.find((*given, None))[-1] == old.find((*given, None))[-1], (name, target, given)
