import asyncio
import itertools
from types import SimpleNamespace

import pytest

from opmatrix.runtime.worker.polling import Vigil, default_poll_microseconds, polls


@pytest.fixture
def yielded(monkeypatch):
    """The clock moves a second each time that the core is offered to others."""
    calls = []
    monkeypatch.setattr("opmatrix.runtime.worker.polling.time", SimpleNamespace(monotonic=lambda: len(calls)))
    monkeypatch.setattr("opmatrix.runtime.worker.polling.os", SimpleNamespace(sched_yield=lambda: calls.append(None)))
    return calls


@pytest.mark.parametrize("seconds", [0, 3])
def test_polling_ends_on_time(yielded, seconds):
    assert len(list(itertools.islice(polls(seconds), 100))) == seconds


def test_a_vigil_lets_other_tasks_run_and_replaces_the_one_before(yielded):
    async def watch():
        vigil, seen = Vigil(), []
        vigil.keep(100)
        vigil.keep(3)
        for _ in range(5):
            await asyncio.sleep(0)
            seen.append(len(yielded))
        return seen

    assert asyncio.run(watch()) == [1, 2, 3, 3, 3]


@pytest.mark.parametrize(("cores", "polling"), [(None, False), (2, False), (16, True)])
def test_polling_is_the_default_only_with_cores_to_spare(monkeypatch, cores, polling):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    assert bool(default_poll_microseconds()) == polling
