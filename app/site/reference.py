"""The API page's view of an OpenAPI document."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from opmatrix.site.snippets import Server, curl, json_text

Json = Mapping[str, Any]
_METHODS = ("get", "post", "put", "patch", "delete")


@dataclass(frozen=True, slots=True)
class ExampleRequest:
    """One example of an operation. `path` has no leading slash; `can_send` is false if it needs a file or an id."""

    title: str
    path: str
    body: str | None
    command: str
    can_send: bool


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    described: Json
    calls: list[ExampleRequest]


def operations_by_tag(document: Json, server: Server) -> dict[str, list[Operation]]:
    groups: dict[str, list[Operation]] = {tag["name"]: [] for tag in document.get("tags", ())}
    for path, item in document.get("paths", {}).items():
        for method in (each for each in _METHODS if each in item):
            calls = list(_calls(method.upper(), path, item[method], server))
            tag = next(iter(item[method].get("tags", ())), "Other")
            groups.setdefault(tag, []).append(Operation(method.upper(), path, item[method], calls))
    return {tag: operations for tag, operations in groups.items() if operations}


def examples(described: Json) -> dict[str, Any]:
    """The examples of a parameter or a media type by title, from any of the places where OpenAPI allows them."""
    if named := described.get("examples"):
        return {each.get("summary", name): each["value"] for name, each in named.items() if "value" in each}
    unnamed = [described["example"]] if "example" in described else described.get("schema", {}).get("examples", [])
    return {"Example": unnamed[0]} if unnamed else {}


def _calls(method: str, path: str, operation: Json, server: Server) -> Iterator[ExampleRequest]:
    query: dict[str, Any] = {}
    for parameter in operation.get("parameters", ()):
        for value in list(examples(parameter).values())[:1]:
            if parameter["in"] == "path":
                path = path.replace(f"{{{parameter['name']}}}", quote(str(value), safe=""))
            elif parameter["in"] == "query":
                query |= value if isinstance(value, dict) else {parameter["name"]: value}
    path = path.lstrip("/") + (f"?{urlencode(query, doseq=True)}" if query else "")
    complete, content = "{" not in path, operation.get("requestBody", {}).get("content", {})
    if not content:
        yield ExampleRequest(
            "Request", path, None, curl(server, path, method="" if method == "GET" else method), complete
        )
    for media_type, described in content.items():
        if media_type == "application/json":
            for title, body in examples(described).items():
                yield ExampleRequest(title, path, json_text(body), curl(server, path, body), complete)
        else:
            header = shlex.quote(f"Content-Type: {media_type}")
            command = f"{curl(server, path)} \\\n  -H {header} \\\n  --data-binary @FILE"
            yield ExampleRequest(f"A file, as {media_type}", path, None, command, False)
