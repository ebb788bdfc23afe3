"""Real servers on loopback: in this process around a loaded system, or as the command."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from prometheus_client.parser import text_string_to_metric_families

from hybrid.api.limits import Limits
from hybrid.api.server import answering, listen, url_of
from hybrid.api.service import Service
from tests.serving.support import eventually

KNOWN = "The gnocchi were really tasty, but the waiter was impatient."  # `reader_system` learns it by heart


@dataclass
class Client:
    http: httpx.Client

    def post(self, texts, **fields):
        return self.http.post("/v1/predict", json={"texts": texts} | fields)

    def records(self, texts, **fields):
        return self.post(texts, **fields).raise_for_status().json()["results"]

    def ready(self):
        return self.http.get("/readyz").status_code == 200

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    def holds(self, requests):
        return eventually(lambda: self.metric("hybrid_queue_requests") == requests)


@contextmanager
def connected(url):
    with httpx.Client(base_url=url, timeout=300, trust_env=False) as http:
        yield Client(http)


@contextmanager
def served(system, key=None, wait=True, **limits):
    service = Service(system, Limits(**limits))
    worker = threading.Thread(target=lambda: (service.worker.start(), service.worker.run()), daemon=True)
    with (
        listen("127.0.0.1", 0, key) as listener,
        connected(url_of(listener)) as client,
        answering(service, listener, key),
    ):
        worker.start()
        assert not wait or eventually(client.ready)
        yield client
    worker.join(60)


@contextmanager
def command(log, *arguments, before=""):
    """`hybrid serve` in a process of its own, which runs `before` first. Gives it once it listens."""
    code = f"{before}\nfrom hybrid.cli.main import main\nmain()"
    words = [sys.executable, "-c", code, "serve", "--port", "0", *map(str, arguments)]
    with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output) as process:
        try:
            assert eventually(lambda: "Listening" in log.read_text() or process.poll() is not None)
            address = re.search(r"Listening on (\S+)\.", log.read_text())
            assert address, log.read_text()
            with connected(address[1]) as client:
                yield process, client
        finally:
            process.kill()


class Tap:
    """Notes what a real voter is asked, holds it while `open` is clear, and breaks it on demand."""

    def __init__(self, voter):
        self._vote, self.batches, self.breaks_on = voter.vote, [], None
        self.open = threading.Event()
        self.open.set()

    def __call__(self, sentences):
        self.batches.append([sentence.text for sentence in sentences])
        self.open.wait(60)
        for sentence in sentences:
            if self.breaks_on and self.breaks_on in sentence.text:
                raise RuntimeError(f"cannot read {sentence.text}")
        return self._vote(sentences)

    def hold(self):
        self.batches.clear()
        self.open.clear()
