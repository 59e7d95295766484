"""opmatrix serve"""

import socket
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, get_origin

from pydantic import ValidationError

from opmatrix.api.limits import flag
from opmatrix.api.settings import Settings, is_loopback
from opmatrix.cli.common import Status, UsageError
from opmatrix.cli.ray_environment import ray_environment
from opmatrix.matrix.loader import load_matrix
from opmatrix.site.report import read_report


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Each option is also a variable: --max-queue is OPMATRIX_MAX_QUEUE."
    for name, setting in Settings.model_fields.items():
        options: dict[str, Any] = {"help": setting.description, "default": SUPPRESS}
        if setting.annotation is bool:
            options["action"] = BooleanOptionalAction if setting.default else "store_true"
        else:
            options["metavar"] = name.rpartition("_")[2].upper()
            options["action"] = "append" if get_origin(setting.annotation) is list else "store"
            options["help"] += f" (default: {setting.default})" if setting.default else ""
        parser.add_argument(flag(name), **options)


def run(arguments: Namespace) -> Status:
    try:
        import_module("resource")  # Python has it on every Unix, and nowhere else.
    except ImportError:
        raise UsageError("the server does not run on Windows; use WSL 2 or the Docker image") from None
    settings = _settings(arguments)
    if not (is_loopback(settings.host) or settings.api_key or settings.no_auth):
        raise UsageError(
            f"{settings.host} is not loopback, so others could use the device: set an API key with OPMATRIX_API_KEY "
            "or --api-key, or pass --no-auth"
        )
    # Mistakes show here, as one line, and not in each HTTP process.
    load_matrix(settings.matrix)
    for report in settings.report:
        read_report(report)
    if not settings.ray_replicas:
        from opmatrix.api.server import serve

        serve(settings, _listener(settings))
    elif not find_spec("ray"):
        raise UsageError("--ray-replicas needs the `ray` extra: install opmatrix[ray]")
    else:
        with ray_environment():
            from opmatrix.api.cluster import serve_on_ray

            serve_on_ray(settings, settings.ray_replicas)
    return Status.YES


def _settings(arguments: Namespace) -> Settings:
    try:
        return Settings(**{name: value for name, value in vars(arguments).items() if name in Settings.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise UsageError(f"{flag(name)} (or OPMATRIX_{name.upper()}): {first['msg']}") from None


def _listener(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        raise UsageError(f"cannot listen there; choose another --host or --port: {error.strerror}") from None
