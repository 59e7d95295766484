"""The doxygen block of an operator's validate function, in either language."""

import textwrap
from collections.abc import Callable

from opmatrix.generate.c.names import comment_text
from opmatrix.matrix import english
from opmatrix.matrix.model import InputOperand, Matrix, Operator
from opmatrix.matrix.type_lines import grouped_rows, type_lines
from opmatrix.validation.source import LINE_WIDTH


def doc_block(matrix: Matrix, operator: Operator, target: str, name_of: Callable[[str], str], returns: str) -> str:
    rows, columns = [row.types for row in operator.rows[target]], [name_of(name) for name in operator.columns]
    lines = [comment_text(operator.summary) or f"Checks a config of {operator.name}.", ""]
    if operator.formula:
        lines += [comment_text(operator.formula), ""]
    lines += ["Rows of types:", *(f"- {group}" for group in grouped_rows(matrix, columns, rows))]
    lines += ["", "Rules:"]
    lines += [
        f"- {each.id}: {comment_text(each.text)}" for each in english.sentences(operator) if target in each.targets
    ]
    lines += [""]
    for operand, (name, types) in zip(
        operator.operands, type_lines(matrix, columns, rows, "@p {}").items(), strict=True
    ):
        about = english.operand_kind(operand).capitalize() + (
            "" if isinstance(operand, InputOperand) else ", as far as known"
        )
        lines += [f"@param[in] {name} {about}. Data types supported: {types}"]
    lines += ["@param[in] attrs The attributes."] * bool(operator.attrs)
    lines += ["@param[in] capabilities What the device can do.", "", f"@return {returns}"]
    wrapped = [part for line in lines for part in _wrapped(line)]
    return "/** " + "\n".join([wrapped[0], *(f" * {line}".rstrip() for line in wrapped[1:])]) + "\n */\n"


def _wrapped(line: str) -> list[str]:
    if not line or line[0] in "|@":
        return [line]
    indent = "  " * line.startswith("- ")
    return textwrap.wrap(line, LINE_WIDTH - 4, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
