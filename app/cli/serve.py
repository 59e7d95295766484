"""opmatrix serve"""

import gc
import multiprocessing
import os
import pickle
import resource
import signal
import socket
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_origin

import uvicorn
from fastapi import FastAPI
from pydantic import ValidationError

from opmatrix.api.access import is_loopback
from opmatrix.api.app import app_for, create_service
from opmatrix.api.logs import log_as_json
from opmatrix.api.protocol import SinkingProtocol
from opmatrix.api.settings import Settings, flag
from opmatrix.cli.common import Status, UsageError
from opmatrix.cli.ray_environment import ray_environment
from opmatrix.matrix.loader import load_matrix
from opmatrix.runtime.worker.folder import WorkerFolder
from opmatrix.runtime.worker.supervisor import Supervisor
from opmatrix.verify.report import read_report

_FOLDER_VARIABLE = "_OPMATRIX_WORKER_FOLDER"
_SETTINGS_FILE = "settings"
# Longer than the 60 s for which common proxies keep an idle connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 75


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
    if settings.ray_replicas:
        _serve_on_ray(settings, settings.ray_replicas)
        return Status.YES
    _check_address(settings)
    log_as_json()
    _allow_many_files()
    # uvicorn drains on SIGTERM and then raises it again; as an exception, it lets the clean-up below happen.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Status.YES))
    with TemporaryDirectory(prefix="opmatrix-", ignore_cleanup_errors=True) as folder:
        supervisor = Supervisor(WorkerFolder(Path(folder)), settings.worker_options())
        supervisor.start()
        try:
            _serve(settings, Path(folder))
        finally:
            supervisor.stop()
    return Status.YES


def http_process_app() -> FastAPI:
    """uvicorn calls this in each HTTP process."""
    folder = Path(os.environ[_FOLDER_VARIABLE])
    log_as_json()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    app = app_for(create_service(pickle.loads((folder / _SETTINGS_FILE).read_bytes()), folder))
    # Requests make many short-lived containers and few cycles; by default, collection takes a third of a batch's time.
    gc.freeze()
    gc.set_threshold(50_000)
    return app


def _settings(arguments: Namespace) -> Settings:
    try:
        return Settings(**{name: value for name, value in vars(arguments).items() if name in Settings.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise UsageError(f"{flag(name)} (or OPMATRIX_{name.upper()}): {first['msg']}") from None


def _check_address(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise UsageError(f"cannot listen there; choose another --host or --port: {error.strerror}") from None


def _serve(settings: Settings, folder: Path) -> None:
    (folder / _SETTINGS_FILE).write_bytes(pickle.dumps(settings))
    os.environ[_FOLDER_VARIABLE] = str(folder)
    if settings.workers > 1:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    uvicorn.run(
        f"{__name__}:{http_process_app.__name__}",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        root_path=settings.root_path.rstrip("/"),
        lifespan="on",
        http=SinkingProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=round(settings.deadline_seconds + settings.upload_stall_seconds) + 1,
    )


def _serve_on_ray(settings: Settings, replicas: int) -> None:
    if not find_spec("ray"):
        raise UsageError("--ray-replicas needs the `ray` extra: install opmatrix[ray]")
    with ray_environment():
        from opmatrix.api.cluster import serve_on_ray

        serve_on_ray(settings, replicas)


def _allow_many_files() -> None:
    """A waiting request holds four descriptors, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10240 if hard == resource.RLIM_INFINITY else hard), hard))


def _end_with(parent: multiprocessing.process.BaseProcess) -> None:
    """After SIGKILL, the parent cannot tell its HTTP processes to stop."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
