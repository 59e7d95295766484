import pytest

from benchmarks.serving.servers import opmatrix_server


@pytest.fixture(scope="session")
def server():
    with opmatrix_server() as started:
        yield started


@pytest.fixture(scope="session")
def client(server):
    with server.client() as connected:
        yield connected
