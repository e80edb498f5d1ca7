#!/usr/bin/env python3
"""Counts the formulas of a table that `lariat satisfy` decides in time, and checks each answer.

The table has a name, SAT or UNSAT, and a formula in NuSMV's spelling on each line, between tabs.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

ANSWERS = {0: "SAT", 1: "UNSAT"}


def decide(lariat: str, formula: str, seconds: float) -> tuple[str | None, float]:
    """The answer, if the whole command ends in time, and how long it ran."""
    start = time.monotonic()
    command = [lariat, "satisfy", "--syntax", "smv", "-F", "-"]
    try:
        run = subprocess.run(
            command, input=formula, text=True, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired:
        return None, seconds
    if run.returncode not in (0, 1, 4):
        sys.exit(f"lariat ended with status {run.returncode}: {run.stderr}")
    return ANSWERS.get(run.returncode), time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--seconds", type=float, default=5)
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for line in arguments.table.read_text().splitlines():
        name, expected, formula = line.split("\t")
        answer, seconds = decide(arguments.lariat, formula, arguments.seconds)
        outcome = "undecided" if answer is None else "right" if answer == expected else "wrong"
        counts[outcome] += 1
        print(f"{seconds:6.2f} s  {outcome:9}  {expected:5}  {name}", flush=True)
    print(", ".join(f"{counts[key]} {key}" for key in ("right", "undecided", "wrong")))
    return 1 if counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
