#!/usr/bin/env python3
"""`lariat cover` beside `lariat check` on the text of each of its mutants.

    benches/cover.py [--lariat BINARY] TARGET [FLAG...]

TARGET is a model or a suite's folder, and the flags go to both commands. It fails if a status differs.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

# As many as `cover` allows the mutant of a small model.
MOST_STATES = str(1 << 20)
STATUSES = {0: {"survived", "equivalent"}, 1: {"caught"}, 3: {"caught"}, 4: {"unknown"}}


def timed(command: list[str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return time.perf_counter() - start, done


def edited(text: str, mutant: dict[str, Any]) -> str:
    lines = text.splitlines(keepends=True)
    at = len("".join(lines[: mutant["line"] - 1])) + mutant["column"] - 1
    original, mutated = str(mutant["original"]), str(mutant["mutated"])
    if not text.startswith(original, at):
        sys.exit(f"the text of this mutant is not at its place: {mutant}")
    return text[:at] + mutated + text[at + len(original) :]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("target", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / options.target.name
        if options.target.is_dir():
            shutil.copytree(options.target, copy)
        else:
            shutil.copyfile(options.target, copy)
        flags = [str(copy), *options.flags]
        covers = [timed([options.lariat, "cover", *flags, "--format", "json"]) for _ in range(3)]
        mutants = json.loads(covers[0][1].stdout)["mutants"]
        plain, differing = 0.0, 0
        for mutant in mutants:
            file = Path(mutant["file"])
            text = file.read_text()
            file.write_text(edited(text, mutant))
            seconds, done = timed([options.lariat, "check", *flags, "--max-states", MOST_STATES])
            file.write_text(text)
            plain += seconds
            is_vacuous = mutant["caught_as"] == "vacuity"
            if mutant["status"] not in STATUSES.get(done.returncode, ()) or is_vacuous != (
                done.returncode == 3
            ):
                differing += 1
                print(f"check exits with {done.returncode} on {mutant | {'run': None}}")
    ours, counts = min(it[0] for it in covers), dict(Counter(it["status"] for it in mutants))
    print(f"{len(mutants)} mutants, {counts}: {ours:.2f} s against {plain:.2f} s", end="")
    print(f" ({plain / ours:.1f}x); {differing} statuses differ")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
