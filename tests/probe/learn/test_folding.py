from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.lint import lint
from opmatrix.matrix.loader import parse_matrix
from opmatrix.probe.learn.folding import folded
from opmatrix.probe.learn.yaml_edits import rewritten

ORDER = ["F32", "F16", "U8", "S8", "S32"]
SETS = {"Float": ["F32", "F16"], "Any": ORDER}
COLUMNS = ["src", "bias", "dst"]


@given(
    st.sets(
        st.tuples(st.sampled_from(ORDER), st.sampled_from([*ORDER, None]), st.sampled_from(ORDER)),
        min_size=1,
        max_size=60,
    )
)
def test_the_rows_stand_for_each_combination_once(combinations):
    rows = folded(combinations, COLUMNS, ORDER, SETS)
    op = {"inputs": {"src": None, "bias": {"optional": True}}, "outputs": ["dst"], "types": rows}
    text = rewritten("", {"format": 1, "type_sets": SETS, "operators": {"op": op}}).encode()
    assert {row.types for row in parse_matrix(text).operators["op"].rows["default"]} == combinations
    assert "duplicate-row" not in [each.kind for each in lint(text, "rows")]


def test_rows_use_the_sets_that_fit_and_same():
    combinations = {(each, each, each) for each in ("F32", "F16", "S32")} | {("U8", "S32", "U8"), ("S8", "S32", "S8")}
    assert folded(combinations, COLUMNS, ORDER, SETS) == [
        {"src": ["Float", "S32"], "bias": "same", "dst": "same"},
        {"src": ["U8", "S8"], "bias": "S32", "dst": "same"},
    ]
