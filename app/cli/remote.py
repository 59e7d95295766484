"""Lets a command ask a server instead of doing the work itself."""

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from opmatrix.cli.common import UsageError

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS = 10.0
_ANSWER_SECONDS = 600.0


def add_remote_options(parser: ArgumentParser) -> None:
    parser.add_argument("--url", help="ask this server, such as http://127.0.0.1:8000")
    parser.add_argument("--api-key", metavar="KEY", help="the server's key (default: $OPMATRIX_API_KEY)")


def post(
    arguments: Namespace, path: str, content: bytes, params: Any = None, content_type: str = "application/octet-stream"
) -> "httpx.Response":
    """A success, or a 422 that holds a verdict or a model's report. Anything else raises UsageError."""
    import httpx  # Only with --url: it would double the time that `validate` takes.

    if getattr(arguments, "matrix", None) or getattr(arguments, "device", None):
        raise UsageError("with --url, the server chooses the matrix and the device")
    url = arguments.url.rstrip("/") if "://" in arguments.url else f"http://{arguments.url.rstrip('/')}"
    headers = {b"content-type": content_type.encode()}
    if key := (arguments.api_key or os.environ.get("OPMATRIX_API_KEY", "")).strip():
        headers[b"authorization"] = f"Bearer {key}".encode()
    timeout = httpx.Timeout(_ANSWER_SECONDS, connect=_CONNECT_SECONDS)
    try:
        response = httpx.post(url + path, content=content, params=params, headers=headers, timeout=timeout)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UsageError(f"no answer from {url}: {error}") from None
    media_type = response.headers.get("content-type", "")
    if media_type.startswith("application/problem+json"):
        raise UsageError(f"{url} answered {response.status_code}: {response.json().get('detail')}")
    ours = media_type.startswith(("application/json", "application/x-safetensors"))
    if not ours or not (response.is_success or response.status_code == httpx.codes.UNPROCESSABLE_ENTITY):
        raise UsageError(f"{url + path} answered {response.status_code} {media_type}; is it an opmatrix server?")
    return response
