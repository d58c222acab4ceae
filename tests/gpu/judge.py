"""Compare custack's bounds with the limits in measured.tsv. Needs no GPU.

Usage: judge.py CUSTACK FOLDER, where build.py has filled FOLDER.
Fails if a bound is too low, or if fewer than nine in ten are tight.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from driver import STEP

VERDICTS = ["exact", "tight", "loose", "unbounded", "too low"]


def verdict(custack: str, folder: Path, run: dict[str, str]) -> str:
    command = [custack, "report", str(folder / run["cubin"]), "--format", "json"]
    report = json.loads(subprocess.check_output([*command, *run["flags"].split()]))
    [stack] = [row["stack"] for row in report["kernels"] if row["symbol"] == run["kernel"]]
    if stack["kind"] != "bound":
        return "unbounded"
    # What the driver makes of that limit.
    granted = -(-max(stack["bytes"], stack["recorded"] or 0) // STEP) * STEP
    needed = int(run["smallest_limit"])
    # Where the record set the limit, it would hide any fault of the bound.
    if granted < needed or stack["bytes"] < needed * 0.9:
        return "too low"
    if granted == needed:
        return "exact"
    return "tight" if granted <= needed * 1.02 + STEP else "loose"


def main(custack: str, folder: Path) -> int:
    table = Path(__file__).with_name("measured.tsv").read_text()
    counts: dict[str, Counter[str]] = {"seed": Counter(), "trap": Counter()}
    for run in csv.DictReader(table.splitlines(), delimiter="\t"):
        word = verdict(custack, folder, run)
        counts[run["cubin"].split("_")[0]][word] += 1
        if word == "too low":
            print("too low:", *run.values())
    for kind, count in counts.items():
        print(f"{kind}s:", ", ".join(f"{count[word]} {word}" for word in VERDICTS))
    return any(
        count["too low"] or count["exact"] + count["tight"] < 0.9 * count.total()
        for count in counts.values()
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
