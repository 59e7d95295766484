from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opmatrix.matrix.markdown import escaped
from tests.site.reading import ReadPage

MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])
words = st.text("ab12_*`[]()<>&;#!|\\~-+=.:/\"'", min_size=1, max_size=8)


@given(st.lists(words, min_size=1, max_size=4), st.sampled_from([" ", "\n\n", "\r\n    "]))
def test_any_text_renders_as_itself_in_a_paragraph_and_in_a_table(parts, gap):
    text, expected = escaped(gap.join(parts)), " ".join(parts)
    paragraph = ReadPage(MARKDOWN.render(text))
    assert (paragraph.tags, paragraph.text.strip()) == ({"p"}, expected)
    assert ReadPage(MARKDOWN.render(f"| a | b |\n|---|---|\n| {text} | z |")).rows[1] == [expected, "z"]


def test_names_stay_readable_in_the_source():
    assert escaped("src=QASYMM8_SIGNED on acl-52.3") == "src=QASYMM8_SIGNED on acl-52.3"
