"""The one thread that runs the models. Each batch is whatever arrived while the last one was being read."""

import logging
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

from hybrid.api.backlog import Backlog, Ticket
from hybrid.api.metrics import Metrics
from hybrid.ballots import Ballot
from hybrid.records import Row, Task
from hybrid.store import Asked, Cast
from hybrid.system import System
from hybrid_serving.engine import EngineError

log = logging.getLogger(__name__)

_PROBE = "The soup was too salty."


@dataclass(frozen=True)
class Sliced:
    """Stands where a BallotStore would: it keeps nothing, and calls `between` before each slice."""

    characters: int
    between: Callable[[], None]

    def vote(self, asked: Sequence[Asked], cast: Cast) -> list[Ballot]:
        slices: dict[int, list[Asked]] = defaultdict(list)
        offset = 0
        for name, sentence in asked:
            slices[offset // self.characters].append((name, sentence))
            offset += len(sentence.text)
        ballots = []
        for some in slices.values():
            self.between()
            ballots += cast(some)
        return ballots


class Worker:
    def __init__(self, system: System, backlog: Backlog, metrics: Metrics) -> None:
        self._system, self._backlog, self._metrics = system, backlog, metrics
        self.started = False

    def start(self) -> None:
        self._system.start()
        self._probe()
        self.started = True

    def run(self) -> None:
        """Answers until the backlog is closed."""
        while self._backlog.wait():
            self._read_short()
            for ticket in self._backlog.take("long"):
                self._read_long(ticket)

    def _probe(self) -> None:
        """Loads what a first request would have to wait for, and raises if the models cannot run at all."""
        self._system.predict([_PROBE, Row("", _PROBE, self._system.router.languages[0])])

    def _read_short(self) -> None:
        by_task: dict[Task, list[Ticket]] = defaultdict(list)
        for ticket in self._backlog.take("short"):
            by_task[ticket.job.task].append(ticket)
        for task, tickets in by_task.items():
            self._read(tickets, task)

    def _read_long(self, ticket: Ticket) -> None:
        def give_way() -> None:
            self._read_short()
            if ticket.job.answer.done():
                raise CancelledError

        self._read([ticket], ticket.job.task, Sliced(self._backlog.limits.batch, give_way))

    def _read(self, tickets: list[Ticket], task: Task, store: Sliced | None = None) -> None:
        self._metrics.batch_rows.observe(len(tickets))
        try:
            records = self._system.predict([ticket.row for ticket in tickets], task=task, store=store)
        except CancelledError:
            return
        except EngineError as error:
            log.error("%s", error)
            for ticket in tickets:
                ticket.job.fail("A model could not be started. The server's log says why.")
            return
        except Exception as error:
            # The message is left out, since it may quote a review.
            fault = type(error).__name__
            log.error("%s in a batch, at\n%s", fault, "".join(traceback.format_tb(error.__traceback__)))
        else:
            for ticket, record in zip(tickets, records, strict=True):
                ticket.settle(record)
            return
        self._isolate(tickets, task, fault)

    def _isolate(self, tickets: list[Ticket], task: Task, fault: str) -> None:
        """Halves a batch until the row that breaks it is alone. A lost GPU ends the process instead."""
        if len(tickets) > 1:
            self._read(tickets[::2], task)
            self._read(tickets[1::2], task)
            return
        self._probe()
        row = replace(tickets[0].row, error=f"The model failed on this text with {fault}.")
        tickets[0].settle(self._system.predict([row], task=task)[0])
