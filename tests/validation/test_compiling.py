"""The shorter code for configs whose sizes are all numbers answers as the general code does."""

from itertools import islice

import pytest

from benchmarks.tflite_agreement.files import drawn_files
from opmatrix.compiler.pipeline import check_on_targets
from opmatrix.validation.validator import Validator


@pytest.mark.parametrize("count", [12, pytest.param(600, marks=pytest.mark.exhaustive)])
def test_sized_code_and_shared_answers_change_no_verdict(validator, monkeypatch, count):
    names = [name for name, each in validator.matrix.outlines.items() if each.dialect == "tflite"]
    files = [each.content for each in islice(drawn_files(1), count)]
    together = [check_on_targets(content, validator, ",".join(names)).results for content in files]
    monkeypatch.setattr(Validator, "_is_sized", lambda *_: False)
    assert together == [[check_on_targets(content, validator, name) for name in names] for content in files]
