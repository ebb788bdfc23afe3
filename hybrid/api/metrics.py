"""What /metrics reports. No label holds anything that a client wrote."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from hybrid.api.backlog import Backlog
from hybrid.records import Status
from hybrid.system import System

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics(Collector):
    def __init__(self, system: System, backlog: Backlog, ready: Callable[[], bool]) -> None:
        self._system = system
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("hybrid_requests", "Predict requests", ["code"], registry=registry)
        self.seconds = Histogram(
            "hybrid_request_seconds", "Latency of answered requests", buckets=_SECONDS, registry=registry
        )
        self.rows = Counter("hybrid_rows", "Records, by Status", ["status"], registry=registry)
        self.batch_rows = Histogram(
            "hybrid_batch_rows", "Rows read together", buckets=[2**n for n in range(10)], registry=registry
        )
        for status in get_args(Status):
            self.rows.labels(status)  # an alert on failures needs the series before the first one
        gauges: dict[tuple[str, str], Callable[[], float]] = {
            ("hybrid_queue_requests", "Requests waiting or being read"): lambda: len(backlog),
            ("hybrid_queue_characters", "Their size"): lambda: backlog.characters,
            ("hybrid_ready", "1 while /readyz answers 200"): ready,
        }
        for (name, meaning), value in gauges.items():
            Gauge(name, meaning, registry=registry).set_function(value)
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> Iterator[CounterMetricFamily]:
        tokens = CounterMetricFamily("hybrid_llm_tokens", "The language model's tokens", labels=["kind"])
        for kind in ("prompt", "cached", "generated"):
            tokens.add_metric([kind], self._system.usage[kind])
        yield tokens
