"""The cases of the tflite dialect are valid nodes, with the shapes that LiteRT gives them."""

from itertools import islice
from random import Random

import pytest

from opmatrix.probe.adapters.serving import Isolated
from opmatrix.probe.adapters.tflite_model import one_node_model
from opmatrix.probe.cases import drawn
from opmatrix.probe.knobs import TYPES
from opmatrix.probe.sources import tflite
from opmatrix.probe.space import Space
from opmatrix.validation.validator import load_validator

litert = pytest.importorskip("opmatrix.probe.adapters.litert")
TARGET = "litert-2.5"
# Their sizes depend on the values.
UNSIZED = ("SKIP_GRAM", "UNIQUE")


def space_of(op):
    validator = load_validator(None).library(TARGET)[0]
    return Space(validator, validator.matrix.operators[op], TARGET)


def real_shapes(config):
    model = one_node_model(config, fill=int(config["op"] == "WHERE" or "input2" in config["inputs"]))
    interpreter = litert.invoked(model.content, model.feeds)
    stated = [list(model.graph.tensors[name].shape) for name in model.graph.outputs]
    return stated, [each["shape"].tolist() for each in interpreter.get_output_details()]


def test_outputs_have_the_shapes_that_litert_gives_them(matrix):
    ops, isolated, compared = sorted({*matrix.library(TARGET)[0].operators} - {*UNSIZED}), Isolated(real_shapes), 0
    for space in map(space_of, Random(0).sample(ops, 60)):
        assert len(space.starts) == len(list(tflite.starts(space.operator)))
        for config in (*space.starts, *islice(drawn(space, 0), 2 if space.starts else 0)):
            if (verdict := space.verdict(config)).supported and not verdict.warnings:
                stated, real = isolated(space.spelled_out(config))
                assert stated == real, config
                compared += 1
    isolated.close()
    assert compared > 100


def test_a_change_of_type_brings_the_quantization_that_the_format_fixes():
    space = space_of("LOGISTIC")
    config = space.starts[0]
    for dtype, expected in (("int8", (1 / 256, -128)), ("int16", (1 / 32768, 0)), ("float32", (None, None))):
        config = space.changed(config, TYPES, (dtype, dtype))
        assert tuple(map(config["outputs"]["output"].get, ("scale", "zero_point"))) == expected


def test_operands_with_an_item_for_each_axis_follow_the_rank():
    space = space_of("TRANSPOSE")
    config = space.changed(space.starts[0], ("inputs", "input", "rank"), 6)
    assert config["inputs"]["perm"]["data"] == [0, 1, 2, 4, 3, 5]
