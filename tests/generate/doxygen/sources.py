"""Small sources in the style of a kernel library, and a way to review them."""

from functools import cache

from opmatrix.generate.doxygen.review import Reviewer
from opmatrix.matrix.loader import builtin_matrix


@cache
def _reviewer(target):
    return Reviewer(builtin_matrix(), target)


def review(text, target="acl-52.3", path="source.h"):
    return _reviewer(target).review(text, path)


def header(owner, *lines):
    comment = "".join(f"     * {line}".rstrip() + "\n" for line in lines)
    method = f"    /** Sets it up.\n     *\n{comment}     */\n    void configure();\n"
    return f"class {owner} : public IFunction\n{{\npublic:\n{method}}};\n"


def kernel(name, *lines):
    return (
        "/** Does the work.\n"
        + "".join(f" * {line}\n" for line in lines)
        + f" */\n__kernel void {name}(int n)\n{{\n}}\n"
    )


def parameter(name, claim):
    return f"@param[in] {name} A tensor. Data types supported: {claim}"


def table(*rows):
    lines = ["".join(f"|{cell:15}" for cell in row.split("|")) + "|" for row in rows]
    return ["Valid data type configurations:", lines[0], "|:--------------" * len(rows[0].split("|")) + "|", *lines[1:]]
