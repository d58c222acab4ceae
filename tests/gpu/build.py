"""Build the generated programs and the traps in every mode with both toolkits, and list the runs.

Usage: build.py FOLDER SEEDS, with CUDA12 and CUDA13 naming the toolkits' bin folders.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from neighbours import NEIGHBOURS
from programs import ARGUMENT, generate

TOOLKITS = {"12.4": "CUDA12", "13.4": "CUDA13"}
MODES = {"release": ["-O3"], "debug": ["-G"], "linked": ["-O3", "-rdc=true"]}


@dataclass
class Source:
    name: str
    text: str
    # What a user would tell custack about it.
    flags: str

    def align(self) -> int:
        """The most that a frame in it asks for, and no less than the top of the stack has."""
        asked = re.findall(r"(?:alignas\(|#define ALIGNED_TO_)(\d+)", self.text)
        return max([16, *map(int, asked)])


def sources(seeds: int) -> list[Source]:
    generated = [(seed, *generate(seed)) for seed in range(1, seeds + 1)]
    traps = Path(__file__).with_name("traps.cu").read_text()
    return [Source(f"seed_{seed}", text, " ".join(flags)) for seed, text, flags in generated] + [
        Source(f"trap_{macro.lower()}", f"#define {macro}\n{traps}", flags)
        for macro, flags in re.findall(r"^#ifdef (\w+)(?: // (.*))?$", traps, re.MULTILINE)
    ]


def build(folder: Path, source: Source) -> list[str]:
    def run(*command: str) -> None:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{source.name}: {done.stderr}")

    (folder / f"{source.name}.cu").write_text(source.text)
    rows = []
    for toolkit, mode in product(TOOLKITS, MODES):
        tools, cubin = folder / toolkit / "bin", f"{source.name}.{toolkit}.{mode}.cubin"
        made = f"unlinked.{cubin}" if mode == "linked" else cubin
        run(f"{tools}/nvcc", "-arch=sm_90", "-cubin", *MODES[mode], f"{source.name}.cu", "-o", made)
        if mode == "linked":
            run(f"{tools}/nvlink", "-arch=sm_90", made, "-o", cubin)
            (folder / made).unlink()
        rows.append(f"{cubin}\trun\t{ARGUMENT}\t{source.flags}\t{source.align()}")
    return rows


def main(folder: Path, seeds: int) -> None:
    folder.mkdir(parents=True)
    # Debug builds record the folders of headers, which should say nothing of this machine.
    for toolkit, variable in TOOLKITS.items():
        (folder / toolkit).symlink_to(Path(os.environ[variable]).parent)
    nvcc = [f"{folder}/13.4/bin/nvcc", "-arch=sm_90", "-cubin"]
    for name in NEIGHBOURS:
        source, cubin = Path(__file__).with_name("neighbour.cu"), folder / f"{name}.cubin"
        subprocess.run([*nvcc, f"-DCALLS_{name}", source, "-o", cubin], check=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(lambda source: build(folder, source), sources(seeds))
        rows = [row for rows in built for row in rows]
    (folder / "runs.tsv").write_text("\n".join(["cubin\tkernel\tn\tflags\talign", *rows, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), int(sys.argv[2]))
