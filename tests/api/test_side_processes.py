import asyncio
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from opmatrix.api.errors import QueueFullError, WorkerLostError
from opmatrix.api.side_processes import SideProcesses
from opmatrix.api.worker.lanes import Lane
from opmatrix.cli.main import main
from tests.api.samples import addition, client_for, output, problem, tensor, wait_until


@pytest.fixture(scope="module")
def side():
    yield (processes := SideProcesses(max_waiting=1_500_000))
    processes.close()


def test_large_work_leaves_the_process_and_only_so_much_may_wait(side):
    async def scenario():
        large = asyncio.create_task(side.call_if_large(1_000_000, os.getpid))
        await asyncio.sleep(0)
        assert await side.call_if_large(100, os.getpid) == os.getpid()
        with pytest.raises(QueueFullError):
            await side.call(1_000_000, int, "2")
        assert await large != os.getpid()
        assert await side.call(1_000_000, int, "3") == 3

    asyncio.run(scenario())


def test_shared_bytes_are_read_where_they_lie(side):
    lane = Lane()
    lane.allocate(1000)
    (array := lane.allocate(300_000)[1])[:] = 2
    assert asyncio.run(side.call(1, np.dot, array, np.ones(array.size), shared=lane.shared(array))) == 600_000
    # A copy could be written to.
    with pytest.raises(ValueError, match="read-only"):
        asyncio.run(side.call(1, np.copyto, array, 3, shared=lane.shared(array)))
    lane.close()


def test_an_error_or_a_lost_process_costs_its_own_call_alone(side):
    with pytest.raises(ValueError, match="invalid literal"):
        asyncio.run(side.call(1, int, "x"))
    with pytest.raises(WorkerLostError):
        asyncio.run(side.call(1, os._exit, 1))
    (idle := psutil.Process(asyncio.run(side.call(1, os.getpid)))).kill()
    wait_until(lambda: idle.status() == psutil.STATUS_ZOMBIE and idle.num_threads() == 1)
    assert asyncio.run(side.call(1, int, "3")) == 3


def test_health_is_answered_while_a_json_body_of_32_mib_is_decoded(server, client):
    rows = 1 << 23
    config = {
        "op": "reduce",
        "inputs": {"src": tensor("DATA", "F32", [rows, 1])},
        "attrs": {"kind": "sum", "axis": 0},
    }
    body = json.dumps(config).replace('"DATA"', f"[{'[1],' * (rows - 1)}[1]]")
    process = psutil.Process(server.process.pid)

    def decoding():
        sides = (each for each in process.children() if "opmatrix.api.side_processes" in each.cmdline())
        return [each for each in sides if each.memory_info().rss > 300 << 20]

    with ThreadPoolExecutor() as threads:
        answer = threads.submit(client.post, "/v1/run", content=body)
        wait_until(lambda: decoding() or answer.done())
        (stopped,) = decoding()
        stopped.send_signal(signal.SIGSTOP)
        try:
            assert client.get("/healthz").is_success and output(client.post("/v1/run", json=addition())) == [4, 6]
        finally:
            stopped.resume()
        assert output(answer.result()) == [rows]
    wait_until(lambda: not decoding())


def test_a_large_body_is_judged_by_the_matrix_that_the_server_started_with(tmp_path):
    path = tmp_path / "matrix.yaml"
    assert main(["init", str(path)]) == 0
    client = client_for(matrix=path)
    path.unlink()
    small, large = (client.post("/v1/validate", content='{"op": "nope"}'.ljust(size)) for size in (0, 1 << 20))
    assert problem(large) == problem(small)
