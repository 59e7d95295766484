"""Finds the comments of a C++ or OpenCL source that may speak of types, and what each one documents."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

NEWLINE = r"(?:\r\n|\r|\n)"
# Lower-case words, one of which is in every phrase and table heading.
_CLUES = ("supported", "same", "valid", "type:", "types:", "<th>", "opmatrix:")
EXEMPTION = re.compile(r"\bopmatrix:[ \t]*+ignore\b")
# How far past a comment its declaration is looked for.
_REACH = 2000

_LEXEME = re.compile(
    rf"""/\*.*?(?:\*/|\Z)
    | //[^\r\n]*+(?:{NEWLINE}[ \t]*+//[^\r\n]*+)*+
    | "(?<=R")(\w{{0,16}})\(.*?(?:\)\1"|\Z)
    | "(?:[^"\\\r\n]++|\\.)*+"?
    | '(?:[^'\\\r\n]|\\.)'""",
    re.DOTALL | re.VERBOSE,
)
_DECORATION = re.compile(r"\A/[*/][*/!]*+<?|(?<=[\r\n])[ \t]*+(?:\*++(?!/)|//[/!]*+<?)|\*/\Z")
_SCOPE = re.compile(r"[{}]|class\s[^;{}]{1,500}+\{|struct\s[^;{}]{1,500}+\{")
_CLASS_HEAD = re.compile(r"(?:template\s*<[^;]*>\s*)?(?:class|struct)\s([^;{]*)")
_ANNOTATION = re.compile(r"\b(?:__attribute__|__declspec|alignas)\s*\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)")
_MACRO = re.compile(r"\s*+#\s*define\s+(\w+)\(")
_DIRECTIVE = re.compile(r"#(?:\\\r?\n|[^\r\n])*+")
# A macro may make a kernel's name, after `void`, or a function's return type, in capitals.
_FUNCTION = re.compile(r"\bvoid\s+(\w++)\s*+\("), re.compile(r"\b(?=\w*[a-z])(\w++)\s*+\(")
# A method that is defined outside its class. A qualifier in lower case is taken for a namespace.
_METHOD = re.compile(r"\b([A-Z]\w*+)(?:<[^<>]*+>)?::(\w++)\Z")


@dataclass(frozen=True, slots=True)
class Comment:
    """`body` is `raw` with its slashes and stars blanked, so an offset means the same in both.

    It is `exempt` if it, or a comment just before it, says `opmatrix: ignore`.
    """

    start: int
    line: int
    raw: str
    body: str
    class_name: str
    function: str
    breaks: tuple[int, ...]
    exempt: bool

    @property
    def owner(self) -> str:
        return self.class_name or self.function

    def line_at(self, offset: int) -> int:
        return self.line + bisect_right(self.breaks, offset)


def read_comments(text: str) -> Iterator[Comment]:
    """A run of `//` lines is one comment."""
    spans: list[tuple[int, int]] = []

    def blank_lexeme(lexeme: re.Match[str]) -> str:
        if lexeme[0][0] == "/" and any(map(lexeme[0].lower().__contains__, _CLUES)):
            spans.append(lexeme.span())
        return _blank(lexeme)

    code = _LEXEME.sub(blank_lexeme, text)
    scopes: list[str] = []
    line, position, marked = 1, 0, None
    for start, end in spans:
        follows_mark = marked is not None and not code[marked:start].strip()
        _follow_scopes(code, position, start, scopes)
        line += sum(text.count(mark, position, start) * sign for mark, sign in (("\n", 1), ("\r", 1), ("\r\n", -1)))
        position, raw = start, text[start:end]
        class_name, function = _declared(code[end : end + _REACH])
        breaks = tuple(each.end() for each in re.finditer(NEWLINE, raw))
        enclosing = scopes[-1] if scopes else ""
        is_marked = "opmatrix:" in raw and bool(EXEMPTION.search(raw))
        marked = end if is_marked else None
        owner = class_name or enclosing
        yield Comment(start, line, raw, undecorated(raw), owner, function, breaks, is_marked or follows_mark)


def undecorated(raw: str) -> str:
    return _DECORATION.sub(_blank, raw)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _follow_scopes(code: str, start: int, end: int, scopes: list[str]) -> None:
    """Keeps a stack with the innermost class's name for each open brace."""
    for token in _SCOPE.findall(code, start, end):
        if token == "}":
            del scopes[-1:]
        else:
            scopes.append(_class_name(token) or (scopes[-1] if scopes else ""))


def _class_name(head: str) -> str:
    """The last name before the bases, which skips export macros and template parameters."""
    if head == "{":
        return ""
    head = re.split(r"\b(?:class|struct)\s", _ANNOTATION.sub(" ", head))[-1]
    names = re.findall(r"\w+", re.split(r"(?<!:):(?!:)|<", head)[0])
    return next((name for name in reversed(names) if name != "final"), "")


def _declared(code: str) -> tuple[str, str]:
    """The class, the function or the class's method that the code starts by declaring."""
    if macro := _MACRO.match(code):
        return "", macro[1]
    head = _ANNOTATION.sub(" ", re.split(r"[;{}]", _DIRECTIVE.sub("", code), maxsplit=1)[0]).strip()
    if "(" not in head and _CLASS_HEAD.match(head):
        return _class_name(head), ""
    if "(" in head and (method := _METHOD.search(head.partition("(")[0].strip())):
        return method[1], method[2]
    return "", next((found[1] for pattern in _FUNCTION if (found := pattern.search(head))), "")
