"""`hybrid serve` under load, on loopback, against `hybrid predict` on the same texts.

    python benchmarks/load.py reviews.jsonl --system starter

It holds the system twice: here, for the baseline, and in the server that it starts. Start-up is not timed.
The client is bare asyncio, since it shares the machine with the server.
"""

import argparse
import asyncio
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import psutil

import hybrid
from hybrid.batch.run import Run
from hybrid.formats.json_files import json_line
from hybrid.formats.reviews import open_reviews
from hybrid.formats.source import FileOptions
from hybrid.records import LIST_NAMES
from hybrid.system import System

Json = dict[str, Any]
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]
WARM_UP, LONE = 128, 80  # texts
FLOOD_RATE, FLOOD_TEXTS = 100, 500  # requests a second, and the most texts in one
PATIENCE = 300  # seconds for any one stage


def message(texts: list[Json]) -> bytes:
    body = json_line({"texts": texts})
    head = "POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
    return f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


async def exchange(connection: Connection, request: bytes) -> tuple[int, bytes]:
    reader, writer = connection
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
    return int(head[9:12]), await reader.readexactly(int(length))


@contextmanager
def server(system: Path) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "hybrid", "serve", "--system", str(system), "--port", "0"]
    environment = os.environ | {"HYBRID_API_KEY": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            said = ""
            while not said.endswith("Ready.\n"):
                if not (line := process.stderr and process.stderr.readline()):
                    sys.exit(f"The server did not start:\n{said}")
                said += line
            yield psutil.Process(process.pid), int(re.findall(r"Listening on \S+:(\d+)", said)[0])
        finally:
            process.terminate()


@contextmanager
def cpu_time(process: psutil.Process, texts: int) -> Iterator[None]:
    """Steadier than the clock on a machine that has other work."""
    before = sum(process.cpu_times()[:2])
    yield
    print(f"  {1000 * (sum(process.cpu_times()[:2]) - before) / texts:.2f} ms of CPU a text")


def predict(system: System, texts: list[Json]) -> tuple[float, list[Json]]:
    """All that `hybrid predict -o` does once its models are loaded."""
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        source.write_bytes(b"".join(map(json_line, texts)))
        start = time.perf_counter()
        with open_reviews(source, FileOptions(), None, None) as reviews:
            Run(system, reviews, system.task, reviews.survey().rows).to_file(out)
        rate = len(texts) / (time.perf_counter() - start)
        return rate, [json.loads(line) for line in out.read_bytes().splitlines()]


async def crowd(port: int, texts: list[Json], clients: int, each: int) -> tuple[float, list[Json]]:
    """Every client sends its next request as soon as it has the last one's answer."""
    requests = [message(texts[at : at + each]) for at in range(0, len(texts), each)]
    waiting, answers = iter(enumerate(requests)), {}

    async def client() -> None:
        connection = await asyncio.open_connection("127.0.0.1", port)
        for number, request in waiting:
            while (reply := await exchange(connection, request))[0] == 429:
                await asyncio.sleep(1)
            answers[number] = reply[1]
        connection[1].close()

    start = time.perf_counter()
    await asyncio.wait_for(asyncio.gather(*(client() for _ in range(clients))), PATIENCE)
    rate = len(texts) / (time.perf_counter() - start)
    return rate, [record for _, body in sorted(answers.items()) for record in json.loads(body)["results"]]


async def lone(port: int, system: System, texts: list[Json]) -> tuple[float, float]:
    """Median milliseconds of the model and of the server, by turns, so that both meet the same machine."""
    connection, own, served = await asyncio.open_connection("127.0.0.1", port), [], []
    for text in texts:
        request, start = message([text]), time.perf_counter()
        system.predict([text["Text"]], text["Lang"], text["Domain"])
        middle = time.perf_counter()
        await asyncio.wait_for(exchange(connection, request), PATIENCE)
        own.append(middle - start)
        served.append(time.perf_counter() - middle)
    connection[1].close()
    return 1000 * median(own), 1000 * median(served)


async def flood(port: int, process: psutil.Process, texts: list[Json], rate: float, seconds: int) -> str:
    """Offers `rate` texts a second, whatever comes back."""
    each, endless = min(math.ceil(rate / FLOOD_RATE), FLOOD_TEXTS), cycle(texts)
    count = math.ceil(seconds * min(rate / each, 4 * FLOOD_RATE))
    requests = [message(list(islice(endless, each))) for _ in range(min(count, 100))]

    async def once(request: bytes) -> int:
        connection = await asyncio.open_connection("127.0.0.1", port)
        try:
            return (await asyncio.wait_for(exchange(connection, request), PATIENCE))[0]
        finally:
            connection[1].close()

    start, sent, memory = time.perf_counter(), [], []
    for number in range(count):
        await asyncio.sleep(start + number * seconds / count - time.perf_counter())
        memory.append(process.memory_info().rss / 1e6)
        sent.append(asyncio.create_task(once(requests[number % len(requests)])))
    offered = count * each / (time.perf_counter() - start)
    replies = await asyncio.gather(*sent, return_exceptions=True)
    statuses = Counter(reply if isinstance(reply, int) else type(reply).__name__ for reply in replies)
    peaks = [max(memory[part * count // 4 : (part + 1) * count // 4 + 1]) for part in range(4)]
    return (
        f"{offered:,.0f} texts/s offered for {seconds} s, {each} a request; answers {dict(statuses)}\n"
        f"  memory in MB: {memory[0]:,.0f} before; peaks by quarter {', '.join(f'{p:,.0f}' for p in peaks)}"
    )


def agreement(expected: list[Json], served: list[Json], name: str) -> str:
    """In bf16 a sentence's scores move a little with its batch, so near misses are counted too."""

    def terms(record: Json) -> list[Json]:
        return [{k: v for k, v in entry.items() if k not in ("VA", "Confidence")} for entry in record[name]]

    pairs = list(zip(expected, served, strict=True))
    alike = [(a, b) for a, b in pairs if terms(a) == terms(b)]
    gaps = (
        abs(float(x) - float(y))
        for a, b in alike
        for one, other in zip(a[name], b[name], strict=True)
        for x, y in zip(one.get("VA", "0").split("#"), other.get("VA", "0").split("#"), strict=True)
    )
    return (
        f"of {len(pairs):,} records, {sum(a == b for a, b in pairs):,} are identical, and {len(alike):,} "
        f"have the same opinions, with VA at most {max(gaps, default=0):.2f} apart"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path, help="Any file that `hybrid predict` reads")
    parser.add_argument("--system")
    parser.add_argument("--count", type=int, default=1500, help="The most texts to use")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--each", type=int, nargs="+", default=[1, 8], help="Texts in a request")
    parser.add_argument("--flood-seconds", type=int, default=15)
    options = parser.parse_args()
    with open_reviews(options.texts, FileOptions(), None, None) as reviews:
        rows = list({row.text: row for row in reviews if not row.error}.values())  # predict reads a text once
    random.Random(0).shuffle(rows)
    texts = [
        {"ID": str(number), "Text": row.text, "Lang": row.lang, "Domain": row.domain}
        for number, row in enumerate(rows[: options.count])
    ]
    with hybrid.load(options.system) as system, server(system.folder) as (process, port):
        predict(system, texts[:WARM_UP])
        asyncio.run(crowd(port, texts[:WARM_UP], options.clients, 1))
        with cpu_time(psutil.Process(), len(texts)):
            capacity, expected = predict(system, texts)
            print(f"hybrid predict: {capacity:,.1f} texts/s on {len(texts):,} texts")
        for each in options.each:
            with cpu_time(process, len(texts)):
                rate, served = asyncio.run(crowd(port, texts, options.clients, each))
                print(
                    f"{options.clients} clients, {each} a request: {rate:,.1f} texts/s, {rate / capacity:.0%}"
                )
            print(f"  {agreement(expected, served, LIST_NAMES[system.task])}")
        own, alone = asyncio.run(lone(port, system, texts[:LONE]))
        print(f"A lone request: median {alone:.1f} ms; the model's own {own:.1f} ms")
        print(
            "Ten times capacity:",
            asyncio.run(flood(port, process, texts, 10 * capacity, options.flood_seconds)),
        )


if __name__ == "__main__":
    main()
