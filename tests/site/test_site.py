import posixpath
from functools import cache

import pytest
from markdown_it import MarkdownIt

from opmatrix.matrix.loader import BUILTIN_PATH, builtin_matrix, parse_matrix
from opmatrix.site.links import Page
from opmatrix.site.report import Report, RowProof
from tests.sampling import OWN_OPERATORS
from tests.site.own_matrix import MARKUP, own_matrix
from tests.site.reading import ReadPage, site_of, without_libraries

# The catalogue's dialects have a thousand pages, of the kinds that test_dialect_pages.py reads.
MATRICES = {"shipped": lambda: without_libraries(builtin_matrix()), "own": own_matrix}


@cache
def files(matrix="shipped", extension=".html"):
    return dict(site_of(MATRICES[matrix](), extension=extension).files())


@cache
def page(name, matrix="shipped"):
    extension = posixpath.splitext(name)[1]
    content = files(matrix, extension)[name].decode()
    return ReadPage(MarkdownIt().enable("table").render(content) if extension == ".md" else content)


def cell(target, op, dtype):
    overview = page(f"targets/{target}/index.html" if target != "default" else "index.html")
    return next(row for row in overview.rows if row[0].split()[0] == op)[
        [each.rstrip("*") for each in overview.rows[0]].index(dtype)
    ]


@pytest.mark.parametrize("extension", [".html", ".md"])
@pytest.mark.parametrize("matrix", MATRICES)
def test_no_link_or_anchor_is_broken_and_none_leaves_the_folder(matrix, extension):
    written = files(matrix, extension)
    for name in (name for name in written if name.endswith(extension)):
        read = page(name, matrix)
        assert len(read.ids) == len(set(read.ids)), name
        for link in set(read.links):
            path, _, anchor = link.partition("#")
            destination = posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) if path else name
            assert destination in written, (name, link)
            assert not anchor or anchor in page(destination, matrix).ids, (name, link)


@pytest.mark.parametrize("extension", [".html", ".md"])
def test_the_first_targets_page_has_the_anchor_of_every_targets_findings(matrix, extension):
    for op, operator in matrix.operators.items():
        ids = {each.id for each in (*operator.rules, *operator.warnings) if each.targets}
        ids.add(f"{operator.columns[-1]}-shape")
        assert ids | {"types", "capabilities"} <= set(page(f"operators/{op}{extension}").ids)


def test_a_rule_names_the_targets_that_it_holds_for():
    text = page("operators/conv2d.html").text
    assert "groups-need-floatWhen groups is greater than 1, src must be F32 or F16.acl-19.05" in text


def test_every_operator_page_names_its_target_and_has_a_line_per_tensor(matrix):
    for target in list(matrix.targets)[1:]:
        for op, operator in matrix.operators.items():
            html = files()[f"targets/{target}/operators/{op}.html"].decode()
            assert f"<title>{op} on {target} " in html
            assert html.count("Data types supported: ") == len(operator.operands)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("operators/concatenate.html", "All"),
        ("operators/concatenate.html", "same as src"),
        ("targets/acl-19.05/operators/concatenate.html", "F16/F32/QASYMM8"),
        ("targets/acl-19.05/operators/softmax.html", "no data"),
    ],
)
def test_type_lines_are_in_the_html_itself(name, line):
    assert f"Data types supported: {line}<" in files()[name].decode()


def test_a_page_states_the_formula_the_sign_of_the_zero_point_and_how_ties_round(matrix):
    text = page("operators/quantize.html").text
    assert matrix.operators["quantize"].formula in text
    assert "scale * (stored - zero_point)" in text
    assert "rounded to nearest, ties to even" in text


@pytest.mark.parametrize(
    ("target", "op", "dtype", "sign"),
    [
        ("default", "add", "F16", "✓"),
        ("default", "add", "QASYMM8", "✓"),
        ("default", "select", "F32", "✓"),
        ("default", "conv2d", "QSYMM8_PER_CHANNEL", "◐"),  # only for the weights
        ("acl-52.3", "add", "F32", "✓"),
        ("acl-52.3", "add", "F16", "✓"),  # that it needs fp16 is said once, for all operators
        ("acl-52.3", "add", "QASYMM8", "◐"),  # no fused activation
        ("acl-52.3", "compare", "F32", "✓"),  # its known fault is that of every type
        ("acl-52.3", "conv2d", "S32", "✕"),  # only its bias
        ("acl-19.05", "mul", "QSYMM16", "✕"),
        ("acl-19.05", "softmax", "F32", "?"),
    ],
)
def test_a_cell_tells_support_by_its_sign(target, op, dtype, sign):
    assert cell(target, op, dtype) == sign


def test_a_targets_pages_show_where_its_own_docs_are_wrong():
    for name, label in (("index", "mul"), ("operators/mul", "acl-52.3")):
        rows = page(f"targets/acl-52.3/{name}.html").rows
        _, refused, missing, let_through = next(row for row in reversed(rows) if row[0] == label)
        assert refused == "src0=QSYMM16, src1=QSYMM16, dst=QASYMM16"
        assert missing == "src0=QSYMM16, src1=QSYMM16, dst=QSYMM16"
        assert let_through.startswith("203 rows, such as")


def test_deleting_a_row_changes_the_page():
    row = b"      - {src: U8, dst: U8}\n"
    edited = parse_matrix(BUILTIN_PATH.read_bytes().replace(row, row + row.replace(b"U8", b"S8"), 1))
    with_row, without = (
        site_of(without_libraries(each)).render(Page("operator", "default", "logical_not"))
        for each in (edited, builtin_matrix())
    )
    assert "Data types supported: U8/S8<" in with_row
    assert "Data types supported: U8<" in without


@pytest.mark.parametrize("extension", [".html", ".md"])
def test_markup_in_a_matrix_stays_text(extension):
    operator, overview = (page(name + extension, "own") for name in ("targets/npu-2/operators/rope", "index"))
    assert operator.text.count(MARKUP) == 3  # the summary, the formula and the warning
    assert MARKUP in overview.text
    assert "x" not in operator.links + overview.links


def test_an_operator_without_a_kernel_promises_no_accuracy_and_asks_what_can_be_answered():
    rope, gate = page("operators/rope.html", "own"), page("targets/npu-2/operators/gate.html", "own")
    assert "no kernel" in rope.text
    assert "within one step" not in rope.text
    assert "/v1/operators/rope/supported?src=F32&table=F32&dst=F32&target=npu-1" in rope.blocks[0]
    assert "/v1/operators/gate/supported" in gate.blocks[0]
    assert "/v1/validate" in site_of(own_matrix(), extension="").render(Page("operator", "npu-2", "gate"))


def report(digest, device="Card <A>"):
    def row(dtype, passed, error, failure=None):
        return RowProof("exp", {"src": dtype, "dst": dtype}, 5, passed, error, 2e-5, "share", failure)

    return Report(digest, device, "OpenCL", "1.0", 0, False, [row("F32", True, 1.5e-7), row("F16", False, 1, "wrong")])


def proof_page(matrix, *reports, kind="operator"):
    return ReadPage(
        site_of(without_libraries(matrix), reports).render(Page(kind, "default", "exp" if kind == "operator" else ""))
    )


def test_a_row_shows_each_device_and_its_worst_error(matrix):
    read = proof_page(matrix, report(matrix.digest), report(matrix.digest, "Card B"))
    assert read.row("src", "dst")[-2:] == ["Card <A> OpenCL", "Card B OpenCL"]
    assert read.row("F32", "F32")[-1] == "1.5e-07"
    assert read.row("F16", "F16")[-1] == "failed"
    assert read.row("BFLOAT16", "BFLOAT16")[-1] == "not run"


def test_the_overview_counts_what_each_report_proves(matrix):
    rows = sum(len(operator.rows["default"]) for operator in OWN_OPERATORS.values())
    assert proof_page(matrix, report(matrix.digest), kind="overview").row("Card <A>")[-3:] == ["1", "1", str(rows - 2)]


def test_a_report_for_another_matrix_is_no_proof(matrix):
    read = proof_page(matrix, report("0" * 64))
    assert read.row("F32", "F32")[-1] == "no report"
    assert "Card <A>" not in read.text
    assert "1 report made for another matrix is not shown" in read.text


NAMESAKE = b"""
format: 1
operators:
  exp: {formula: dst = 2 ** src, inputs: [src], outputs: {dst: {shape: src.shape}}, types: [{src: F32, dst: same}]}
"""


@pytest.mark.parametrize("extension", [".html", ".md"])
def test_a_namesake_of_our_operator_gets_neither_our_proof_nor_our_tolerances(matrix, extension):
    def text(matrix, *page):
        return site_of(without_libraries(matrix), [report(matrix.digest)], extension).render(Page(*page))

    own = parse_matrix(NAMESAKE)
    for claim in ("Card", "BFLOAT16) of the largest"):
        assert claim in text(matrix, "operator", "default", "exp").replace("\\", "")
        assert claim not in (text(own, "operator", "default", "exp") + text(own, "overview", "default")).replace(
            "\\", ""
        )
    assert "may compute something else" in text(own, "operator", "default", "exp")


def test_the_tolerance_of_floats_has_no_floor_and_integers_are_exact_unless_scaled_or_interpolated():
    assert "of the largest output magnitude, or of the largest term" in page("operators/exp.html").text
    assert [op for op in ("add", "mul", "resize") if "one step off" in page(f"operators/{op}.html").text] == [
        "mul",
        "resize",
    ]


def test_pages_without_a_report_claim_no_proof():
    assert "proven" not in page("index.html").text + page("index.md").text
