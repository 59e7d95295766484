import pytest

from opmatrix.generate.doxygen.review import Reviewer
from opmatrix.matrix.document import MatrixError
from opmatrix.matrix.loader import parse_matrix
from tests.generate.doxygen.sources import header, parameter

MATRIX = """\
format: 1
data_types: {F32: null, U8: null, S32: null, FP8: {encoding: float, bits: 8}}
operators:
  pool:
    inputs: {src: null, bias: {optional: true}}
    outputs: [dst]
    attrs: {kind: {one_of: [max, l2, sum]}, axis: {type: int, default: 0}}
    types: [{src: [F32, U8, FP8], bias: same, dst: same}]
    rules:
      - {id: l2-is-real, when: "kind == 'l2'", require: "src.dtype != U8"}
      - {id: sum-bias, when: "kind == 'sum'", require: "src.dtype == F32 or not present(bias)"}
      - {id: last-axis, when: "axis == src.rank - 1", require: "src.dtype == F32"}
  count:
    inputs: [values]
    outputs: [dst]
    types: [{values: S32, dst: S32}]
bindings:
  mine:
    parameters: {src: input, values: input}
    entries:
      - {ENTRY}
"""


def load(entry):
    return parse_matrix(MATRIX.replace("ENTRY", entry).encode())


def judged(entry, name="input"):
    (statement,) = Reviewer(load(entry), "default").review(header("Pool", parameter(name, "U16")), "a.h").statements
    return statement


@pytest.mark.parametrize(
    ("entry", "name", "types"),
    [
        ("operators: pool, rows: all", "input", ("F32", "U8", "FP8")),
        ("operators: pool, rows: {dst: [All, -U8]}", "input", ("F32", "FP8")),
        ("operators: pool, attrs: {kind: l2}", "input", ("F32", "FP8")),
        ("operators: pool, attrs: {kind: sum}", "input", ("F32", "U8", "FP8")),
        ("operators: pool, attrs: {kind: sum}", "bias", ("F32",)),
        ("operators: [pool, count], rows: {src: F32}", "input", ("F32", "S32")),
        ("operators: [pool, count], rows: {src: F32}", "bias", ("F32",)),
        ("operators: pool, rows: all, parameters: {S32: input}", "input", ("S32",)),
        ("operators: pool, rows: {src: F32}, also: [{src: S32, bias: none, dst: same}]", "input", ("F32", "S32")),
    ],
)
def test_a_binding_decides_a_parameters_types(entry, name, types):
    found = judged(f"names: Po*, {entry}", name)
    assert (found.promised_but_refused, found.supported_but_missing) == (("U16",), types)


def test_a_method_can_be_bound_apart_from_its_class():
    assert judged("names: 'Pool::configure', operators: pool, rows: all").status == "drifted"
    assert judged("names: 'Pool::prepare', operators: pool, rows: all").status == "unbound"


def test_attributes_that_do_not_settle_the_rows_never_widen_a_binding():
    found = judged("names: Pool, operators: pool, attrs: {axis: 3}")
    assert found.status == "unbound" and "last-axis" in found.reason


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("names: Pool, operators: pool", "must say what it takes"),
        ("operators: pool, rows: all", "needs `names`, `files` or both"),
        ("names: Pool, operators: pol, rows: all", "did you mean 'pool'"),
        ("names: Pool, operators: pool, rows: {scr: F32}", "did you mean 'src'"),
        ("names: Pool, operators: pool, rows: {src: F33}", "did you mean 'F32'"),
        ("names: Pool, operators: pool, rows: all, also: [{scr: F32}]", "did you mean 'src'"),
        ("names: Pool, operators: pool, attrs: {knd: l2}", "did you mean 'kind'"),
        ("names: Pool, operators: pool, attrs: {kind: 3}", "value of kind"),
        ("names: Pool, operators: pool, rows: all, parameters: {values: x}", "unknown tensor or data type"),
    ],
)
def test_a_mistake_in_a_binding_names_its_line(entry, problem):
    with pytest.raises(MatrixError, match=problem) as raised:
        load(entry)
    assert raised.value.line == MATRIX.count("\n")


@pytest.mark.parametrize("target", ["acl-52.3", "acl-cpu-52.3"])
def test_every_operator_that_acl_has_is_bound_for_it(matrix, target):
    bound = {name for binding in matrix.bindings if target in binding.targets for name in binding.operators}
    assert bound == {name for name, operator in matrix.operators.items() if operator.rows.get(target)}


@pytest.mark.parametrize(("path", "status"), [("a/fast/pool.h", "drifted"), ("a/slow/pool.h", "unbound")])
def test_classes_of_one_name_are_told_apart_by_their_paths(path, status):
    reviewer = Reviewer(load("names: Pool, files: fast/*.h, operators: pool, rows: all"), "default")
    assert [each.status for each in reviewer.review(header("Pool", parameter("input", "U16")), path).statements] == [
        status
    ]


def test_a_mistake_among_thousands_of_entries_is_found_by_its_key():
    entries = [f"  g{index}: {{entries: []}}" for index in range(20_000)]
    entries[12_345] = "  faulty: {entries: [], colour: red}"
    text = MATRIX[: MATRIX.index("  mine:")]
    with pytest.raises(MatrixError, match="unknown key 'colour'") as raised:
        parse_matrix((text + "\n".join(entries)).encode())
    assert raised.value.line == text.count("\n") + 12_346
