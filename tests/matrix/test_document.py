import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opmatrix.matrix.document import MAX_BYTES, MAX_DEPTH, MatrixError, read_document
from tests.matrix.small_matrices import SMALL, refusal


def read(text):
    return read_document(text.encode(), "m.yaml")


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + SMALL.encode(),
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.replace("\n", "\r").encode(),
        SMALL.replace("\n", "  \n").encode(),
        SMALL.rstrip().encode(),
        SMALL.encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    document = read_document(content, "m.yaml")
    assert (document.data, document.lines) == (read(SMALL).data, read(SMALL).lines)


def test_scalars_follow_yaml_1_2():
    assert read("[1e-5, no, on, True, ~, '1', 010, 1:30]").data == [1e-5, "no", "on", True, None, "1", 10, "1:30"]


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text("aé \"'#:\\\n-&*!"),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("abc:#"), inner),
        max_leaves=10,
    )
)
def test_json_reads_as_itself(data):
    assert read(json.dumps(data)).data == data


@pytest.mark.parametrize(
    ("content", "line", "problem"),
    [
        (b"", 1, "empty"),
        (b"a: 1\nb: [\n", 3, "not valid YAML"),
        (b"a: 1\n\tb: 2\n", 2, "not valid YAML"),
        (b"a: 1\nb: 2\na: 3\n", 3, "already defined on line 1"),
        (b"a: 1\n---\nb: 2\n", 2, "one YAML document"),
        (b"a: 1\nb: caf\xe9 noir\n", 2, "not UTF-8"),
        (b"a: 1\nb: &b [*b]\n", 2, "no finished anchor"),
        (b"a: &a {b: 1}\nc:\n  <<: *a\n", 3, "merge keys"),
        (b"a: 1\n[b]: 2\n", 2, "a key must be a name"),
        (b'a: 1\nb: "\\e[2J"\n', 2, "control character"),
    ],
)
def test_what_is_no_plain_document_is_refused_with_its_line(content, line, problem):
    with pytest.raises(MatrixError, match=f"^m.yaml:{line}: .*{problem}"):
        read_document(content, "m.yaml")


def test_a_tag_runs_no_code(tmp_path):
    error = refusal(SMALL + f"    summary: !!python/object/apply:os.mkdir ['{tmp_path}/made']\n")
    assert "takes no tag" in error.problem and (error.line, error.operator) == (10, "blur")
    assert not (tmp_path / "made").exists()


def test_an_alias_bomb_is_refused():
    levels = "".join(f"a{at + 1}: &a{at + 1} [{', '.join([f'*a{at}'] * 9)}]\n" for at in range(20))
    assert "with aliases expanded" in refusal("a0: &a0 [x]\n" + levels).problem
    assert "with aliases expanded" in refusal(f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]").problem


def test_nesting_is_read_up_to_the_limit_and_refused_past_it():
    assert read("[" * MAX_DEPTH + "]" * MAX_DEPTH).data
    assert "nested deeper" in refusal("[" * (MAX_DEPTH + 2) + "]" * (MAX_DEPTH + 2)).problem
    assert "nest" in refusal("[" * 1_000_000).problem
    through_aliases = "".join(f"a{at + 1}: &a{at + 1} [[*a{at}]]\n" for at in range(MAX_DEPTH))
    assert "nested deeper" in refusal("a0: &a0 x\n" + through_aliases).problem


def test_a_huge_file_is_refused():
    assert "over the limit" in refusal(SMALL + "#" * MAX_BYTES).problem
