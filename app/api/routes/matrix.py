"""The matrix as JSON, verdicts on types alone, and what differs between targets."""

from collections import Counter
from functools import cache, lru_cache
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from msgspec import Struct

from opmatrix.api.answers import json_answer
from opmatrix.api.openapi import Schemas, documented
from opmatrix.matrix.diff import DialectsDifferError, diff_targets
from opmatrix.matrix.diff_text import as_markdown, as_text
from opmatrix.matrix.english import sentences, warning_sentence
from opmatrix.matrix.model import Attribute, Matrix, Operator, Outcome
from opmatrix.matrix.opsets import ENDLESS, spelled, spelled_together
from opmatrix.matrix.targets import Targets, TargetSummary, target_summary
from opmatrix.matrix.type_lines import type_lines
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.examples import example_config
from opmatrix.validation.validator import Validator, page_of
from opmatrix.validation.verdict import Verdict

TargetQuery = Annotated[str, Query(description="One of /v1/targets; the first if left out.")]
OpsetQuery = Annotated[int | None, Query(ge=1, lt=ENDLESS, description="In a dialect; the newest if left out.")]
_MEDIA_TYPES = {"json": "application/json", "text": "text/plain", "markdown": "text/markdown"}


class OperatorSummary(Struct):
    name: str
    summary: str
    targets: list[str]
    docs: str


class Operators(Struct):
    operators: list[OperatorSummary]


class Operand(Struct):
    """`types` is its "Data types supported" line."""

    name: str
    optional: bool
    variadic: bool
    types: str


class AttributeSummary(Struct):
    name: str
    type: str
    choices: tuple[str, ...]
    fields: tuple[str, ...]
    required: bool
    default: Any


class TypeRow(Struct):
    """A null type is an absent tensor. `requires` are device capabilities."""

    types: dict[str, str | None]
    requires: tuple[str, ...]
    outcome: Outcome


class RuleText(Struct):
    id: str
    text: str


class OperatorDetails(OperatorSummary):
    """An operator on one target. `rows` is null where the matrix has no data.

    In a dialect it is the version that holds in `opsets`, and `known_opsets` are all that have data.
    """

    target: str
    opsets: str | None
    known_opsets: str | None
    formula: str
    inputs: list[Operand]
    outputs: list[Operand]
    attrs: list[AttributeSummary]
    rows: list[TypeRow] | None
    rules: list[RuleText]
    warnings: list[RuleText]
    example: dict[str, Any] | None


def matrix_router(validator: Validator, schemas: Schemas) -> APIRouter:
    router, matrix = APIRouter(tags=["Matrix"]), validator.matrix
    op_parameter = Path(description="One of /v1/operators.", examples=list(matrix.operators)[:1])
    names = list(matrix.targets)

    def known(op: str, target: str) -> tuple[Matrix, str]:
        """The matrix that has the target and the operator, and the target's full name."""
        library, name = validator.library(target or None)
        try:
            library.operator(op)
        except ConfigError as error:
            raise HTTPException(404, str(error)) from None
        return library.matrix, name

    @cache
    def summary(name: str) -> TargetSummary:
        return target_summary(matrix, name)

    # These three are not async: the first request for a dialect builds its operators, off the event loop.
    @router.get("/v1/targets", **documented("List the targets", schemas.json(Targets)))
    def list_targets() -> Response:
        return json_answer(Targets([summary(name) for name in matrix.target_names]))

    @router.get("/v1/operators", **documented("List the operators", schemas.json(Operators)))
    def list_operators(target: Annotated[str, Query(description="Only those it has data on.")] = "") -> Response:
        library, name = validator.library(target or None)
        chosen = summary(name).operators if target else matrix.operators
        return json_answer(Operators([OperatorSummary(*_summary(library.matrix, op, name)) for op in chosen]))

    @router.get("/v1/operators/{op}", **documented("Describe an operator", schemas.json(OperatorDetails)))
    def describe_operator(op: str = op_parameter, target: TargetQuery = "", opset: OpsetQuery = None) -> Response:
        library, name = known(op, target)
        operator = library.version(op, opset) if opset else library.newest(op, name) or library.operators[op]
        if operator is None:
            raise HTTPException(404, f"the matrix has no data on {op} in operator set {opset}")
        return json_answer(_details(library, operator, name))

    @router.get("/v1/operators/{op}/supported", **documented("Give a verdict on types alone", schemas.json(Verdict)))
    async def check_types(
        request: Request,
        op: str = op_parameter,
        target: TargetQuery = "",
        capabilities: Annotated[str | None, Query(description="The device's, with commas; all if left out.")] = None,
        opset: OpsetQuery = None,
    ) -> Response:
        """Name each tensor's type, as in `?src0=F16&src1=F16`. A tensor that is left out may have any."""
        for name, count in Counter(name for name, _ in set(request.query_params.multi_items())).items():
            if count > 1:
                raise ConfigError(name, "is given twice, with different values")
        options = ("target", "capabilities", "opset")
        stated = {name: value for name, value in request.query_params.items() if value and name not in options}
        having = None if capabilities is None else capabilities.split(",")
        if not validator.library(target or None)[0].matrix.dialect:
            known(op, target)
        return json_answer(validator.check_types(op, target or None, stated, having, opset))

    @lru_cache(maxsize=64)
    def written(before: str, after: str, format_: str) -> bytes:
        try:
            diff = diff_targets(matrix, before, after)
        except DialectsDifferError as error:
            raise ConfigError("to", str(error)) from None
        if format_ == "json":
            return msgspec.json.encode(diff)
        return (as_text if format_ == "text" else as_markdown)(diff, matrix, matrix).encode()

    @router.get(
        "/v1/diff",
        summary="List the rows and rules gained and lost between two targets",
        response_class=Response,
        responses={200: {"description": "What differs.", "content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
    )
    def diff(
        before: Annotated[str, Query(alias="from", description="A target.", examples=names[-3:][:1])],
        after: Annotated[str, Query(alias="to", description="The target to compare it with.", examples=names[-2:][:1])],
        format_: Annotated[str, Query(alias="format", json_schema_extra={"enum": list(_MEDIA_TYPES)})] = "json",
    ) -> Response:
        if format_ not in _MEDIA_TYPES:
            raise ConfigError("format", unknown("format", format_, _MEDIA_TYPES))
        body = written(stated_target(validator, "from", before), stated_target(validator, "to", after), format_)
        return Response(body, media_type=_MEDIA_TYPES[format_])

    return router


def _summary(matrix: Matrix, op: str, target: str) -> tuple[str, str, list[str], str]:
    targets = [name for name in matrix.targets if matrix.newest(op, name)]
    return op, matrix.operators[op].summary, targets, page_of(matrix, op, target)


def _details(matrix: Matrix, operator: Operator, target: str) -> OperatorDetails:
    rows, versions = operator.rows.get(target, ()), matrix.versions(operator.name, target)
    lines = type_lines(matrix, operator.columns, [row.types for row in rows])
    operands = [Operand(each.name, each.optional, each.variadic, lines[each.name]) for each in operator.operands]
    type_rows = [
        TypeRow(dict(zip(operator.columns, row.types, strict=True)), row.requires, row.outcome) for row in rows
    ]
    return OperatorDetails(
        *_summary(matrix, operator.name, target),
        target=target,
        opsets=spelled(operator.opsets) if matrix.dialect else None,
        known_opsets=spelled_together(each.opsets for each in versions) if matrix.dialect else None,
        formula=operator.formula,
        inputs=operands[: len(operator.inputs)],
        outputs=operands[len(operator.inputs) :],
        attrs=[_attribute(each) for each in operator.attrs.values()],
        rows=type_rows if target in operator.rows else None,
        rules=[RuleText(each.id, each.text) for each in sentences(operator) if target in each.targets],
        warnings=[RuleText(each.id, warning_sentence(each)) for each in operator.warnings if target in each.targets],
        example=example_config(matrix, operator, target),
    )


def _attribute(each: Attribute) -> AttributeSummary:
    return AttributeSummary(each.name, str(each.type), each.choices, each.fields, each.required, each.default)


def stated_target(validator: Validator, parameter: str, name: str | None) -> str:
    """The target that a query parameter must name."""
    if not name:
        raise ConfigError(parameter, f"missing; expected one of the targets {', '.join(validator.matrix.target_names)}")
    try:
        return validator.target(name)
    except ConfigError as error:
        raise ConfigError(parameter, error.problem) from None
