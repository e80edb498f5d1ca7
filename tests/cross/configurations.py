#!/usr/bin/env python3
"""On random programs and formulas, every mix of search settings must agree with the plainest."""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from programs import Generator

MOST_STATES = "30000"
PLAINEST = "--jit off --threads 1 --cycles ndfs --search bfs --no-reduce"
SETTINGS = [
    ["--jit on", "--jit off"],
    ["--threads 1", "--threads 4"],
    ["--cycles auto", "--cycles ndfs", "--cycles scc"],
    ["--search mixed", "--search dfs", "--search bfs"],
    ["", "--bitstate --max-memory 64M"],
    ["", "--no-reduce"],
]
MIXES = [" ".join(mix) for mix in itertools.product(*SETTINGS)]
MIXES_PER_PROGRAM = 3
UNREACHED = "unreached-statement"

# For each check, its verdict and whether it is vacuous.
Results = dict[str, tuple[str, bool | None]]


def ask(lariat: str, command: str, model: Path, flags: str) -> str:
    """The report in JSON, or else the complaint."""
    line = [lariat, command, str(model), "--format", "json", *flags.split()]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False)
    return done.stdout or json.dumps({"error": f"exit {done.returncode}: {done.stderr}"})


def check(lariat: str, model: Path, flags: str) -> Results:
    report = json.loads(ask(lariat, "check", model, flags))
    if "error" in report:
        return {"error": (report["error"], None)}
    results = {each["name"]: (each["verdict"], each["vacuous"]) for each in report["results"]}
    # Which statements are reached is the finest sign of an interleaving that a reduction lost.
    missed = [each["location"] for each in report["findings"] if each["code"] == UNREACHED]
    places = " ".join(f"{place['line']}:{place['column']}" for place in missed)
    return results | {UNREACHED: (places or "unknown", None)}


def agree(plain: Results, other: Results, *, lossy: bool) -> bool:
    """A lossy search proves nothing. Whether a search meets a run-time error depends on its order."""
    if "error" in plain or plain.keys() != other.keys():
        return False
    may_fault = plain["assert"][0] == "violated"
    for name, (verdict, vacuous) in other.items():
        wanted, wanted_vacuous = plain[name]
        if "unknown" in (verdict, wanted):
            if not (lossy or name == UNREACHED or (may_fault and name != "assert")):
                return False
        elif verdict != wanted or {vacuous, wanted_vacuous} == {True, False}:
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=190, help="how many programs to try")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    options = parser.parse_args()

    mixes = itertools.cycle(Random(options.seed).sample(MIXES, len(MIXES)))
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.pml")
        for seed in range(options.seed, options.seed + 2 * options.count + 10):
            generator = Generator(seed, like_spin=False)
            text = f"{generator.program()}ltl f {{ {generator.formula()} }}\n"
            model.write_text(text)
            limited = f"--no-reduce --threads 1 --max-states {MOST_STATES}"
            graph = json.loads(ask(options.lariat, "explore", model, f"{limited} --jit off"))
            if not graph.get("complete", True):
                continue
            fairness = f"--fairness {generator.random.choice(['none'] * 4 + ['weak', 'strong'])}"
            plain = check(options.lariat, model, f"{PLAINEST} {fairness}")
            tally.update(result[0] for name, result in plain.items() if name != UNREACHED)
            # The default is always among them.
            for mix in ["", *itertools.islice(mixes, MIXES_PER_PROGRAM)]:
                other = check(options.lariat, model, f"{mix} {fairness}")
                if not agree(plain, other, lossy="--bitstate" in mix):
                    tally["differ"] += 1
                    print(
                        f"seed {seed}, {mix} {fairness}: {other}, and plainly {plain}\n{text}",
                        flush=True,
                    )
            if "hidden " in text:
                stored = Path(folder, "stored.pml")
                stored.write_text(text.replace("hidden ", " " * len("hidden ")))
                other = check(options.lariat, stored, fairness)
                if not agree(plain, other, lossy=False):
                    tally["differ"] += 1
                    print(
                        f"seed {seed}, not hidden: {other}, and hidden {plain}\n{text}", flush=True
                    )
            native = json.loads(ask(options.lariat, "explore", model, f"{limited} --jit on"))
            if any(native.get(key) != graph.get(key) for key in ("states", "transitions")):
                tally["differ"] += 1
                print(
                    f"seed {seed}: native code finds {native}, the interpreter {graph}\n{text}",
                    flush=True,
                )
            tally["programs"] += 1
            if tally["programs"] == options.count:
                break
    print(
        f"{tally['programs']} programs, {tally['differ']} disagreements; "
        f"{tally['holds']} checks hold, {tally['violated']} are violated, {tally['unknown']} are unknown"
    )
    return int(tally["differ"] > 0 or tally["programs"] < options.count)


if __name__ == "__main__":
    sys.exit(main())
