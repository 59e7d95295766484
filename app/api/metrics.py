"""Prometheus metrics."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from opmatrix.runtime.worker.client import WorkerClient

_BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0)


class _WorkerCollector(Collector):
    """Asks the worker nothing, so it answers while the device is busy."""

    def __init__(self, worker: WorkerClient) -> None:
        self._worker = worker

    def collect(self) -> Iterator[Metric]:
        status, models = self._worker.status, self._worker.models.least_recent_first()
        yield CounterMetricFamily("opmatrix_worker_restarts", "Restarts of the device worker.", status.restarts)
        yield CounterMetricFamily("opmatrix_programs_built", "Programs that this worker built.", status.programs_built)
        for name, summary, value in (
            ("programs_cached", "Built programs in memory.", status.programs_cached),
            ("plans_cached", "Launch plans in memory.", status.plans_cached),
            ("device_bytes", "Device memory allocated, idle buffers included.", status.device_bytes),
            ("models_loaded", "Models loaded.", len(models)),
            ("model_bytes", "Device memory that loaded models need.", sum(each.device_bytes for each in models)),
            ("queue_length", "Requests waiting for the device in this HTTP process.", self._worker.lanes.waiting),
        ):
            yield GaugeMetricFamily(f"opmatrix_{name}", summary, value)


class Metrics:
    def __init__(self, worker: WorkerClient) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(_WorkerCollector(worker))
        # With several HTTP processes, the library keeps counts in files, and any process adds them up.
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        if shared:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        own = None if shared else self._registry
        requests = Counter("opmatrix_requests", "Requests answered.", ["route", "status"], registry=own)
        seconds = Histogram("opmatrix_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_BUCKETS)
        self._series = cache(lambda route, status: (requests.labels(route, status).inc, seconds.labels(route).observe))

    def record(self, route: str, status: int, seconds: float) -> None:
        count, observe = self._series(route, status)
        count()
        observe(seconds)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
