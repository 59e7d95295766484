import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import load, save

from opmatrix.formats.tensors.safetensors import read_safetensors, write_safetensors
from opmatrix.validation.errors import ConfigError

STORAGE = st.sampled_from(["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4"])
TENSORS = st.dictionaries(
    st.text("ab.0é", min_size=1), arrays(STORAGE, array_shapes(min_dims=0, max_side=3)), max_size=3
)
FILE = save({"a": np.ones(2, np.float32), "b": np.ones(3, np.uint8)}, {"config": "{}"})


def read(content):
    return read_safetensors(np.frombuffer(content, np.uint8)).arrays


def contents(tensors):
    return {name: (each.dtype, each.shape, each.tobytes()) for name, each in tensors.items()}


@settings(max_examples=50)
@given(TENSORS)
def test_the_formats_own_package_agrees_both_ways(tensors):
    assert contents(read(save(tensors))) == contents(tensors)
    assert contents(load(b"".join(write_safetensors(tensors, {"k": "v"})))) == contents(tensors)


def test_a_truncated_or_padded_file_is_refused():
    for content in (*(FILE[:size] for size in range(len(FILE))), FILE + b"\0"):
        with pytest.raises(ConfigError):
            read(content)


@pytest.mark.parametrize(("old", "new"), [(b"[8,11]", b"[7,10]"), (b"[2]", b"[9]"), (b'"{}"', b"1234"), (b"U8", b"X8")])
def test_a_header_that_lies_is_refused(old, new):
    with pytest.raises(ConfigError):
        read(FILE.replace(old, new))
