"""The "Data types supported" line of each tensor, derived from an operator's rows."""

from collections.abc import Collection, Iterable, Sequence

from opmatrix.matrix.model import Matrix, Types


def spelled_types(matrix: Matrix, types: Collection[str]) -> str:
    """ "All", or the types in the matrix's order: "F16/F32"."""
    if len(types) > 1 and set(types) == set(matrix.type_sets["All"]):
        return "All"
    return "/".join(name for name in matrix.data_types if name in types)


def type_lines(matrix: Matrix, columns: Sequence[str], rows: Iterable[Types], mention: str = "{}") -> dict[str, str]:
    """A line per tensor. It reads "same as src0" where every row agrees; `mention` is how that name is written."""
    table = list(rows)
    lines = {}
    for index, name in enumerate(columns):
        types = {dtype for row in table if (dtype := row[index])}
        same = (columns[other] for other in range(index) if all(row[other] == row[index] for row in table))
        leader = next(same, None) if len(types) > 1 else None
        lines[name] = f"same as {mention.format(leader)}" if leader else spelled_types(matrix, types) or "none"
    return lines


def grouped_rows(matrix: Matrix, columns: Sequence[str], rows: Iterable[Types]) -> list[str]:
    """The rows in fewer lines, in which one tensor lists its types: "src=F16/F32, dst=same as src"."""
    table = list(rows)
    lead = max(range(len(columns)), key=lambda column: len({row[column] for row in table}))
    groups: dict[Types, list[Types]] = {}
    for row in table:
        groups.setdefault(tuple("same" if dtype == row[lead] else dtype for dtype in row), []).append(row)
    spelled = (type_lines(matrix, columns, group) for group in groups.values())
    return [", ".join(f"{name}={types}" for name, types in cells.items()) for cells in spelled]
