"""Find the smallest limit under which each kernel also runs beside a module that calls the driver.

Usage: neighbours.py ALONE.tsv > measured.tsv. Needs only NVIDIA's driver.

Such a module moves the top of the stack for its whole context, and with it the padding of
over-aligned frames. That adds less than the largest alignment, so the search starts from there.
"""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import driver
from measure import PARALLEL

NEIGHBOURS = ["malloc", "assert", "printf"]
# Runs share a process until one of them overflows.
BATCH = 30


class Launch(NamedTuple):
    limit: int
    run: int
    cubin: str
    kernel: str
    n: int


def first_overflow(neighbour: str, launches: list[Launch]) -> int | None:
    driver.runs(driver.load(neighbour, "top"), 0, launches[0].limit)
    print(f"{Path(neighbour).name}: the stack starts at {driver.result():#x}", file=sys.stderr)
    for index, launch in enumerate(launches):
        if not driver.runs(driver.load(launch.cubin, launch.kernel), launch.n, launch.limit):
            return index
    return None


def measure(folder: Path, runs: list[dict[str, str]]) -> list[int]:
    needs = [int(run["alone"]) for run in runs]
    starts = [int(run["alone"]) + int(run["align"]) for run in runs]
    for neighbour in NEIGHBOURS:
        launches = [
            Launch(limit, index, str(folder / run["cubin"]), run["kernel"], int(run["n"]))
            for index, run in enumerate(runs)
            for limit in range(needs[index], starts[index] + 1, driver.STEP)
        ]
        launches.sort(reverse=True)
        while launches:
            task = json.dumps([str(folder / f"{neighbour}.cubin"), launches])
            output = subprocess.check_output([sys.executable, __file__], input=task, text=True)
            if (index := json.loads(output)) is None:
                break
            failed = launches[index]
            if failed.limit == starts[failed.run]:
                raise RuntimeError(f"{failed} fails beside {neighbour}")
            needs[failed.run] = failed.limit + driver.STEP
            launches = [launch for launch in launches[index:] if launch.run != failed.run]
    return needs


def main(table: Path) -> None:
    runs = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))
    print(*runs[0], "smallest_limit", sep="\t")
    batches = [runs[first : first + BATCH] for first in range(0, len(runs), BATCH)]
    with ThreadPoolExecutor(PARALLEL) as pool:
        measured = pool.map(lambda batch: measure(table.parent, batch), batches)
        for run, need in zip(runs, (need for needs in measured for need in needs), strict=True):
            print(*run.values(), need, sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(Path(sys.argv[1]))
    else:
        neighbour, launches = json.load(sys.stdin)
        print(json.dumps(first_overflow(neighbour, [Launch(*launch) for launch in launches])))
