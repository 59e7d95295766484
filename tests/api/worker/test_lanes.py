import numpy as np
import pytest

from opmatrix.api.errors import QueueFullError
from opmatrix.api.worker.lanes import LanePool
from tests.api.samples import wait_until


@pytest.fixture
def pool():
    yield (pool := LanePool(max_lanes=4, max_bytes=1 << 24))
    pool.close()


def test_a_lane_is_not_reused_while_an_answer_still_views_it(pool):
    lane = pool.take(0)
    view = np.ndarray((2,), np.float32, lane.allocate(8)[1]).reshape(-1).view(np.uint8).data
    pool.give_back(lane)
    other = pool.take(0)
    assert other is not lane
    del view
    assert pool.take(0) is lane
    pool.give_back(lane), pool.give_back(other)


def test_tensors_keep_their_place_when_a_lane_grows(pool):
    lane = pool.take(0)
    start, early = lane.allocate(16)
    lane.allocate(1 << 22)
    assert lane.offset_of(early[8:].view(np.float32)) == start + 8
    assert lane.offset_of(np.ones(2)) is None
    pool.give_back(lane)


def test_waiting_requests_share_the_bytes(pool):
    first, second = pool.take(0), pool.take(0)
    first.allocate(3 << 22)
    with pytest.raises(QueueFullError):
        pool.admit(second, 2 << 22)
    pool.give_back(first)
    pool.admit(second, 2 << 22)
    pool.give_back(second)


def test_small_requests_do_not_keep_a_large_lane_open(pool, monkeypatch):
    monkeypatch.setattr("opmatrix.api.worker.lanes._IDLE_SECONDS", 0.2)

    def gets_a_large_lane(size):
        (lane := pool.take(size)).allocate(size)
        pool.give_back(lane)
        return lane.capacity > 1 << 22

    assert gets_a_large_lane(1 << 22) and gets_a_large_lane(8)
    wait_until(lambda: not gets_a_large_lane(8))
