import pytest

from tests.generate.doxygen.sources import header, review


def listing(owner, *layouts):
    return header(owner, "Valid data layouts:", *(f"- {each}" for each in layouts))


def page(owner, *layouts):
    items = "".join(f"       <li>{each}\n" for each in layouts)
    return f"/**\n<tr>\n  <td>{owner}\n  <td>\n      <ul>\n{items}      </ul>\n  <td><table><tr><th>src</table>\n*/\n"


@pytest.mark.parametrize("form", [listing, page])
@pytest.mark.parametrize(
    ("owner", "written", "right", "promised", "missing"),
    [
        ("CLPoolingLayer", ["NHWC"], ["NHWC", "NCHW"], (), ("NCHW",)),
        ("CLPoolingLayer", ["NCHW", "NDHWC", "NHWC"], ["NCHW", "NHWC"], ("NDHWC",), ()),
        ("CLIndirectConvolutionLayer", ["All"], ["NHWC"], ("NCHW",), ()),
        ("CLIndirectConvolutionLayer", ["NCHW"], ["NHWC"], ("NCHW",), ("NHWC",)),
    ],
)
def test_a_classs_layouts_are_those_that_it_takes(form, owner, written, right, promised, missing):
    result = review(form(owner, *written))
    (found,) = result.statements
    assert (found.status, found.promised_but_refused, found.supported_but_missing) == ("drifted", promised, missing)
    assert result.corrected() == form(owner, *right)
    assert [each.status for each in review(result.corrected()).statements] == ["right"]


def test_a_tensors_layouts_may_be_fewer_but_not_more():
    def source(owner, layouts):
        return header(owner, f"@param[in] input Source. Data layouts supported: {layouts}. All sizes will do.")

    assert [each.status for each in review(source("CLPoolingLayer", "NHWC")).statements] == ["right"]
    owner = "CLIndirectConvolutionLayer"
    assert review(source(owner, "NCHW, NHWC")).corrected() == source(owner, "NHWC")


def test_layouts_are_left_alone_where_the_matrix_has_none_or_they_are_exempt():
    assert review(listing("CLFloor", "NHWC")).statements == []
    exempt = review(header("CLPoolingLayer", "<!-- opmatrix: ignore -->", "Valid data layouts:", "- NHWC"))
    assert [each.status for each in exempt.statements] == ["exempt"]
