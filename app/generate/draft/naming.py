"""Names of the rule language for a library's classes and parameters."""

import keyword
import re
from collections.abc import Collection

from opmatrix.matrix.namespace import RESERVED
from opmatrix.matrix.rows import ROW_KEYS

_LONGEST = 50
# Terms of the field, which letter case alone would cut in the wrong place.
_WORD = re.compile(
    r"(?:P?Re(?:lu|LU)6?|MatMul|GEMM|Q?LSTM|GRU|RNN|ROI|FFT|L2|Im2Col|Col2Im"
    r"|[A-Z]?[a-z]++|[A-Z]+?(?=P?Re(?:lu|LU)|GEMM|Q?LSTM|GRU|RNN|ROI|FFT|L2|[A-Z][a-z]|[^A-Z]|\Z))"
    r"(?:\d++(?:[Dd](?![a-z])|x[\dA-Z](?![a-z])\d*+)?)?|\d++[a-z\d]*+"
)
_KEYWORDS = (*keyword.kwlist, "true", "false", "null")
TAKEN_IN_OPERATORS = (*RESERVED, *ROW_KEYS, "layout")


def free_name(text: str, taken: Collection[str]) -> str:
    """`NEPReluLayer` becomes `ne_prelu_layer`. A name with underscores keeps its words."""
    words = re.findall(r"[A-Za-z0-9]+", text) if text.islower() or "_" in text else _WORD.findall(text)
    name = stem = re.sub(r"^(?![a-z])", "t", "_".join(words).lower())[:_LONGEST]
    number = 1
    while name in taken or name in _KEYWORDS:
        name = f"{stem}_{(number := number + 1)}"
    return name
