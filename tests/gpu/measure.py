"""Find on a GPU the smallest stack limit under which each kernel runs, alone in its process.

Usage: measure.py RUNS.tsv > alone.tsv. Needs only NVIDIA's driver.

An overflow ends the process's use of the GPU, so each child process lowers the limit until the
first failure: one in large steps from the ceiling, and one in steps of 16 from there.
"""

import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import driver

CEILING, COARSE = 16384, 512
PARALLEL = 8


def descend(cubin: str, kernel: str, n: int, start: int, step: int) -> int:
    """Return the lowest limit that was in force for a launch that succeeded."""
    function, lowest = driver.load(cubin, kernel), None
    for limit in range(start, 0, -step):
        if not driver.runs(function, n, limit):
            break
        lowest = driver.limit_in_force()
        # The launch raised the limit to the recorded stack, so no lower one can be tried.
        if lowest > limit:
            break
    if lowest is None:
        raise RuntimeError(f"{cubin} fails under a limit of {start}")
    return lowest


def measure(folder: Path, run: dict[str, str]) -> int:
    limit = CEILING
    for step in (COARSE, driver.STEP):
        task = [str(folder / run["cubin"]), run["kernel"], run["n"], str(limit), str(step)]
        # The kernel may print too.
        limit = int(subprocess.check_output([sys.executable, __file__, *task]).split()[-1])
    return limit


def main(table: Path) -> None:
    runs = list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))
    print(*runs[0], "alone", sep="\t")
    with ThreadPoolExecutor(PARALLEL) as pool:
        limits = pool.map(lambda run: measure(table.parent, run), runs)
        for run, limit in zip(runs, limits, strict=True):
            print(*run.values(), limit, sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(Path(sys.argv[1]))
    else:
        print(descend(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:6])))
