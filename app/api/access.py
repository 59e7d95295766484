"""Who may ask: the Host and Origin rule, and the API key."""

import hmac
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.types import Scope

from opmatrix.api.settings import Settings

# Everything that uses the device or takes a model.
GUARDED_PATHS = ("/v1/run", "/v1/models", "/v1/device", "/v2/models", "/v2/repository")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


class Access:
    """On loopback, a page on another site could reach the server through a browser; Host and Origin give it away."""

    def __init__(self, settings: Settings) -> None:
        self._key = settings.api_key.get_secret_value().encode() if settings.api_key else b""
        self._allowed = {_host_name(each.encode()) for each in settings.allowed_host}
        self._checks_names = "*" not in self._allowed and (is_loopback(settings.host) or bool(self._allowed))
        self._is_known = lru_cache(maxsize=256)(self._know)

    def check(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        if self._checks_names:
            for header in (b"host", b"origin"):
                if (value := headers.get(header)) and not self._is_known(value) and not _names_server(value, scope):
                    seen = f"the {header.decode().title()} {value[:80].decode('latin-1')!r}"
                    raise HTTPException(403, f"{seen} is foreign to this server; if it is yours, use --allowed-host")
        if self._key and path.startswith(GUARDED_PATHS):
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            offered = (token.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b""))
            if not any(hmac.compare_digest(each, self._key) for each in offered):
                problem = "the API key is wrong" if any(offered) else "this route needs the server's API key"
                advice = "send `Authorization: Bearer KEY` or `X-API-Key: KEY`"
                raise HTTPException(401, f"{problem}; {advice}", {"www-authenticate": "Bearer"})

    def _know(self, value: bytes) -> bool:
        name = _host_name(value)
        return bool(name) and (name in self._allowed or is_loopback(name))


def _names_server(value: bytes, scope: Scope) -> bool:
    """The address that the request arrived at: a health probe's, or the made-up one of an in-process client."""
    return (server := scope.get("server")) is not None and _host_name(value) == server[0]


def _host_name(value: bytes) -> str:
    text = value.decode("latin-1")
    try:
        return urlsplit(text if "://" in text else f"//{text}").hostname or ""
    except ValueError:
        return ""
