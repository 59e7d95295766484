import pytest

from opmatrix.generate.doxygen.comments import read_comments

DOC = "/** Data types supported: F32 */"


@pytest.mark.parametrize(
    ("source", "class_name", "function"),
    [
        (f"namespace a {{ class One {{ {DOC} void f(); }}; }}", "One", "f"),
        (f"class One {{ void g() {{ if (x) {{ }} }} {DOC} static Status f(int a); }};", "One", "f"),
        (f"class One {{ struct Inner {{ int a; }}; {DOC} void f(); }};", "One", "f"),
        (f"class One {{ class Inner : public ns::Base {{ {DOC} void f(); }}; }};", "Inner", "f"),
        (f"class One {{ }}; class Two; {DOC} int f();", "", "f"),
        (f"template <class T> class API One final : public Base<T> {{ {DOC} void f(); }};", "One", "f"),
        (f'class __attribute__((visibility("default"))) One {{ {DOC} void f(); }};', "One", "f"),
        (f"class One {{ char c = '}}'; const char *s = \"}}\"; /* }} */ {DOC} void f(); }};", "One", "f"),
        (f"{DOC} template <typename T> class One : public Base {{ }};", "One", ""),
        (f"{DOC}\n//! @endcond\n#if defined(X)\n__kernel void f(int a) {{ }}", "", "f"),
        (f"{DOC} __kernel __attribute__((reqd_work_group_size(8, (1), 1))) void f(int a) {{ }}", "", "f"),
        (f"{DOC} inline VECTOR(float, 4) f(int a) {{ }}", "", "f"),
        (f"{DOC}\n#define LOAD(a) (a)", "", "LOAD"),
        ("/// Data types\n/// supported: F32\nvoid f();", "", "f"),
    ],
)
def test_a_comment_knows_what_it_documents(source, class_name, function):
    assert [(each.class_name, each.function) for each in read_comments(source)] == [(class_name, function)]


@pytest.mark.parametrize("source", [f'puts("{DOC}");', f'auto s = R"x(\n" {DOC}\n)x";'])
def test_text_in_a_string_is_no_comment(source):
    assert list(read_comments(source)) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_are_counted_whatever_ends_them(newline):
    (comment,) = read_comments(newline.join(["int a;", "", "/** One.", " * Data types supported: F32 */"]))
    assert (comment.line, comment.line_at(comment.body.index("Data"))) == (3, 4)
