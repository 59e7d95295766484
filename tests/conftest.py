import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Or each test process's BLAS starts a thread for each core, and they spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Where Python may write no bytecode beside its sources, as in many containers, each of the processes that the tests
# start would compile NumPy, FastAPI and opmatrix again. They keep it in pytest's cache instead.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(Path(__file__).parents[1] / ".pytest_cache/bytecode")
    sys.dont_write_bytecode = False
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def matrix():
    from opmatrix.matrix.loader import builtin_matrix

    return builtin_matrix()


@pytest.fixture(scope="session")
def validator():
    from opmatrix.validation.validator import builtin_validator

    return builtin_validator()


@pytest.fixture(scope="session")
def engine():
    from opmatrix.runtime.engine import Engine

    return Engine()
