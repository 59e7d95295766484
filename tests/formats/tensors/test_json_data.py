import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.formats.arrays import NUMPY_TYPES
from opmatrix.formats.tensors.json_data import read_data, write_data
from opmatrix.validation.errors import ConfigError


@given(st.sampled_from([name for name in NUMPY_TYPES if name != "BOOL"]), st.binary(min_size=24, max_size=24))
def test_any_stored_values_come_back_the_same(dtype, content):
    array = np.frombuffer(content, np.uint8) > 127 if dtype == "BOOL" else np.frombuffer(content, NUMPY_TYPES[dtype])
    read = read_data(json.loads(bytes(write_data(array))), dtype, array.shape, "data")
    with np.errstate(invalid="ignore"):
        assert ((read == array) | ((read != read) & (array != array))).all()


def test_a_long_list_is_written_whole():
    assert json.loads(bytes(write_data(np.arange(200_000)))) == list(range(200_000))


@pytest.mark.parametrize("data", [[1, 2, 3, 4, 5, 6.0], [[1, 2, 3], [4, 5, 6]], [[[1, 2, 3], [4, 5, 6]]]])
def test_data_is_flat_or_nested(data):
    assert read_data(data, "U8", (1, 2, 3), "data").tolist() == [[[1, 2, 3], [4, 5, 6]]]


@pytest.mark.parametrize(
    ("data", "dtype", "shape", "said"),
    [
        ([1, 2], "U8", (3,), "has 2 values, but the shape [3] holds 3"),
        ([[1, 2], [3]], "U8", (3,), "ragged"),
        ([[1], 2], "U8", (2,), "ragged"),
        ([[1, 2], [3, 4], [5, 6]], "U8", (2, 3), "nested as [3, 2]"),
        ([0, -1], "QASYMM8", (2,), "element 1 is -1; QASYMM8 stores 0 to 255"),
        ([2**64], "U64", (1,), "stores 0 to"),
        ([2**63, 1], "S64", (2,), "element 0"),
        ([1.5], "S32", (1,), "whole numbers"),
        ([1e17], "S64", (1,), "whole numbers"),
        ([True], "S8", (1,), "element 0 is true"),
        ([True, 7], "U8", (2,), "element 0 is true"),
        ([True, 2], "BOOL", (2,), "element 1 is 2"),
        (["NaN"], "S32", (1,), "whole numbers"),
        ([None], "F32", (1,), "element 0 is null"),
        (["1.5"], "F32", (1,), "takes numbers"),
        ([{}], "F32", (1,), "takes numbers"),
        ([70000], "F16", (1,), "beyond the range of F16"),
        ([1e39], "BFLOAT16", (1,), "beyond the range"),
        ([10**400], "F32", (1,), "beyond the range"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, dtype, shape, said):
    with pytest.raises(ConfigError) as refusal:
        read_data(data, dtype, shape, "data")
    assert said in refusal.value.problem
