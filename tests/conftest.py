import os

import pytest
from hypothesis import HealthCheck, settings

from opmatrix.matrix.loader import builtin_matrix
from opmatrix.validation.validator import builtin_validator

# Or each test process's BLAS starts a thread for each core, and they spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def matrix():
    return builtin_matrix()


@pytest.fixture(scope="session")
def validator():
    return builtin_validator()


@pytest.fixture(scope="session")
def engine():
    from opmatrix.runtime.engine import Engine

    return Engine()
