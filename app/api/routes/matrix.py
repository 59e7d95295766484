"""The matrix as JSON, verdicts on types alone, and what differs between targets."""

from collections import Counter
from functools import cache, lru_cache
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from msgspec import Struct

from opmatrix.api.answers import json_answer
from opmatrix.api.openapi import Schemas, documented
from opmatrix.matrix.diff import diff_targets
from opmatrix.matrix.diff_text import as_markdown, as_text
from opmatrix.matrix.english import sentences, warning_sentence
from opmatrix.matrix.model import Attribute, InputOperand, Matrix, Operator
from opmatrix.matrix.type_lines import type_lines
from opmatrix.spelling import unknown
from opmatrix.validation.errors import ConfigError
from opmatrix.validation.examples import example_config
from opmatrix.validation.validator import Validator
from opmatrix.validation.verdict import Verdict

TargetQuery = Annotated[str, Query(description="One of /v1/targets; the first if left out.")]
_MEDIA_TYPES = {"json": "application/json", "text": "text/plain", "markdown": "text/markdown"}


class TargetSummary(Struct):
    """`operators` are those that the matrix has data on."""

    name: str
    summary: str
    operators: list[str]


class Targets(Struct):
    targets: list[TargetSummary]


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


class RuleText(Struct):
    id: str
    text: str


class OperatorDetails(OperatorSummary):
    """An operator on one target. `rows` is null where the matrix has no data."""

    target: str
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
    details = cache(lambda op, target: _details(matrix, matrix.operators[op], target))

    def known(op: str) -> str:
        try:
            return validator.operator(op).name
        except ConfigError as error:
            raise HTTPException(404, str(error)) from None

    @router.get("/v1/targets", **documented("List the targets", schemas.json(Targets)))
    async def list_targets() -> Response:
        def covered(target: str) -> list[str]:
            return [name for name, operator in matrix.operators.items() if target in operator.rows]

        return json_answer(
            Targets([TargetSummary(t.name, t.summary, covered(t.name)) for t in matrix.targets.values()])
        )

    @router.get("/v1/operators", **documented("List the operators", schemas.json(Operators)))
    async def list_operators(target: Annotated[str, Query(description="Only those it has data on.")] = "") -> Response:
        chosen = [each for each in matrix.operators.values() if not target or validator.target(target) in each.rows]
        return json_answer(Operators([OperatorSummary(*_summary(each)) for each in chosen]))

    @router.get("/v1/operators/{op}", **documented("Describe an operator", schemas.json(OperatorDetails)))
    async def describe_operator(op: str = op_parameter, target: TargetQuery = "") -> Response:
        return json_answer(details(known(op), validator.target(target or None)))

    @router.get("/v1/operators/{op}/supported", **documented("Give a verdict on types alone", schemas.json(Verdict)))
    async def check_types(
        request: Request,
        op: str = op_parameter,
        target: TargetQuery = "",
        capabilities: Annotated[str | None, Query(description="The device's, with commas; all if left out.")] = None,
    ) -> Response:
        """Name each tensor's type, as in `?src0=F16&src1=F16`. A tensor that is left out may have any."""
        for name, count in Counter(name for name, _ in set(request.query_params.multi_items())).items():
            if count > 1:
                raise ConfigError(name, "is given twice, with different values")
        types = {name: value for name, value in request.query_params.items() if name not in ("target", "capabilities")}
        stated = {name: value for name, value in types.items() if value}
        having = None if capabilities is None else capabilities.split(",")
        return json_answer(validator.check_types(known(op), target or None, stated, having))

    return router


def _summary(operator: Operator) -> tuple[str, str, list[str], str]:
    return operator.name, operator.summary, list(operator.rows), f"/operators/{operator.name}"


def _details(matrix: Matrix, operator: Operator, target: str) -> OperatorDetails:
    rows = operator.rows.get(target, ())
    lines = type_lines(matrix, operator.columns, [row.types for row in rows])
    operands = [
        Operand(each.name, isinstance(each, InputOperand) and each.optional, each.variadic, lines[each.name])
        for each in operator.operands
    ]
    type_rows = [TypeRow(dict(zip(operator.columns, row.types, strict=True)), row.requires) for row in rows]
    return OperatorDetails(
        *_summary(operator),
        target=target,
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
    targets = validator.matrix.targets
    if not name:
        raise ConfigError(parameter, f"missing; expected one of the targets {', '.join(targets)}")
    if name not in targets:
        raise ConfigError(parameter, unknown("target", name, targets))
    return name


def diff_router(validator: Validator) -> APIRouter:
    router, matrix = APIRouter(), validator.matrix
    names = list(matrix.targets)

    @lru_cache(maxsize=64)
    def written(before: str, after: str, format_: str) -> bytes:
        diff = diff_targets(matrix, before, after)
        if format_ == "json":
            return msgspec.json.encode(diff)
        return (as_text if format_ == "text" else as_markdown)(diff, matrix, matrix).encode()

    @router.get(
        "/v1/diff",
        summary="List the rows and rules gained and lost between two targets",
        tags=["Matrix"],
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
