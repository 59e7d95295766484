"""Results that fit are right, however large or small the values on the way."""

import math

import numpy as np
import pytest

from opmatrix.kernels.source import source_text
from opmatrix.runtime.opencl import cl
from tests.kernels.decided import pair, row
from tests.kernels.running import config, run, tensor


def of(op, values, **attrs):
    return config(op, {"src": tensor("F32", values)}, **attrs)


def normalizing(value, mean, variance, gamma):
    given = {"src": row([value]), "mean": [mean], "variance": [variance], "gamma": [gamma]}
    return config("batch_norm", {name: tensor("F32", each) for name, each in given.items()}, epsilon=0)


def convolving(op, values, shape):
    return config(op, {"src": tensor("F32", row(values)), "weights": tensor("F32", np.full(shape, 2))})


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (of("l2_normalize", [3e20, 4e20]), [0.6, 0.8]),
        (of("l2_normalize", [3e38, -3e38]), [0.5**0.5, -(0.5**0.5)]),
        (of("l2_normalize", [3e-30, 4e-30], epsilon=0), [0.6, 0.8]),
        (of("l2_normalize", [3e-30, 4e-30], epsilon=1e-50), [3e-5, 4e-5]),
        (of("instance_norm", row([3e20, 4e20])), [-1, 1]),
        (of("instance_norm", row([3e38, -3e38])), [1, -1]),
        (of("instance_norm", row([3e38, 3e38, 3e38])), [0, 0, 0]),
        (of("instance_norm", row([3e-30, 4e-30]), epsilon=0), [-1, 1]),
        (of("pool2d", row([1e20, 7e20]), kind="l2", window=[1, 2]), [5e20]),
        (of("pool2d", row([1e-30, 7e-30]), kind="l2", window=[1, 2]), [5e-30]),
        (of("reduce", [3e38, -3e38, 3e38, -3e38, 3e38], axis=0), [3e38]),
        (of("reduce", [3e38, 3e38, -3e38, 0], axis=0), [3e38]),
        (of("log_softmax", [3e38, -3e38], beta=0.25), [0, -1.5e38]),
        (normalizing(3e38, -3e38, 100, 1), [6e37]),
        (normalizing(1e-10, 0, 1e-20, 1e30), [1e30]),
        (config("matmul", pair("F32", [[3e38, 3e38, -3e38]], [[1], [1], [1]])), [3e38]),
        (convolving("conv2d", [3e38, -2e38], (1, 1, 2, 1)), [2e38]),
        (convolving("depthwise_conv2d", [3e38, -2e38], (1, 2, 1)), [2e38]),
        (of("erf", [1e-5, 1e-9]), [math.erf(1e-5), math.erf(1e-9)]),
        (of("cos", [1e6, 0.5]), [math.cos(1e6), math.cos(0.5)]),
    ],
)
def test_a_result_that_fits_is_right(engine, described, expected):
    np.testing.assert_allclose(run(engine, described).ravel(), expected, rtol=2e-6)


@pytest.mark.parametrize("length", [33, 41, 47])
def test_the_mean_of_ones_is_one(engine, length):
    assert run(engine, of("reduce_mean", np.ones(length), axes=[0])) == 1
    assert run(engine, of("pool2d", row(np.ones(length + 1)), kind="average", window=[1, length])).min() == 1


def test_a_quotient_is_floored_before_it_is_rounded(engine):
    assert run(engine, config("div", pair("F32", [1, -1, 33], [0.1, 4, 33]), rounding="down")).tolist() == [9, -1, 1]


def test_division_is_correctly_rounded_on_a_device_that_does_not_offer_it(engine):
    kernel = """kernel void divide(global float *a, global float *b) {
        a[get_global_id(0)] = divided(a[get_global_id(0)], b[get_global_id(0)]);
    }"""
    rng, special = np.random.default_rng(0), [0, -0.0, np.inf, -np.inf, np.nan, 3, -3e38]
    whole = np.arange(1, 257)
    sides = (
        np.concatenate(
            [spread(whole, 256), spread(special, 7), rng.normal(size=10**5) * 10 ** rng.uniform(-15, 15, 10**5)]
        )
        for spread in (np.repeat, np.tile)
    )
    left, right = (each.astype(np.float32) for each in sides)
    with np.errstate(all="ignore"):
        expected = left / right
    queue, flags = engine.connection.queue, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=each) for each in (left, right)]
    cl.Program(queue.context, source_text("floats.h") + kernel).build().divide(queue, left.shape, None, *buffers)
    cl.enqueue_copy(queue, left, buffers[0])
    ordinary = ~((abs(expected) < 1.2e-38) & (expected != 0))
    np.testing.assert_array_equal(left[ordinary], expected[ordinary])


@pytest.mark.parametrize("length", [2, 3, 64, 5000])
def test_a_norm_of_nearly_equal_values_keeps_their_differences(engine, length):
    values = (1000 + np.random.default_rng(0).integers(0, 9, (4, length)) / 2**14).astype(np.float32)
    centred = values - values.mean(1, np.float64, keepdims=True)
    expected = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-12)
    found = run(engine, config("layer_norm", {"src": tensor("F32", values.tolist())}, epsilon=1e-12))
    assert np.abs(found - expected).max() < 2e-5
