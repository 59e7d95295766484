from typing import Literal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.structure import StructureError, convert
from opmatrix.validation.errors import ConfigError, converted


class Part(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    mode: Literal["wrap", "saturate"] | None = None
    sizes: int | tuple[int, ...] = 0


class Whole(msgspec.Struct):
    parts: dict[str, list[Part]]


def whole(**part):
    return {"ignored": 1, "parts": {"a": [], "b - at `$.x`": [{"name": ""}, part], "c": 1}}


@pytest.mark.parametrize(
    ("part", "place", "problem"),
    [
        ({}, ("name",), "missing"),
        ({"nmae": ""}, ("nmae",), "unknown field 'nmae'; did you mean 'name'?"),
        ({"name": "", "mode": "warp"}, ("mode",), "unknown mode 'warp'; did you mean 'wrap'? Expected wrap, saturate"),
        ({"name": "", "sizes": [1] * 1000 + ["2"]}, ("sizes", 1000), "expected `int`, got `str`"),
        ({"name": "", "sizes": {}}, ("sizes",), "expected `int | array`, got `object`"),
    ],
)
def test_the_first_fault_is_named_with_its_place(part, place, problem):
    with pytest.raises(StructureError) as caught:
        convert(whole(**part), Whole)
    assert (caught.value.path, caught.value.problem) == (("parts", "b - at `$.x`", 1, *place), problem)


def test_a_choice_of_the_wrong_type_is_not_offered_as_its_own_correction():
    with pytest.raises(StructureError, match="expected `int`, got `str`"):
        convert("1", Literal[1])


def test_a_request_gets_the_place_as_a_field():
    with pytest.raises(ConfigError, match=r"^body\.parts\.a\[0\]\.name: missing$"):
        converted({"parts": {"a": [{}]}}, Whole, "body")


KEYS = st.sampled_from(["name", "mode", "sizes", "other"])
JSON = st.recursive(st.none() | st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.lists(st.dictionaries(KEYS, JSON), min_size=1, max_size=3))
def test_the_place_of_any_fault_is_in_the_data(parts):
    try:
        assert convert(parts, list[Part]) == msgspec.convert(parts, list[Part])
    except StructureError as error:
        *owners, last = error.path
        for step in owners:
            parts = parts[step]
        assert (last in (parts if isinstance(parts, dict) else range(len(parts)))) == (error.problem != "missing")
        assert " - at " not in error.problem
