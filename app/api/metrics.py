"""Prometheus metrics."""

import mmap
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from opmatrix.api.worker.client import WorkerClient

_BOUNDS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0)
# A route's row has a count for each status, then one for each bucket, and last the sum of seconds.
_STATUSES = 600
_ROW = _STATUSES + len(_BOUNDS) + 2
_MOST_ROUTES = 128
TABLE_BYTES = _MOST_ROUTES * _ROW * 8
_OTHER_ROUTE = "other"


class Metrics(Collector):
    """Each HTTP process counts in a table of its own, and any adds them up. The library would do that in a folder.

    `tables` are the descriptors of all the tables, this process's first. With none, it is the only process.
    """

    def __init__(self, worker: WorkerClient, routes: Iterable[str], tables: Sequence[int] = ()) -> None:
        self._worker = worker
        self._rows = {route: row for row, route in enumerate(sorted({_OTHER_ROUTE, *routes}))}
        assert len(self._rows) <= _MOST_ROUTES
        self._tables = [mmap.mmap(descriptor, TABLE_BYTES) for descriptor in tables or [-1]]
        self._own = memoryview(self._tables[0]).cast("d")

    def record(self, route: str, status: int, seconds: float) -> None:
        own, start = self._own, self._rows.get(route, self._rows[_OTHER_ROUTE]) * _ROW
        own[start + status] += 1
        own[start + _STATUSES + bisect_left(_BOUNDS, seconds)] += 1
        own[start + _ROW - 1] += seconds

    def collect(self) -> Iterator[Metric]:
        """Asks the worker nothing, so it answers while that is stuck."""
        yield from self._requests()
        status = self._worker.status
        yield CounterMetricFamily("opmatrix_worker_restarts", "Restarts of the device worker.", status.restarts)
        yield CounterMetricFamily("opmatrix_programs_built", "Programs that this worker built.", status.programs_built)
        for name, summary, value in (
            ("programs_cached", "Built programs in memory.", status.programs_cached),
            ("plans_cached", "Launch plans in memory.", status.plans_cached),
            ("device_bytes", "Device memory allocated, idle buffers included.", status.device_bytes),
            ("models_loaded", "Models loaded.", status.models_loaded),
            ("model_bytes", "Device memory that loaded models need.", status.model_bytes),
            ("queue_length", "Requests waiting for the device in this HTTP process.", self._worker.lanes.waiting),
        ):
            yield GaugeMetricFamily(f"opmatrix_{name}", summary, value)

    def _requests(self) -> tuple[Metric, Metric]:
        counts = CounterMetricFamily("opmatrix_requests", "Requests answered.", labels=["route", "status"])
        times = HistogramMetricFamily("opmatrix_request_seconds", "Time to answer.", labels=["route"])
        totals = np.sum([np.frombuffer(table, count=len(self._rows) * _ROW) for table in self._tables], axis=0)
        for route, row in zip(self._rows, totals.reshape(-1, _ROW), strict=True):
            for status in np.flatnonzero(row[:_STATUSES]):
                counts.add_metric([route, str(status)], row[status])
            if row.any():
                buckets = zip([*map(str, _BOUNDS), "+Inf"], row[_STATUSES:-1].cumsum(), strict=True)
                times.add_metric([route], list(buckets), row[-1])
        return counts, times
