"""The OpenAPI document. Routes read their own bodies, so their schemas come from the structs that msgspec checks."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
from fastapi import Response
from starlette.routing import Match, Route
from starlette.types import Scope

from opmatrix.api.answers import PROBLEM_TYPE, Problem
from opmatrix.api.decoding import CONFIG_SCHEMA
from opmatrix.api.gate import GUARDED_PATHS
from opmatrix.matrix.model import Matrix
from opmatrix.validation.config import config_type
from opmatrix.validation.examples import example_config
from opmatrix.validation.tensor import Output, Tensor

_REFERENCE = "#/components/schemas/{name}"
_EXAMPLE_OPERATORS = 6
BINARY: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}
_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


class NodeConfig(msgspec.Struct, kw_only=True):
    """For a target in a dialect, with the format's names. Without `opset`, the target's newest is taken."""

    op: str
    domain: str = ""
    opset: Annotated[int, msgspec.Meta(ge=1)]
    target: str
    inputs: dict[str, Tensor | list[Tensor]] = {}
    outputs: dict[str, Output | list[Output]] = {}
    attrs: dict[str, Any] = {}


class _PlainRoute(Route):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Names itself for the metrics, as FastAPI's routes do."""
        match, found = super().matches(scope)
        found["route"] = self
        return match, found


class Schemas:
    """Collects the structs that routes mention, and completes FastAPI's document with them."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._structs: dict[type, None] = {Problem: None, Tensor: None, Output: None}
        self._plain_paths: dict[str, Any] = {}

    def json(self, struct: type, **media_fields: Any) -> dict[str, Any]:
        """The content of a request or an answer."""
        return {"application/json": {"schema": self._reference(struct), **media_fields}}

    def config(self) -> dict[str, Any]:
        return {"application/json": {"schema": CONFIG_SCHEMA, "examples": self.config_examples()}}

    def config_examples(self) -> dict[str, Any]:
        matrix, operators = self._matrix, list(self._matrix.operators.values())[:_EXAMPLE_OPERATORS]
        configs = {each.name: example_config(matrix, each, matrix.default_target) for each in operators}
        return {name: {"summary": name, "value": config} for name, config in configs.items() if config}

    def plain_route(self, path: str, endpoint: Callable[..., Any], described: Mapping[str, Any], **more: Any) -> Route:
        """A POST route of Starlette's, where FastAPI's handling of parameters would take much of a request's time.

        `described` is from `documented`, and `more` are other fields of its OpenAPI operation.
        """
        responses = {str(status): each for status, each in described["responses"].items()}
        operation = {"summary": described["summary"], "responses": responses, **described["openapi_extra"], **more}
        self._plain_paths[path] = {"post": operation}
        return _PlainRoute(path, endpoint, methods=["POST"])

    def complete(self, document: dict[str, Any], needs_key: bool) -> dict[str, Any]:
        matrix = self._matrix
        configs = [] if matrix.dialect else [config_type(operator) for operator in matrix.operators.values()]
        configs += [NodeConfig] * bool(matrix.dialect or matrix.libraries)
        references, schemas = msgspec.json.schema_components([*configs, *self._structs], ref_template=_REFERENCE)
        schemas["Config"] = {
            "description": "One operator's tensors and attributes.",
            "oneOf": references[: len(configs)],
        }
        for tensor in ("Tensor", "Output"):
            schemas[tensor]["properties"]["dtype"]["examples"] = list(self._matrix.data_types)
        document["components"] = {"schemas": schemas, "securitySchemes": _KEY_SCHEMES}
        problem = {"description": "An error.", "content": {PROBLEM_TYPE: {"schema": self._reference(Problem)}}}
        document["paths"] = self._plain_paths | document["paths"]
        for path, operations in document["paths"].items():
            for operation in operations.values():
                responses = operation["responses"]
                if "HTTPValidationError" in str(responses.get("422")):  # FastAPI's own form, which is never sent.
                    del responses["422"]
                responses["default"] = problem
                if needs_key and path.startswith(GUARDED_PATHS):
                    operation["security"] = [{name: []} for name in _KEY_SCHEMES]
        return document

    def _reference(self, struct: type) -> dict[str, str]:
        self._structs[struct] = None
        return {"$ref": _REFERENCE.format(name=struct.__name__)}


def documented(
    summary: str,
    answer: Mapping[str, Any] | None = None,
    body: Mapping[str, Any] | None = None,
    unsupported: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The keyword arguments of a route's decorator. The others are contents, by media type."""
    responses: dict[int, Any] = {200: {"description": "The answer.", "content": answer}} if answer else {}
    if unsupported:
        responses[422] = {"description": "Not supported, and why.", "content": unsupported}
    extra = {"requestBody": {"required": True, "content": body}} if body else None
    return {"summary": summary, "response_class": Response, "responses": responses, "openapi_extra": extra}
