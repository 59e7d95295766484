import pytest

import opmatrix
from benchmarks.serving.servers import opmatrix_server

KEY = "secret"


@pytest.fixture(scope="session")
def keyed_server():
    with opmatrix_server(env={"OPMATRIX_API_KEY": KEY}) as started:
        yield started


@pytest.fixture(scope="session")
def remote(keyed_server):
    with opmatrix.Client(keyed_server.url, api_key=KEY) as client:
        yield client


@pytest.fixture(params=["local", "remote"])
def calls(request):
    return opmatrix if request.param == "local" else request.getfixturevalue("remote")
