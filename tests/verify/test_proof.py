"""A check that cannot fail is worthless: each planted fault must fail every kind of row that it touches."""

import math
from functools import partial

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.matrix.dtypes import STANDARD_TYPES
from opmatrix.matrix.loader import builtin_matrix
from opmatrix.probe.values.cases import cases
from opmatrix.probe.values.comparison import compare
from opmatrix.reference import exact_results, movement, reference
from opmatrix.reference.numbers import stored
from opmatrix.runtime.errors import DeviceError
from opmatrix.site.report import RowProof
from opmatrix.verify.proof import prove_row, rows_to_prove
from tests.sampling import OWN_OPERATORS, in_two_parts, one_of_each_kind, sampled_rows, shuffled
from tests.verify.stand_ins import device

MATRIX = builtin_matrix()


def survivors(validator, compute, rows):
    """The rows that pass on a faulty device. It must fail the others by its values, not by raising."""
    assert rows
    proofs = [prove_row(validator, device(compute), op, types, 0) for op, types in rows]
    assert [proof.failure for proof in proofs if not proof.passed and ", expected " not in proof.failure] == []
    return [(proof.op, proof.types) for proof in proofs if proof.passed]


def rows_where(touched, ops=None):
    by_op = {}
    for op, types in rows_to_prove(MATRIX, ops):
        if touched(op, [STANDARD_TYPES[each] for each in types if each]):
            by_op.setdefault(op, []).append(types)
    return [(op, types) for op, rows in by_op.items() for types in one_of_each_kind(op, rows)]


def on_rows(touched):
    """Runs a test that takes `rows` on all that a fault touches."""
    parts = in_two_parts(rows_where(touched), lambda row: row[1] in sampled_rows(row[0]))
    return pytest.mark.parametrize("rows", parts)


def with_tensors(change, side):
    def compute(call, inputs):
        return reference(
            replace(call, **{side: {name: change(each) for name, each in getattr(call, side).items()}}), inputs
        )

    return compute


def with_outputs(change):
    return lambda call, inputs: {name: change(each.copy()) for name, each in reference(call, inputs).items()}


def test_a_right_device_passes_and_its_proof_says_how(validator):
    proof = prove_row(validator, device(), "exp", ("F16", "F16"), 0)
    assert proof == RowProof("exp", {"src": "F16", "dst": "F16"}, proof.cases, True, 0, 2e-3, "share")
    assert proof.cases > 0


@on_rows(lambda op, types: True)
def test_a_tail_past_the_last_whole_vector_that_is_left_unwritten_is_caught(validator, rows):
    def unwritten(output):
        if output.nbytes > 16:
            output.reshape(-1)[output.nbytes // 16 * 16 // output.itemsize :] = 85
        return output

    assert survivors(validator, with_outputs(unwritten), rows) == []


def test_one_scale_for_all_channels_is_caught(validator):
    def first_scale(tensor):
        return replace(tensor, scale=tensor.scale[0]) if isinstance(tensor.scale, tuple) else tensor

    for side, place in (("inputs", slice(-1)), ("outputs", slice(-1, None))):
        rows = rows_where(
            lambda op, types, at=place: op != "cast" and any(t.quantization == "per_channel" for t in types[at])
        )
        assert survivors(validator, with_tensors(first_scale, side), rows) == []


def test_an_ignored_zero_point_is_caught(validator):
    rows = rows_where(
        lambda op, types: op not in ("cast", "arg_max", "arg_min") and types[-1].quantization == "asymmetric"
    )
    assert survivors(validator, with_tensors(lambda tensor: replace(tensor, zero_point=0), "outputs"), rows) == []


def test_a_scale_that_is_two_percent_off_is_caught(validator):
    def larger(tensor):
        return replace(tensor, scale=tensor.scale * 1.02) if isinstance(tensor.scale, float) else tensor

    rows = rows_where(lambda op, types: op != "cast" and types[-1].quantization in ("asymmetric", "symmetric"))
    assert survivors(validator, with_tensors(larger, "outputs"), rows) == []


def test_quantized_results_that_do_not_saturate_are_caught(validator):
    def wrapping(call, inputs):
        outputs = {}
        for (name, tensor), result in zip(call.outputs.items(), exact_results(call, inputs), strict=True):
            wide = stored(replace(tensor, dtype="QSYMM16"), result)
            outputs[name] = wide.astype(NUMPY_TYPES[tensor.dtype])
        return outputs

    rows = rows_where(lambda op, types: op != "cast" and types[-1].is_quantized and types[-1].bits == 8)
    assert survivors(validator, wrapping, rows) == []


def test_a_nan_that_is_lost_is_caught(validator):
    rows = rows_where(lambda op, types: types[0].is_float and types[-1].is_float)
    assert (
        survivors(
            validator, with_outputs(lambda output: np.where(output != output, output.dtype.type(0), output)), rows
        )
        == []
    )


def test_a_move_that_loses_nan_payloads_is_caught(validator):
    rows = rows_where(lambda op, types: types[-1].is_float, movement.FORMULAS)
    lossy = with_outputs(lambda output: np.where(output != output, output.dtype.type(np.nan), output))
    assert survivors(validator, lossy, rows) == []


def test_the_last_of_equal_values_winning_is_caught(validator):
    def last_wins(call, inputs):
        axis = call.attrs["axis"]
        first = reference(call, {"src": np.flip(inputs["src"], axis)})["dst"]
        return {"dst": np.asarray(inputs["src"].shape[axis] - 1 - first)}

    assert survivors(validator, last_wins, rows_to_prove(MATRIX, ["arg_max", "arg_min"])) == []


def test_a_32_bit_accumulator_for_16_bit_activations_is_caught(validator):
    def narrow(call, inputs):
        step = call.inputs["src"].scale * np.min(call.inputs["weights"].scale)
        unbiased = replace(call, inputs={name: call.inputs[name] for name in ("src", "weights")})
        overflows = np.abs(exact_results(unbiased, inputs)[0]) / step > 2**31
        return {"dst": np.where(overflows, np.int16(0), reference(call, inputs)["dst"])}

    ops = ["conv2d", "depthwise_conv2d", "transpose_conv2d", "fully_connected"]
    assert survivors(validator, narrow, rows_where(lambda op, types: types[0].name == "QSYMM16", ops)) == []


def in_float32(op, function):
    def compute(call, inputs):
        with np.errstate(all="ignore"):
            result = np.asarray(function(call, *(each.astype(np.float32) for each in inputs.values())), np.float32)
        is_plain = call.attrs.get("activation", "none") == "none" and call.attrs.get("rounding") != "down"
        return {"dst": result} if is_plain else reference(call, inputs)

    return compute, [(op, types) for _, types in rows_to_prove(MATRIX, [op]) if set(types) == {"F32"}]


def exact_erf(values):
    return np.vectorize(math.erf)(values).astype(np.float32)


def squared_in_float32(call, src):
    return src / np.sqrt(np.maximum((src * src).sum(call.attrs["axis"], keepdims=True), call.attrs["epsilon"]))


@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        ("div", lambda call, a, b: a / b, lambda call, a, b: np.where(a == b, np.nextafter(a / b, 0), a / b)),
        ("erf", lambda call, x: exact_erf(x), lambda call, x: (1 + exact_erf(x)) - 1),
        ("cos", lambda call, x: np.cos(x), lambda call, x: np.sin(x + np.float32(np.pi / 2))),
        ("l2_normalize", lambda call, x: squared_in_float32(call, x.astype(np.float64)), squared_in_float32),
    ],
)
def test_arithmetic_that_is_nearly_right_is_caught(validator, op, right, wrong):
    assert survivors(validator, *in_float32(op, right))
    assert survivors(validator, *in_float32(op, wrong)) == []


@pytest.mark.parametrize("dtype", ["F32", "F16", "BFLOAT16"])
def test_zeros_pass_no_case_of_softmax(validator, dtype):
    for case in cases(MATRIX.operators["softmax"], (dtype, dtype), 0):
        call, _ = validator.accept(case.config)
        expected = reference(call, case.inputs)
        zeros = np.where(np.isnan(expected["dst"]), expected["dst"], NUMPY_TYPES[dtype].type(0))
        assert not compare(call, {"dst": zeros}, expected, case.inputs).passed


@pytest.mark.parametrize("op", ["reduce", "matmul", "conv2d", "depthwise_conv2d", "fully_connected"])
def test_a_sum_that_overflows_on_the_way_is_caught(validator, op):
    def overflowing(call, inputs):
        positive = reference(call, {name: np.maximum(each, 0) for name, each in inputs.items()})["dst"]
        are_finite = all(np.isfinite(each).all() for each in inputs.values())
        return {"dst": np.where(np.isinf(positive) & are_finite, positive, reference(call, inputs)["dst"])}

    assert survivors(validator, overflowing, rows_where(lambda op, types: types[0].name == "F32", [op])) == []


OPTIONAL = [(op.name, each.name) for op in OWN_OPERATORS.values() for each in op.inputs if each.optional]


@pytest.mark.parametrize(("op", "name"), [each for each in OPTIONAL if each[1] != "block_shape"])
def test_an_ignored_optional_tensor_is_caught(validator, op, name):
    def ignoring(call, inputs):
        return reference(call, inputs | {name: np.zeros_like(inputs[name])} if name in inputs else inputs)

    rows = [row for row in rows_to_prove(MATRIX, [op]) if row[1][MATRIX.operators[op].columns.index(name)]]
    assert survivors(validator, ignoring, rows) == []


def choice_matters(name, op, types):
    first, last = types[0], types[-1]
    if op == "cast":
        return not (first.is_float or last.is_float) and (first.lowest < last.lowest or first.highest > last.highest)
    if op in ("div", "mod") and name == "rounding":
        return last.is_float or last.lowest < 0
    if op in ("div", "abs") and name == "overflow":
        return last.is_plain_integer and last.lowest < 0
    if name == "overflow":
        return last.is_plain_integer and first.bits == last.bits
    return last.is_plain_integer == (name == "rounding") if name in ("rounding", "activation") else True


def one_row_and_the_rest(op, name, choice):
    rows = rows_where(partial(choice_matters, name), [op])
    return in_two_parts(rows, shuffled(rows, choice)[0].__eq__, op, name, choice)


TAKEN_FOR = {"gru": "gru_reset_after", "gru_reset_after": "gru"}
CHOICES = [
    part
    for op in OWN_OPERATORS.values()
    for name, each in op.attrs.items()
    for choice in each.choices[1:]
    # A square is never negative, so relu does nothing to it. Only the two GRUs have tensors that fit each other.
    if name != "layout" and (op.name, choice) != ("squared_diff", "relu") and (name != "cell" or choice in TAKEN_FOR)
    for part in one_row_and_the_rest(op.name, name, choice)
]


@pytest.mark.parametrize(("op", "name", "choice", "rows"), CHOICES)
def test_a_choice_that_is_taken_for_the_default_is_caught(validator, op, name, choice, rows):
    def mistaken(call, inputs):
        default = TAKEN_FOR.get(choice, MATRIX.operators[op].attrs[name].default)
        return reference(
            replace(call, attrs=call.attrs | {name: default}) if call.attrs[name] == choice else call, inputs
        )

    assert survivors(validator, mistaken, rows) == []


NUMBERS = [
    (op.name, name)
    for op in OWN_OPERATORS.values()
    for name, each in op.attrs.items()
    if isinstance(each.default, float) or name == "exclude_padding"
]


@pytest.mark.parametrize(("op", "name"), NUMBERS)
def test_an_ignored_number_is_caught(validator, op, name):
    def ignoring(call, inputs):
        return reference(replace(call, attrs=call.attrs | {name: MATRIX.operators[op].attrs[name].default}), inputs)

    assert survivors(validator, ignoring, rows_to_prove(MATRIX, [op])) == []


def test_a_device_that_raises_fails_the_row_with_the_cause_and_the_config(validator):
    def broken(call, inputs):
        raise DeviceError("the build failed")

    proof = prove_row(validator, broken, "exp", ("F32", "F32"), 0)
    assert not proof.passed
    assert proof.failure.startswith('DeviceError: the build failed, in {"op":"exp"')
    assert msgspec.json.decode(msgspec.json.encode(proof), type=RowProof) == proof


def test_a_row_fails_if_only_another_way_to_run_it_is_wrong(validator):
    right, wrong = device(), device(lambda call, inputs: {"dst": np.zeros_like(inputs["src"])})
    proof = prove_row(validator, lambda *run: [*right(*run), *wrong(*run), *right(*run)], "exp", ("F32", "F32"), 0)
    assert not proof.passed
