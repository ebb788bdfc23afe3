"""The bounded queue between the HTTP thread and the model's."""

import threading
from collections import OrderedDict, deque
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hybrid.api.limits import Limits, request_size, size
from hybrid.records import Record, Row, Task

Answer = Future[list[Record]]
Lane = Literal["short", "long"]  # a long row is one that fills a batch by itself
_STOPPING = "The server is stopping."


class Full(Exception):
    """There is no room for the request now."""


class Unavailable(Exception):
    """The server cannot answer now. The message says why."""


@dataclass(eq=False)
class Job:
    """One request."""

    rows: Sequence[Row]
    task: Task
    answer: Answer = field(default_factory=Future)
    records: dict[int, Record] = field(default_factory=dict)

    def fail(self, reason: str) -> None:
        with suppress(InvalidStateError):  # its client has gone
            self.answer.set_exception(Unavailable(reason))


class Ticket(NamedTuple):
    """One row of a request."""

    job: Job
    place: int

    @property
    def row(self) -> Row:
        return self.job.rows[self.place]

    def settle(self, record: Record) -> None:
        job = self.job
        job.records[self.place] = record
        if len(job.records) == len(job.rows):
            with suppress(InvalidStateError):
                job.answer.set_result([job.records[place] for place in range(len(job.rows))])


class Backlog:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.characters = 0  # of the requests that are not answered yet
        self._jobs: dict[Answer, Job] = {}
        self._lanes: dict[Lane, OrderedDict[Job, deque[Ticket]]] = {
            "short": OrderedDict(),
            "long": OrderedDict(),
        }
        self._closed = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._jobs)

    def submit(self, rows: Sequence[Row], task: Task) -> Answer:
        """The records to come. Cancelling them drops the rows that have not been read."""
        job, characters = Job(rows, task), request_size(rows)
        with self._changed:
            if self._closed:
                raise Unavailable(_STOPPING)
            if self.characters + characters > self.limits.queue:
                raise Full
            self._jobs[job.answer] = job
            self.characters += characters
            for place, row in enumerate(rows):
                lane = self._lanes["long" if size(row) > self.limits.batch else "short"]
                lane.setdefault(job, deque()).append(Ticket(job, place))
            self._changed.notify()
        job.answer.add_done_callback(self._forget)
        if not rows:
            job.answer.set_result([])
        return job.answer

    def wait(self) -> bool:
        """Blocks until there are rows to take. False once the backlog is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or any(self._lanes.values()))
            return not self._closed

    def take(self, lane: Lane) -> list[Ticket]:
        """A batch, a row from each request in turn, so that a large request does not hold up a small one."""
        waiting, taken, room = self._lanes[lane], [], self.limits.batch
        with self._changed:
            while waiting and room > 0:
                job, tickets = waiting.popitem(last=False)
                taken.append(tickets.popleft())
                room -= size(taken[-1].row)
                if tickets:
                    waiting[job] = tickets
        return taken

    def close(self) -> None:
        """Fails whatever is not answered yet."""
        with self._changed:
            self._closed = True
            self._changed.notify()
            jobs = list(self._jobs.values())
        for job in jobs:
            job.fail(_STOPPING)

    def _forget(self, answer: Answer) -> None:
        with self._changed:
            job = self._jobs.pop(answer)
            self.characters -= request_size(job.rows)
            for waiting in self._lanes.values():
                waiting.pop(job, None)
