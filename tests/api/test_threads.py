import asyncio
import threading

import pytest

from opmatrix.api.threads import CodecThreads
from opmatrix.runtime.worker.errors import QueueFullError


def test_large_work_leaves_the_loop_free_and_only_so_much_may_wait():
    async def scenario():
        codecs, release = CodecThreads(max_waiting=1_500_000), threading.Event()
        blocked = asyncio.create_task(codecs.call(1_000_000, release.wait, 30))
        await asyncio.sleep(0)
        assert await codecs.call(400_000, int, "1") == 1
        with pytest.raises(QueueFullError):
            await codecs.call(1_000_000, int, "2")
        release.set()
        assert await blocked
        assert await codecs.call(1_000_000, int, "3") == 3

    asyncio.run(scenario())
