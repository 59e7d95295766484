import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.formats.json_text import decode_json
from opmatrix.validation.errors import ConfigError

TEXTS = st.text('[]{}"\\a', max_size=6)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3))


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_editors_and_python_write_it(encoding):
    value = {"é": [float("-inf"), 2**64 - 1]}
    assert decode_json(json.dumps(value, ensure_ascii=False).encode(encoding)) == value


@given(VALUES)
def test_depth_counts_brackets_outside_strings_alone(value):
    text = json.dumps([value]).encode()
    assert decode_json(text, max_depth=depth(value) + 1) == [value]
    with pytest.raises(ConfigError, match="nests"):
        decode_json(text, max_depth=depth(value))
