"""Keeps text from being read as Markdown."""

import re

# An underscore inside a word is plain everywhere, and a character reference works in every dialect.
_MARKUP = re.compile(r"[\\`*\[\]<&|{}~$\x00-\x1f\x7f-\x9f]|(?<![^\W_])_|_(?![^\W_])|^ ?[-+#>=]|^ ?\d+[.)](?= )")


def escaped(text: str) -> str:
    """The text as one line that renders as itself, also in a table."""
    return _MARKUP.sub(_literal, re.sub(r"\s+", " ", text))


def _literal(found: re.Match[str]) -> str:
    before, sign = found[0][:-1], found[0][-1]
    return before + (f"\\{sign}" if sign in "\\`*[]_" else f"&#{ord(sign)};")
