"""The shipped counterparts, and the table that sets them side by side."""

import pytest

from opmatrix.compiler.from_onnx.operators import LOWERINGS as FROM_ONNX
from opmatrix.compiler.from_tflite.operators import LOWERINGS as FROM_TFLITE
from opmatrix.matrix.spec import as_list
from opmatrix.site.links import Page
from opmatrix.site.side_by_side import COLUMNS
from opmatrix.site.snippets import Server
from opmatrix.site.topics import Member
from tests.site.reading import ReadPage, site_of

# Alike in name alone.
FALSE_FRIENDS = {"where", "mean", "sum", "pack", "unpack", "scatter", "col2im"}


@pytest.fixture(scope="module")
def served(matrix):
    return site_of(matrix, extension="")


def folded(name):
    return name.replace("_", "").lower()


def test_every_counterpart_and_choice_exists(matrix, served):
    for title, stated in matrix.counterparts.items():
        for dialect in ("own", "onnx", "tflite"):
            assert all(served.topics.of(Member(dialect, op)) for op in as_list(getattr(stated, dialect))), title
        for name, value in stated.attrs.items():
            attrs = (matrix.operators[op].attrs for op in as_list(stated.own))
            assert any(name in each and value in each[name].choices for each in attrs), title


def test_operators_with_one_name_or_one_lowering_are_counterparts(served):
    topics = served.topics
    groups = {}
    for member in topics.members:
        lowering = {"onnx": FROM_ONNX, "tflite": FROM_TFLITE}.get(member.dialect, {}).get(member.op)
        for key in {folded(member.op), ":" not in member.op and lowering} - FALSE_FRIENDS - {None, False}:
            groups.setdefault(key, []).append(member)
    for first, *others in groups.values():
        for other in (each for each in others if each.dialect != first.dialect):
            assert set(topics.of(first)) & set(topics.of(other)), (first, other)


@pytest.mark.parametrize("op", ["conv2d", "Conv", "CONV_2D"])
def test_each_dialects_name_gives_every_target(matrix, served, op):
    page = ReadPage(served.render(served.topics.page_of(served.topics.named(op))))
    assert all(f"{name}: {each.summary}" in page.text for name, each in matrix.outlines.items())
    assert {"operators/Conv?target=onnxruntime-1.20", "operators/CONV_2D?target=ethos-u55-5.2"} <= {
        link.removeprefix("../") for link in page.links
    }
    assert "filter must be constant" in page.text and "Agreement with the real one: 99." in page.text


@pytest.mark.parametrize("op", ["Min", "MaxPool", "TRANSPOSE_CONV", "Softmax", "Where", "SPLIT", "Gather"])
def test_a_cell_agrees_with_the_verdict_on_types(validator, served, op):
    (topic, *_), seen = served.topics.of(served.topics.named(op)), set()
    for line in served._table(topic).lines:
        for target in line.targets if line.answer.main and validator.library(line.targets[0])[0].matrix.dialect else ():
            for dtype, cell in zip(COLUMNS, line.answer.cells, strict=True):
                verdict = validator.check_types(line.answer.op, target, {line.answer.main: dtype})
                # A delegate's own rows may take what its fall-back then refuses.
                assert bool(verdict.supported) <= cell.is_taken, (target, line.answer.op, dtype)
                assert verdict.supported or not cell.is_taken or validator.matrix.outlines[target].falls_back_to
                seen.add(cell.is_taken)
    assert seen == {True, False}


def test_a_choice_rules_out_the_types_that_cannot_make_it(served):
    def int8(op):
        lines = served._table(served.topics.of(served.topics.named(op))[0]).lines
        return next(x for x in lines if "acl-52.3" in x.targets).answer.cells[list(COLUMNS).index("int8")].is_taken

    assert (int8("Relu"), int8("Elu")) == (True, False)


def test_the_examples_of_a_server_with_a_key_send_it(served):
    keyed = Server("http://gpu/", ("/v1/run",))
    curl, python = ReadPage(served.render(Page("operator", "default", "add"), keyed)).blocks
    assert '-H "Authorization: Bearer $OPMATRIX_API_KEY"' in curl
    assert "os.environ['OPMATRIX_API_KEY']" in python and compile(python, "example", "exec")
