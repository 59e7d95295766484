"""The environment in which `serve` starts Ray. Ray reads some of it on import."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opmatrix.environment import environment

_CLUSTER_FILE = "ray_bootstrap_config.yaml"
_DEFAULTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working folder and build each process an environment without the extra.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}


@contextmanager
def ray_environment() -> Iterator[None]:
    """A Ray that starts with no cluster file in its home asks the clouds' metadata addresses where it runs, even with
    usage statistics off. So it gets a home that links to all of the real one, and has that file."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    with tempfile.TemporaryDirectory(prefix="opmatrix-ray-") as home:
        for entry in Path.home().glob("*"):
            Path(home, entry.name).symlink_to(entry)
        if not os.path.lexists(cluster_file := Path(home, _CLUSTER_FILE)):
            cluster_file.write_text("provider: {type: local}\n")
        with environment({"HOME": home}):
            yield
