"""Peak memory and time of `hybrid predict` as a file grows, with a regular expression as the only voter.

From the repository's root, on Linux or macOS:  python -m benchmarks.scale [ROWS ...] [--to .csv]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.batch.keyword_system import write_system


def write_reviews(path: Path, rows: int) -> None:
    """No text is repeated, so the store of ballots grows with every row."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["ID", "Lang", "Domain", "product", "Text"])
        writer.writerows(
            [
                f"{n:08}",
                "eng",
                "restaurant",
                f"Bistro {n % 50}",
                f"At table {n}, I thought the soup was good.",
            ]
            for n in range(rows)
        )


def measure(folder: Path, rows: int, suffix: str) -> str:
    reviews, out = folder / "reviews.csv", folder / f"opinions{suffix}"
    write_reviews(reviews, rows)
    command = [sys.executable, "-m", "tests.batch.keyword_system", "predict", str(reviews), "-o", str(out)]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "--system", str(write_system(folder / "system"))])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The run failed.")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    figures = rows, peak, cpu, 1e6 * cpu / rows, wall, out.stat().st_size / 1e6
    return f"| {' | '.join(f'{figure:,.0f}' for figure in figures)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--to", default=".jsonl", help="the output's extension")
    arguments = parser.parse_args()
    print("| Rows | Peak MB | CPU s | CPU µs a row | Wall s | Output MB |\n|---|---|---|---|---|---|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), rows, arguments.to), flush=True)


if __name__ == "__main__":
    main()
