"""A system with its queue, its worker and its metrics: the server, less HTTP."""

from hybrid.api.backlog import Backlog
from hybrid.api.limits import Limits
from hybrid.api.metrics import Metrics
from hybrid.api.worker import Worker
from hybrid.system import System


class Service:
    def __init__(self, system: System, limits: Limits) -> None:
        self.system, self.limits = system, limits
        self.backlog = Backlog(limits)
        self.metrics = Metrics(system, self.backlog, lambda: self.why_not_ready() is None)
        self.worker = Worker(system, self.backlog, self.metrics)

    def why_not_ready(self) -> str | None:
        """May wait for the language model's server, so it is not to be called on the event loop."""
        if not self.worker.started:
            return "The models are loading."
        return None if self.system.healthy() else "The language model is down."
