import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from opmatrix.matrix.document import read_document
from opmatrix.probe.learn.yaml_edits import rewritten

KEYS = st.sampled_from(["id", "types", "rules", "a", "b", "require"])
SCALARS = st.sampled_from([1, 2.5, None, "F32", "same as b", "7-12", "null", "a: #b", 'é😀 "x"', "13", "two\nlines"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3), max_leaves=6
)
DOCUMENTS = st.dictionaries(KEYS, VALUES, min_size=1, max_size=4)


def data_of(text):
    return read_document(text.encode(), "test").data


@st.composite
def near(draw, value):
    if isinstance(value, dict) and draw(st.integers(0, 9)):
        kept = {key: draw(near(each)) for key, each in value.items() if draw(st.integers(0, 3))}
        return kept | draw(st.dictionaries(KEYS, VALUES, max_size=1))
    if isinstance(value, list) and draw(st.integers(0, 9)):
        items = [draw(near(each)) for each in value if draw(st.integers(0, 3))]
        at = draw(st.integers(0, len(items)))
        return items[:at] + draw(st.lists(VALUES, max_size=1)) + items[at:]
    return value if draw(st.integers(0, 3)) else draw(VALUES)


@settings(phases=[Phase.generate])
@given(DOCUMENTS, st.sampled_from([True, False, None]), st.sampled_from(["\n", "\r\n"]), st.data())
def test_the_text_says_the_new_data_and_is_untouched_without_a_change(old, style, newline, data):
    text = "# Top.\n".replace("\n", newline) + yaml.dump(
        old, default_flow_style=style, sort_keys=False, line_break=newline, allow_unicode=True
    )
    assert rewritten(text, data_of(text)) == text
    new = data.draw(near(old).filter(lambda each: isinstance(each, dict) and each))
    assert data_of(rewritten(text, new)) == new
    assert rewritten(text, new).startswith("# Top.")
    assert data_of(rewritten("", new)) == new


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("a: &x [1, 2]  # one\nb: *x\n", {"a": [1], "b": [1, 2]}, "a: &x [1]  # one\nb: [1, 2]\n"),
        ("types: []  # none\nb: 1\n", {"types": [1], "b": 1}, "types:  # none\n  - 1\nb: 1\n"),
        ("a: &x [1, 2]\nb: *x\n", {"a": [1], "b": [1]}, "a: &x [1]\nb: *x\n"),
        ("a:\n  # why\n  - 1  # gone\n  - 2\n", {"a": [2]}, "a:\n  # why\n  # gone\n  - 2\n"),
        ("\ufeffa:\r\n- 1", {"a": [1, 2]}, "\ufeffa:\r\n- 1\r\n- 2\r\n"),
        ("a: [1,  # first\n  2]\n", {"a": [2]}, "a: [ # first\n  2]\n"),
    ],
)
def test_comments_aliases_and_line_ends_stay(text, new, expected):
    assert rewritten(text, new) == expected
