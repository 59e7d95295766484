import pytest

from opmatrix.validation.errors import ConfigError, UnsupportedError
from opmatrix.validation.examples import example_config
from opmatrix.validation.tensor import Tensor


def tensor(dtype, *shape, **fields):
    return {"dtype": dtype, "shape": list(shape), **fields}


def add(src0=None, src1=None, **fields):
    return {"op": "add", "inputs": {"src0": src0 or tensor("F32", 2), "src1": src1 or tensor("F32", 2)}, **fields}


def conv(src, weights, **fields):
    return {"op": "conv2d", "inputs": {"src": src, "weights": weights}, **fields}


def rules(verdict):
    return [failure.rule for failure in verdict.failures]


def test_every_example_is_supported_on_every_target_that_has_its_operator(matrix, validator):
    for operator in matrix.operators.values():
        for target in filter(operator.rows.get, operator.rows):
            assert validator.validate(example_config(matrix, operator, target)).supported, (operator.name, target)


def test_every_broken_rule_is_listed_with_the_values_seen(validator):
    verdict = validator.validate(conv(tensor("F32", 1, 2, 8, 4), tensor("F32", 5, 3, 3, 3), attrs={"groups": 2}))
    assert sorted(rules(verdict)) == ["channels-match", "groups-divide-filters", "window-fits-height"]
    channels = next(failure for failure in verdict.failures if failure.rule == "channels-match")
    assert " 4" in channels.message and " 3" in channels.message
    assert channels.docs == "/operators/conv2d#channels-match"


def test_a_rule_that_depends_on_a_broken_one_stays_silent(validator):
    assert rules(validator.validate(conv(tensor("F32", 8, 4), tensor("F32", 5, 3, 3, 3)))) == ["src-rank"]


def test_a_refused_row_names_the_release_that_has_it(validator):
    quantized = tensor("QSYMM16", 2, scale=0.5)
    config = {**add(quantized, quantized, outputs={"dst": {"scale": 1}}), "op": "mul", "target": "acl-19.05"}
    assert "from acl-21.02" in validator.validate(config).failures[0].message


def test_an_operator_with_no_data_on_a_target_is_neither_supported_nor_run(validator):
    config = {**add(), "op": "div", "target": "acl-19.05"}
    assert validator.validate(config).supported is None
    with pytest.raises(UnsupportedError, match="no data"):
        validator.accept(config)


def test_a_row_needs_its_capability_only_where_the_config_lists_some(validator):
    config = add(tensor("F16", 2), tensor("F16", 2), target="acl-52.3")
    assert validator.validate(config).supported
    assert validator.validate({**config, "capabilities": ["fp16"]}).supported
    refused = validator.validate({**config, "capabilities": []})
    assert rules(refused) == ["capabilities"]
    assert refused.suggestions[0].config["inputs"]["src0"]["dtype"] == "F32"


def test_moved_values_keep_their_quantization_and_computed_ones_must_state_theirs(validator):
    src = tensor("QSYMM8_PER_CHANNEL", 2, 3, scale=[0.5, 0.25], axis=0)
    permuted = validator.validate({"op": "permute", "inputs": {"src": src}, "attrs": {"perm": [1, 0]}})
    assert permuted.outputs["dst"] == Tensor("QSYMM8_PER_CHANNEL", (3, 2), (0.5, 0.25), None, 1)
    assert rules(validator.validate({"op": "reshape", "inputs": {"src": src}, "attrs": {"shape": [6]}})) == [
        "has-scale"
    ]
    quantized = tensor("QASYMM8", 2, scale=0.5)
    assert rules(validator.validate(add(quantized, quantized))) == ["has-scale"]


def test_inputs_that_are_quantized_differently_leave_no_scale_to_keep(validator):
    def joined(*scales):
        parts = [tensor("QASYMM8", 1, scale=scale) for scale in scales]
        return validator.validate({"op": "concatenate", "inputs": {"src": parts}, "attrs": {"axis": 0}})

    assert joined(0.5, 0.5).outputs["dst"].scale == 0.5
    assert rules(joined(0.5, 2.0)) == ["has-scale"]
    assert joined(0.5, 2.0).suggestions[0].config["outputs"]["dst"]["scale"] == 2.0


def test_spellings_of_one_config_give_one_call(validator):
    plain = validator.accept(add(attrs={"overflow": "saturate"}, outputs={"dst": tensor("F32", 2)}))[0]
    spelled = validator.accept(add(tensor("float32", 2, data=[1, 2]), tensor("f32", 2), attrs=None))[0]
    assert plain == spelled and hash(plain) == hash(spelled)


@pytest.mark.parametrize(
    ("config", "field", "hint"),
    [
        ({**add(), "op": "ad"}, "op", "'add'"),
        (add(target="acl-52"), "target", "'acl-52.3'"),
        (add(tensor("F33", 2)), "inputs.src0.dtype", "'F32'"),
        (add(attrs={"overflw": "wrap"}), "attrs.overflw", "'overflow'"),
        (add(attrs={"overflow": "warp"}), "attrs.overflow", "'wrap'"),
        ({"op": "add", "inputs": {"src0": tensor("F32", 2)}}, "inputs.src1", "missing"),
        (add(tensor("QASYMM8", 2, scale=0)), "inputs.src0.scale", "above zero"),
        (add(tensor("QASYMM8", 2, scale=float("nan"))), "inputs.src0.scale", "finite"),
        (add(tensor("F32", 2**31 - 1, 2**31 - 1)), "inputs.src0.shape", "overflows"),
        (add(tensor("F32", 0)), "inputs.src0.shape[0]", "no axis of size 0"),
        (add(tensor("QSYMM8_PER_CHANNEL", 2, 2, scale=[1, 2])), "inputs.src0.axis", "missing"),
        (conv(tensor("F32", 1), tensor("F32", 1), attrs={"stride": 2}), "attrs.stride", "[height, width]"),
    ],
)
def test_what_is_no_config_names_its_field_and_the_way_out(validator, config, field, hint):
    with pytest.raises(ConfigError) as caught:
        validator.validate(config)
    assert caught.value.field == field and hint in caught.value.problem


def test_bool_is_read_as_u8(validator):
    assert validator.validate({"op": "logical_not", "inputs": {"src": tensor("BOOL", 2)}}).outputs["dst"].dtype == "U8"


HUGE, TINY = tensor("QASYMM8", 1, scale=1e37), tensor("QASYMM8", 1, 1, 1, 1, scale=1e-25)


@pytest.mark.parametrize(
    ("config", "rule"),
    [
        (add(HUGE, HUGE, outputs={"dst": {"scale": 1e37}}), "scale-limit"),
        (conv(TINY, TINY, outputs={"dst": {"scale": 1e-37}}), "least-output-scale"),
    ],
)
def test_scales_beyond_f32_are_refused_and_not_run_even_for_a_target_that_takes_them(validator, config, rule):
    assert set(rules(validator.validate(config))) == {rule}
    assert validator.validate(config | {"target": "acl-52.3"}).supported
    with pytest.raises(UnsupportedError, match="no kernel"):
        validator.accept(config | {"target": "acl-52.3"})


def test_a_verdict_prints_as_the_command_does_and_is_true_only_if_supported(validator):
    quantized = tensor("QASYMM8", 2, scale=0.5)
    accepted = validator.validate(add(quantized, quantized, outputs={"dst": {"scale": 2, "zero_point": 3}}))
    assert str(accepted) == "add is supported on default.\n  dst: QASYMM8 [2], scale 2, zero point 3"
    refused = validator.validate(add(tensor("U8", 2)))
    assert str(refused).startswith("add is not supported on default.\n  types: add does not take src0=U8, src1=F32")
    assert "\n  suggestion: Use F32 for src0." in str(refused)
    unknown = validator.validate(add(op="mod", target="acl-52.3"))
    assert str(unknown).startswith("mod has no data for acl-52.3.")
    assert [bool(each) for each in (accepted, refused, unknown)] == [True, False, False]
