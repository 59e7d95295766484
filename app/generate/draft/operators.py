"""Makes one operator of a class's comments: tensors and rows from its tables, and more of both from its phrases."""

import re
from dataclasses import dataclass, field

from opmatrix.generate.doxygen.claims import INPUTS, Claim, Context, types_in
from opmatrix.generate.doxygen.phrases import NOTE
from opmatrix.generate.draft.documented import NAMES, Documented
from opmatrix.generate.draft.naming import TAKEN_IN_OPERATORS, free_name
from opmatrix.matrix.operators import MAX_OPERANDS

MAX_ROWS = 2000
# Room is left for an input and an output that no comment names.
_MOST_TENSORS = MAX_OPERANDS - 1
_OUTPUT = re.compile(
    r"(?:\w*_)?(?:dst|dest|destination|out|outputs?)(?:\d.*|_(?:ptr|data|vector|tensor|info))?|results?"
)
_RANGE = re.compile(r"\D*(\d{1,2})-\D*(\d{1,2})")
Row = dict[str, str | None]


@dataclass(slots=True)
class Drafted:
    """`tensors` tells whether each is an output. `parameters` has the tensor that each name in the comments means."""

    tensors: dict[str, bool] = field(default_factory=dict)
    optional: set[str] = field(default_factory=set)
    parameters: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=lambda: [{}])
    guessed: str = ""

    @property
    def inputs(self) -> list[str]:
        return [name for name, is_output in self.tensors.items() if not is_output]

    @property
    def outputs(self) -> list[str]:
        return [name for name, is_output in self.tensors.items() if is_output]

    def add(self, written: str, is_output: bool) -> str:
        name = free_name(written, {*self.tensors, *TAKEN_IN_OPERATORS})
        self.tensors[name] = is_output
        return name

    def types(self, tensor: str) -> frozenset[str]:
        return frozenset(filter(None, (row[tensor] for row in self.rows)))


def drafted_operator(documented: Documented, skipped: list[str]) -> Drafted | None:
    return _Drafter(documented, skipped).drafted()


class _Drafter:
    def __init__(self, documented: Documented, skipped: list[str]) -> None:
        self._documented, self._skipped, self._operator = documented, skipped, Drafted()
        phrases, directions = documented.phrases, documented.directions
        self._claims = {name: claim for name in directions if name in phrases and (claim := phrases[name].claim)}
        # The comments of a validate() call every parameter an input, so names decide where directions do not.
        self._outputs = [name for name, stated in directions.items() if "out" in stated]
        self._outputs += [
            name
            for name, stated in directions.items()
            if _OUTPUT.fullmatch(name.lower()) and (stated != {"in"} or not self._outputs)
        ]

    def drafted(self) -> Drafted | None:
        operator, note = self._operator, self._documented.phrases.get(NOTE)
        columns = self._from_tables()
        self._from_phrases()
        if not operator.tensors and note and note.claim and not note.claim.mentioned:
            self._add_parameter("src", note.claim)
        if not operator.tensors:
            self._skip(self._documented.place, "no comment lists its types")
            return None
        self._complete()
        for column, tensor in columns.items():
            operator.parameters.setdefault(column, tensor)
        if note:
            operator.parameters[NOTE] = next(filter(operator.types, [*operator.inputs, *operator.outputs]))
        operator.optional |= {name for name in operator.inputs if any(row[name] is None for row in operator.rows)}
        return operator

    def _skip(self, place: str, problem: str) -> None:
        self._skipped.append(f"{place}: {self._documented.owner}: {problem}")

    def _from_tables(self) -> dict[str, str]:
        """Tables with as many columns as the first are joined. Gives each column's tensor."""
        operator, rows = self._operator, []
        tensors: dict[str, str] = {}
        for place, table in self._documented.tables:
            if len(table.columns) > _MOST_TENSORS or len(table.columns) != len(operator.tensors or table.columns):
                self._skip(place, f"expected {len(operator.tensors) or f'at most {_MOST_TENSORS}'} columns")
                continue
            if not operator.tensors:
                for column, is_output in zip(table.columns, self._roles(table.columns), strict=True):
                    operator.add(column, is_output)
            tensors = dict(zip(table.columns, operator.tensors, strict=True)) | tensors
            stated = [dict(zip(operator.tensors, types, strict=True)) for types in table.rows]
            rows += (usable := [row for row in stated if all(map(row.get, operator.outputs))])
            if len(usable) < len(stated):
                self._skip(place, "a row has no output")
        operator.rows = [dict(items) for items in dict.fromkeys(tuple(row.items()) for row in rows)] or [{}]
        if not rows:
            operator.tensors.clear()
            return {}
        self._match_parameters(dict(zip(operator.tensors, self._documented.tables[0][1].columns, strict=False)))
        return tensors

    def _roles(self, columns: tuple[str, ...]) -> list[bool]:
        """The columns from the first output on, or else the last."""
        declared = {name.lower(): name in self._outputs for name in self._documented.directions}
        roles = [declared.get(name, bool(_OUTPUT.fullmatch(name))) for name in columns]
        first = roles.index(True) if any(roles) else len(columns) - 1
        return roles if first == 0 and any(roles) else [at >= first for at in range(len(columns))]

    def _match_parameters(self, columns: dict[str, str]) -> None:
        """A column describes the parameter of its name, or else the one in its place, or else one with its types."""
        operator, by_name = self._operator, {name.lower(): name for name in self._claims}
        if all(column in by_name for column in columns.values()):
            operator.parameters = {by_name[column]: tensor for tensor, column in columns.items()}
            return
        for is_output, tensors in ((False, operator.inputs), (True, operator.outputs)):
            left = [name for name in self._claims if (name in self._outputs) == is_output]
            places = [tensor for tensor in tensors for _ in range(_width(columns.get(tensor, "")))]
            if len(left) == len(places):
                operator.parameters |= dict(zip(left, places, strict=True))
                continue
            for tensor in places:
                types = operator.types(tensor)
                fitting = [name for name in left if not self._listed(name).isdisjoint(types)]
                if name := min(fitting, key=lambda name: self._listed(name) != types, default=None):
                    operator.parameters[name] = tensor
                    left.remove(name)

    def _listed(self, parameter: str) -> frozenset[str]:
        """The types that its phrase names, itself or through others. Any, if those lead nowhere."""
        types, waiting, seen = frozenset[str](), [parameter], {parameter}
        while waiting:
            if (claim := self._claims.get(waiting.pop())) is not None:
                types |= types_in(*claim.items)
                waiting += [name for name in claim.references if name not in seen]
                seen.update(claim.references)
        return types or NAMES.all

    def _from_phrases(self) -> None:
        """Each parameter after those that it mentions."""
        operator, phrases = self._operator, self._documented.phrases
        left = {name: claim for name, claim in self._claims.items() if name not in operator.parameters}
        for name in list(left):
            # "@param pad_y Same as @p pad_x" is not about types.
            if phrases[name].bare and all(self._is_untyped(each) for each in left[name].references):
                del left[name]
        while left:
            ready = (name for name, claim in left.items() if left.keys().isdisjoint(claim.mentioned))
            name = next(ready, next(iter(left)))
            self._add_parameter(name, left.pop(name))
        for claim in self._claims.values():
            for name in claim.mentioned:
                if name not in INPUTS and operator.tensors and not self._is_untyped(name):
                    self._meant(name)
        operator.optional = {operator.parameters.get(name, "") for name in self._documented.optional}
        # Not one whose column a required parameter shares.
        required = {operator.parameters.get(name) for name in self._claims if name not in self._documented.optional}
        operator.optional &= {*operator.inputs[1:], *operator.outputs[1:]} - required
        order = {operator.parameters.get(name): at for at, name in reversed([*enumerate(self._documented.directions)])}
        if not self._documented.tables:
            operator.tensors = dict(sorted(operator.tensors.items(), key=lambda item: order.get(item[0], 0)))

    def _is_untyped(self, name: str) -> bool:
        return name in self._documented.directions and name not in self._claims and not self._documented.tables

    def _meant(self, name: str) -> str:
        """A name that no phrase describes, as `input` after a renaming, is taken for the first tensor."""
        operator = self._operator
        tensors = operator.inputs or operator.outputs
        if name in INPUTS:
            return tensors[min(INPUTS.index(name), len(tensors) - 1)]
        return operator.parameters.setdefault(name, name if name in operator.tensors else tensors[0])

    def _add_parameter(self, name: str, claim: Claim) -> None:
        operator, is_output = self._operator, name in self._outputs
        if name.endswith("_info") and claim.references and not claim.items and operator.tensors:
            # It describes a tensor, and is none.
            operator.parameters[name] = self._meant(claim.references[0])
            return
        if claim.mentioned and not operator.tensors:
            if not claim.items:
                return
            choices = [types_in(*claim.items)]
        else:
            meant = {each: self._meant(each) for each in claim.mentioned}
            contexts = ({each: row[tensor] for each, tensor in meant.items()} for row in operator.rows)
            choices = [_promised(claim, each) for each in contexts]
        # Equal lists most often mean one type, and not every mixture.
        twin = next((each for each in operator.tensors if operator.types(each) == choices[0]), None)
        if twin and not claim.mentioned:
            choices = [frozenset(filter(None, [row[twin]])) for row in operator.rows]
        if sum(map(len, choices)) > MAX_ROWS or len(operator.tensors) >= _MOST_TENSORS or not any(choices):
            self._skip(
                self._documented.place, f"{name} has no types, or is past {MAX_ROWS} rows or {_MOST_TENSORS} tensors"
            )
            return
        tensor = operator.parameters[name] = operator.add(name, is_output)
        operator.rows = [
            row | {tensor: dtype}
            for row, types in zip(operator.rows, choices, strict=True)
            for dtype in NAMES.in_order(types) or [None] * (not is_output)
        ]

    def _complete(self) -> None:
        """An operator has an input and an output."""
        operator = self._operator
        if not operator.outputs:
            first, added = operator.inputs[0], operator.add(next(iter(self._outputs), "dst"), True)
            operator.rows = [row | {added: row[first]} for row in operator.rows if row[first]]
            operator.guessed = f"No comment gives the type of {added}: it is taken to be that of {first}."
        if not operator.inputs:
            added = operator.add("src", False)
            operator.rows = [row | {added: None} for row in operator.rows]
            operator.guessed = f"No comment names an input, so {added} stands for none."


def _promised(claim: Claim, context: Context) -> frozenset[str]:
    """ "Same as @p src, S32 when it is quantized" most likely means S32 alone."""
    terms = claim.holding(context)
    if any(term.condition and not term.condition.only and not term.beside for term in terms):
        terms = [term for term in terms if term.condition or not term.reference]
    return frozenset().union(*(term.types(context) for term in terms))


def _width(column: str) -> int:
    """How many tensors it is about: four, for `src0-src3`."""
    return max(int(span[2]) - int(span[1]), 0) + 1 if (span := _RANGE.fullmatch(column)) else 1
