"""Faults that users of other operator libraries reported, each with its right answer."""

import numpy as np
import pytest

from opmatrix.validation.errors import UnsupportedError
from tests.kernels.decided import quantized, signed
from tests.kernels.running import config, run, tensor


def described(dtype, *shape, **fields):
    return {"dtype": dtype, "shape": list(shape), **fields}


def refusal(validator, refused):
    with pytest.raises(UnsupportedError) as error:
        validator.accept(refused)
    verdict = error.value.verdict
    assert verdict.supported is False
    assert all(validator.validate(each.config).supported for each in verdict.suggestions)
    return verdict


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
@pytest.mark.parametrize("width", range(2, 8))
def test_signed_max_pooling_gives_the_true_maximum_of_negative_values_at_every_width(engine, width, layout):
    image = np.random.default_rng(width).integers(-128, 0, (4, width))
    src = image[None, :, :, None] if layout == "NHWC" else image[None, None]
    result = run(engine, config("pool2d", {"src": signed(src, 0.1)}, layout=layout, window=[2, 2], stride=[2, 2]))
    expected = [[image[y : y + 2, x : x + 2].max() for x in range(0, width - 1, 2)] for y in (0, 2)]
    assert result.reshape(2, -1).tolist() == expected


def test_depthwise_ones_count_the_pixels_under_the_filter(engine):
    inputs = {"src": tensor("F32", np.ones((1, 150, 150, 32))), "weights": tensor("F32", np.ones((3, 3, 32)))}
    result = run(engine, config("depthwise_conv2d", inputs, padding=[1, 1, 1, 1]))
    across = np.array([2, *[3] * 148, 2])
    assert result.shape == (1, 150, 150, 32)
    assert np.all(result == np.outer(across, across)[:, :, None])


def test_a_pointwise_convolution_with_one_filter_matches_numpy(engine):
    src, weights = np.random.default_rng(0).normal(size=(1, 32, 32, 2)), np.array([0.75, -1.5])
    inputs = {"src": tensor("F32", src), "weights": tensor("F32", weights.reshape(1, 1, 1, 2))}
    np.testing.assert_allclose(run(engine, config("conv2d", inputs)), src @ weights[:, None], atol=2e-5, rtol=0)


@pytest.mark.parametrize("shape", [(1, 10, 3), (3,)])
def test_mul_broadcasts_as_numpy_does(engine, shape):
    left, right = np.arange(10).reshape(1, 10, 1), np.arange(np.prod(shape)).reshape(shape) + 1
    result = run(engine, config("mul", {"src0": tensor("F32", left), "src1": tensor("F32", right)}))
    assert result.tolist() == (left * right).tolist()


def test_a_saturating_cast_stops_at_the_ends_of_the_type(engine):
    cast = config("cast", {"src": tensor("F32", [300, -300])}, {"dtype": "S8"}, overflow="saturate")
    assert run(engine, cast).tolist() == [127, -128]


def test_concatenate_requantizes_each_input_to_the_output(engine):
    parts = [tensor("QASYMM8", [10, 14], 0.5, 10), tensor("QASYMM8", [0, 3], 2.0, 1)]
    joined = config("concatenate", {"src": parts}, quantized("QASYMM8", 0.25, 100), axis=0)
    assert run(engine, joined).tolist() == [100, 108, 92, 116]


def test_a_pair_of_quantized_types_without_a_row_is_refused_with_the_nearest_row(validator):
    inputs = {"src0": described("QASYMM8", 4, scale=0.5), "src1": described("QASYMM8_SIGNED", 4, scale=0.5)}
    verdict = refusal(validator, config("add", inputs, quantized("QASYMM8", 0.5)))
    assert [failure.rule for failure in verdict.failures] == ["types"]
    assert [each["dtype"] for each in verdict.suggestions[0].config["inputs"].values()] == ["QASYMM8", "QASYMM8"]


def test_per_tensor_weights_with_six_scales_are_refused_and_per_channel_is_suggested(validator):
    scales = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    inputs = {
        "src": described("QASYMM8_SIGNED", 1, 8, 8, 3, scale=0.5),
        "weights": described("QASYMM8_SIGNED", 6, 3, 3, 3, scale=scales),
    }
    verdict = refusal(validator, config("conv2d", inputs, quantized("QASYMM8_SIGNED", 0.5)))
    weights = verdict.suggestions[0].config["inputs"]["weights"]
    assert (weights["dtype"], list(weights["scale"])) == ("QSYMM8_PER_CHANNEL", scales)


def test_a_strided_nchw_convolution_infers_its_output(validator):
    inputs = {"src": described("F32", 1, 3, 231, 231), "weights": described("F32", 45, 3, 3, 3)}
    verdict = validator.validate(config("conv2d", inputs, layout="NCHW", stride=[2, 2], padding=[1, 1, 1, 1]))
    assert verdict.outputs["dst"].shape == (1, 45, 116, 116)


def test_batch_to_space_infers_its_cropped_output(validator):
    cropping = config("batch_to_space", {"src": described("F32", 4, 33, 33, 728)}, block=[2, 2], crops=[0, 1, 0, 1])
    assert validator.validate(cropping).outputs["dst"].shape == (1, 65, 65, 728)


def test_compare_broadcasts_tensors_of_different_rank(engine):
    inputs = {"src0": tensor("F32", [[[1, 5], [3, 2]]]), "src1": tensor("F32", [2, 2])}
    assert run(engine, config("compare", inputs, predicate="greater")).tolist() == [[[0, 1], [1, 0]]]


@pytest.mark.parametrize("target", ["acl-19.05", "acl-21.02", "acl-52.3"])
def test_a_grouped_convolution_that_the_target_lacks_blames_the_groups_and_says_what_works(validator, target):
    inputs = {"src": described("F32", 1, 8, 8, 4), "weights": described("F32", 6, 3, 3, 2)}
    verdict = refusal(validator, config("conv2d", inputs, target=target, groups=2))
    assert verdict.target == target
    assert verdict.failures and all("groups" in failure.message for failure in verdict.failures)
    assert any(each.config["attrs"].get("layout") == "NCHW" for each in verdict.suggestions)
