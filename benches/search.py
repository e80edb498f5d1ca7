#!/usr/bin/env python3
"""Runs Lariat and Spin on the same Promela models, and prints ratios.

explore  the whole state space without reductions; compiling pan is not counted
safety   assertions and deadlocks, each tool with its default reductions
liveness each ltl block or the never claim under weak fairness, with default reductions, on one
         thread and without vacuity; compiling pan is not counted
bugs     the first failed assertion or deadlock, likewise
verify   every ltl block, from the model's text to the last verdict; Lariat judges vacuity too
symmetry Lariat alone, `check` with FLAGS against the same with --no-reduce
scale    Lariat alone on counters of one to thirty million states

Times are the least wall time of a whole process, and memory is its peak resident size.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean


@dataclass
class Measure:
    seconds: float
    megabytes: float
    output: str


@dataclass
class Bench:
    lariat: str
    runs: int
    folder: Path
    flags: list[str]

    def measure(self, command: list[str], runs: int | None = None) -> Measure:
        """The exit status is not looked at: both tools' reports are, by the callers."""
        measures = []
        for _ in range(runs or self.runs):
            start = time.perf_counter()
            with subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.PIPE, text=True
            ) as child:
                output = child.stdout.read() if child.stdout else ""
                usage = os.wait4(child.pid, 0)[2]
            measures.append(Measure(time.perf_counter() - start, usage.ru_maxrss / 1024, output))
        return min(measures, key=lambda measure: measure.seconds)

    def ours(self, *arguments: str | Path) -> Measure:
        return self.measure([self.lariat, *map(str, arguments), "--format", "json"])

    def build_pan(self, model: Path, spin_flags: list[str], c_flags: list[str]) -> float:
        start = time.perf_counter()
        compile_pan = ["gcc", "-O2", "-w", "-DMEMLIM=16000", *c_flags, "-o", "pan", "pan.c"]
        for command in (["spin", "-a", *spin_flags, str(model)], compile_pan):
            subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    def pan(self, flags: list[str], states: int) -> Measure:
        """Runs pan with a table and a stack that just fit, which a first run finds out."""
        command = ["./pan", *flags, f"-w{max(10, math.ceil(math.log2(states)))}"]
        first = self.measure([*command, f"-m{max(10_000, 4 * states)}"], 1)
        return self.measure([*command, f"-m{number('depth reached (.*?),', first) + 10}"])


def number(pattern: str, measure: Measure) -> int:
    found = re.search(pattern, measure.output)
    if not found or re.search("depth too small|out of memory|VECTORSZ", measure.output):
        sys.exit(f"pan did not finish:\n{measure.output}")
    return round(float(found[1]))


def stored(measure: Measure) -> int:
    return number(r"(\S+) states, stored", measure)


def explore(bench: Bench, models: list[Path]) -> None:
    print("model                 states  pan s  1 thread  2 threads  pan MB  ours MB")
    ratios = []
    for model in models:
        one, two = (bench.ours("explore", model, "--no-reduce", "--threads", n) for n in "12")
        states = json.loads(one.output)["states"]
        bench.build_pan(model, ["-o1", "-o2", "-o3"], ["-DSAFETY", "-DNOREDUCE", "-DNOFAIR"])
        pan = bench.pan(["-E", "-A"], states)
        if stored(pan) != states:
            sys.exit(f"{model}: pan has {stored(pan)} states, and Lariat {states}")
        memory = max(one.megabytes, two.megabytes)
        ratios.append(
            (pan.seconds / one.seconds, pan.seconds / two.seconds, memory / pan.megabytes)
        )
        print(
            f"{model.stem:16} {states:11} {pan.seconds:6.2f} {ratios[-1][0]:8.1f}x"
            f" {ratios[-1][1]:9.1f}x {pan.megabytes:7.0f} {memory:8.0f}",
            flush=True,
        )
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    print("geometric means: {:.1f}x, {:.1f}x, and {:.2f} of the memory".format(*means))


def safety(bench: Bench, models: list[Path]) -> None:
    for model in models:
        ours = bench.ours("check", model, "--only", "assert,deadlock")
        states = max(result["states"] for result in json.loads(ours.output)["results"])
        building = bench.build_pan(model, [], ["-DSAFETY", "-DNOCLAIM"])
        pan = bench.pan([], max(states, 2**20))
        print(
            f"{model.stem:16} states {states} against {stored(pan)}"
            f" ({states / stored(pan):.2f}), seconds {ours.seconds:.3f} against {pan.seconds:.3f}"
            f" ({pan.seconds / ours.seconds:.1f}x), or {building + pan.seconds:.2f} with compiling"
            f" ({(building + pan.seconds) / ours.seconds:.0f}x)"
        )


def liveness(bench: Bench, models: list[Path]) -> None:
    for model in models:
        bench.build_pan(model, [], ["-DNFAIR=4"])
        flags = ["--fairness", "weak", "--vacuity", "off", "--threads", "1"]
        every = bench.ours("check", model, "--skip", "assert,deadlock,accept,progress", *flags)
        for name in (result["name"] for result in json.loads(every.output)["results"]):
            ours = bench.ours("check", model, "--only", name, *flags)
            result = json.loads(ours.output)["results"][0]
            claim = ["-N", name.removeprefix("ltl:")] if name.startswith("ltl:") else []
            pan = bench.pan(["-a", "-f", *claim], max(result["states"], 2**22))
            compare(f"{model.stem} {name}", ours, pan)


def bugs(bench: Bench, models: list[Path]) -> None:
    for model in models:
        bench.build_pan(model, [], ["-DSAFETY", "-DNOCLAIM", "-DVECTORSZ=4096"])
        flags = ["--only", "assert,deadlock", "--fail-fast", "--threads", "1"]
        compare(model.stem, bench.ours("check", model, *flags), bench.pan([], 2**20))


def compare(title: str, ours: Measure, pan: Measure) -> None:
    results = json.loads(ours.output)["results"]
    holds = all(result["verdict"] == "holds" for result in results)
    if holds != (number(r"errors: (\d+)", pan) == 0):
        sys.exit(f"{title}: the tools disagree")
    states = max(result["states"] for result in results)
    print(
        f"{title:24} {'holds' if holds else 'violated'}, states {states} against {stored(pan)},"
        f" seconds {ours.seconds:.3f} against {pan.seconds:.3f} ({pan.seconds / ours.seconds:.2f}x)"
    )


def verify(bench: Bench, models: list[Path]) -> None:
    for model in models:
        ours = bench.ours("check", model, "--only", "ltl")
        results = json.loads(ours.output)["results"]
        states = max(result["states"] for result in results)
        seconds, most = bench.build_pan(model, [], []), 0
        for result in results:
            name = result["name"].removeprefix("ltl:")
            pan = bench.measure(["./pan", "-a", "-N", name, f"-m{max(10_000, 4 * states)}"], 1)
            if (number(r"errors: (\d+)", pan) == 0) != (result["verdict"] == "holds"):
                sys.exit(f"{model}: the tools disagree on {name}")
            seconds, most = seconds + pan.seconds, max(most, stored(pan))
        print(
            f"{model.stem:24} {len(results)} properties, states {states} against {most},"
            f" seconds {ours.seconds:.3f} against {seconds:.2f} ({seconds / ours.seconds:.1f}x)"
        )


def symmetry(bench: Bench, models: list[Path]) -> None:
    for model in models:
        ours, plain = (
            bench.ours("check", model, *bench.flags, *it) for it in ([], ["--no-reduce"])
        )
        states = [
            max(it["states"] for it in json.loads(m.output)["results"]) for m in (ours, plain)
        ]
        print(
            f"{model.stem:16} states {states[0]} against {states[1]}, seconds {ours.seconds:.3f}"
            f" against {plain.seconds:.3f} ({plain.seconds / ours.seconds:.1f}x)"
        )


def scale(bench: Bench, _: list[Path]) -> None:
    model = bench.folder / "counters.pml"
    loops = (f"active proctype p{n}() {{ do :: c[{n}] = (c[{n}] + 1) % N od }}" for n in range(4))
    model.write_text("byte c[4];\n" + "\n".join(loops))
    for size in (32, 42, 56, 74):
        ours = bench.ours("explore", model, "--no-reduce", "--threads", "1", f"-DN={size}")
        states = json.loads(ours.output)["states"]
        print(
            f"{states:9} states: {ours.seconds / states * 1e9:4.0f} ns"
            f" and {ours.megabytes * 2**20 / states:3.0f} bytes each"
        )


def main() -> None:
    kinds = {
        kind.__name__: kind for kind in (explore, safety, liveness, bugs, verify, symmetry, scale)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--lariat", type=Path, default="target/release/lariat")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--flags", type=str.split, default=[])
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            str(arguments.lariat.resolve()), arguments.runs, Path(folder), arguments.flags
        )
        kinds[arguments.kind](bench, [model.resolve() for model in arguments.models])


if __name__ == "__main__":
    main()
