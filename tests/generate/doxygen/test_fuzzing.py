"""Seeded fuzzing: whatever a source holds, reading ends, and writing changes only comments and settles at once."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opmatrix.generate.doxygen.patch import patch
from opmatrix.matrix.dtypes import STANDARD_TYPES
from tests.generate.doxygen.sources import header, parameter, review, table
from tests.sampling import given_in_two_parts

OWNERS = st.sampled_from(["CLFloor", "CLCast", "CLConvolutionLayer", "CLPermute", "ClWeightsReshapeKernel", "CLSelect"])
NAMES = st.sampled_from(["input", "output", "weights", "biases", "x"])
TYPES = st.sampled_from([*STANDARD_TYPES, "F16", "F32", "All", "8-bit Quantized", "FP16"])
LISTS = st.builds(str.join, st.sampled_from(["/", ", ", " or ", "/\n     * "]), st.lists(TYPES, min_size=1, max_size=4))
TERMS = st.builds(
    "{}{}".format,
    LISTS | NAMES.map("Same as @p {}".format),
    st.sampled_from(["", "", " (see above)", " for NCHW", " if floating point", " only"])
    | LISTS.map(" when @p input is {}".format)
    | LISTS.map(" (if {})".format),
)
CLAIMS = st.builds(str.join, st.sampled_from([", ", " or ", ", otherwise "]), st.lists(TERMS, min_size=1, max_size=3))
CELLS = st.lists(TYPES, min_size=1, max_size=2).map(", ".join) | st.just("none")
TABLES = st.sampled_from(["src|dst", "src0|src1|dst", "a|b|c|d"]).flatmap(
    lambda columns: st.lists(st.tuples(*[CELLS] * len(columns.split("|"))).map("|".join), min_size=1, max_size=4).map(
        lambda rows: "\n     * ".join(table(columns, *rows))
    )
)
SOURCES = st.builds(
    lambda owner, lines: header(owner, *lines),
    OWNERS,
    st.lists(st.builds(parameter, NAMES, CLAIMS) | TABLES, min_size=1, max_size=3),
)
DEBRIS = st.text(max_size=3) | st.sampled_from(
    [*"{}()|/*\"'\\,.:;-\n\r\t #", "/*", "*/", "//", "->", 'R"(', "class ", "@param ", "32", "All", " except for x of "]
)


@st.composite
def damaged_sources(draw):
    text = draw(SOURCES)
    for _ in range(draw(st.integers(1, 4))):
        position = draw(st.integers(0, len(text)))
        text = text[:position] + draw(DEBRIS) + text[position + draw(st.integers(0, 3)) :]
    return text


def code_of(text):
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def patched(text, diff):
    old, new = re.findall(r"[^\n]*\n", text), []
    position = 0
    for line in diff:
        if hunk := re.match(r"@@ -(\d+),\d+ \+(\d+),", line):
            new += old[position : int(hunk[1]) - 1]
            position = int(hunk[1]) - 1
            assert len(new) + 1 == int(hunk[2])
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        new += [line[1:]] * (line[0] != "-")
    return "".join(new + old[position:])


@given_in_two_parts(SOURCES, sample=100, rest=200)
def test_writing_leaves_everything_checked_right_and_the_code_untouched(source):
    before = review(source)
    after = review(before.corrected())
    assert [each.status for each in after.statements] == [
        each.status.replace("drifted", "right") for each in before.statements
    ]
    assert after.edits == []
    assert code_of(after.text) == code_of(source)
    assert patched(source, list(patch("a.h", source, before.edits))[1:]) == after.text


@settings(max_examples=50)
@given(SOURCES, st.sampled_from(["\r\n", "\r"]))
def test_line_ends_make_no_difference(source, newline):
    clean, other = review(source), review("\ufeff" + source.replace("\n", newline))
    assert other.statements == clean.statements
    assert other.corrected() == "\ufeff" + clean.corrected().replace("\n", newline)


@given_in_two_parts(damaged_sources(), sample=100, rest=300)
def test_a_damaged_source_is_read_without_a_crash_and_one_write_settles_it(source):
    assert review(review(source).corrected()).edits == []


MARKS = ["/*", '"', 'R"(', "{", "class ", "(", " ", "\n", "|", ". ", "- (U8", "/* same */", "@param a "]
WORDS = ["F16/", "F16 ", "F16 (", "F16 for ", "same as @p x, ", "Data types supported: ", "Valid conversions "]


@pytest.mark.parametrize("unit", MARKS + WORDS)
def test_endless_repetition_is_read_to_its_end(unit):
    flood = unit * (100_000 // len(unit))
    sound = header("CLFloor", parameter("input", "F32"))
    for hostile in (flood, header("CLFloor", parameter("input", flood)), header("CLFloor", *table("src|dst", flood))):
        assert review(sound + hostile).statements[0].supported_but_missing == ("F16",)
