"""Every setting of the server.

`max_queue` is the flag --max-queue and the variable OPMATRIX_MAX_QUEUE.
"""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, DirectoryPath, Field, NonNegativeInt, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from opmatrix.api.worker.wire import WorkerOptions
from opmatrix.formats.json_text import MAX_DEPTH

_MIB, _GIB = 1 << 20, 1 << 30


def _split(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _trimmed(value: Any) -> Any:
    """A key read from a file ends in a newline, and a blank one is no key."""
    return (value.strip() or None) if isinstance(value, str) else value


_CommaSeparated = BeforeValidator(_split)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OPMATRIX_", env_ignore_empty=True, frozen=True)

    host: str = Field(default="127.0.0.1", min_length=1, description="the address to listen on")
    port: int = Field(default=8000, ge=0, le=65535, description="the port to listen on")
    workers: PositiveInt = Field(default=1, description="HTTP processes; they share one device worker and its models")
    ray_replicas: PositiveInt | None = Field(
        default=None, description="serve on Ray, with a replica for each of so many devices"
    )
    root_path: str = Field(default="", description="the prefix that a proxy in front strips from each path")
    matrix: Path | None = Field(default=None, description="a matrix of your own, instead of the shipped one")
    report: Annotated[list[Path], NoDecode, _CommaSeparated] = Field(
        default=[], description="a report of `opmatrix verify`, which the pages show as proof"
    )
    device: str | None = Field(
        default=None, description="an id from `opmatrix devices`, gpu, cpu, or part of a device's name"
    )
    models: DirectoryPath | None = Field(default=None, description="a folder of models, served by their files' names")
    cache_dir: Path | None = Field(default=None, description="where built programs are kept")
    warm: bool = Field(default=False, description="build the common programs at start; /readyz waits for it")
    access_log: bool = Field(default=True, description="write a line of JSON for each request")

    api_key: Annotated[SecretStr | None, BeforeValidator(_trimmed)] = Field(
        default=None, description="guards the device and models; prefer OPMATRIX_API_KEY"
    )
    no_auth: bool = Field(default=False, description="serve without a key on an address that is not loopback")
    allowed_host: Annotated[list[str], NoDecode, _CommaSeparated] = Field(
        default=[], description="a name that Host and Origin may hold besides loopback's, such as a proxy's"
    )

    max_body_bytes: PositiveInt = Field(default=_GIB, description="the size of any request's body")
    max_json_bytes: PositiveInt = Field(default=64 * _MIB, description="the size of a request's JSON")
    max_json_depth: int = Field(default=MAX_DEPTH, ge=1, le=256, description="how deep JSON may nest")
    max_json_elements: PositiveInt = Field(default=1 << 24, description="elements in an answer that is JSON")
    max_batch: PositiveInt = Field(default=1 << 16, description="configs in a batch")
    max_elements: PositiveInt = Field(default=1 << 30, description="elements in a run's inputs and outputs together")
    max_work: PositiveInt = Field(default=10**12, description="estimated multiply-adds, or elements touched, in a run")
    max_queue: PositiveInt = Field(default=256, description="requests waiting for the device, in each HTTP process")
    max_queue_bytes: PositiveInt = Field(default=4 * _GIB, description="the bytes that those requests hold together")
    build_processes: NonNegativeInt = Field(default=4, description="processes kept ready to build programs, on NVIDIA")
    max_plans: PositiveInt = Field(default=4096, description="launch plans kept")
    max_programs: PositiveInt = Field(default=1024, description="built programs kept in memory")
    max_models: PositiveInt = Field(default=256, description="models kept loaded")
    model_memory_bytes: PositiveInt | None = Field(default=None, description="device memory for models (default: half)")
    deadline_seconds: float = Field(default=60.0, gt=0, le=86400, description="how long one run may hold the device")
    upload_stall_seconds: float = Field(
        default=30.0, gt=0, le=86400, description="how long a body may pause on its way in"
    )

    def worker_options(self) -> WorkerOptions:
        return WorkerOptions(*(getattr(self, name) for name in WorkerOptions._fields))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"
