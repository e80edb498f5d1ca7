#!/usr/bin/env python3
"""Hold Lariat against Spin on random Promela programs: state counts, assertions, deadlocks, LTL."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import Generator

MOST_STATES = 100_000
PAN = ["./pan", "-n", "-w18", f"-m{4 * MOST_STATES}"]
GCC = ["gcc", "-O0", "-w", "-DNOREDUCE", "-o", "pan", "pan.c"]

Answers = dict[str, str]


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )


def ask_lariat(lariat: str, folder: Path) -> Answers | None:
    """Gives nothing for a program that is too large, or that Spin's search would not come back from."""
    flags = ["model.pml", "--format", "json", "--threads", "1"]
    explored = run(
        [lariat, "explore", *flags, "--no-reduce", "--max-states", str(MOST_STATES)], folder
    )
    if not explored.stdout:
        return {"error": explored.stderr}
    graph = json.loads(explored.stdout)
    if not graph["complete"]:
        return None
    checked = run([lariat, "check", *flags, "--vacuity", "off"], folder)
    if not checked.stdout:
        return {"error": checked.stderr}
    verdicts = {
        result["name"]: result["verdict"] for result in json.loads(checked.stdout)["results"]
    }
    return {"states": str(graph["states"]), **verdicts}


def verdict(report: str) -> str:
    return "holds" if "errors: 0" in report else "violated"


def ask_spin(folder: Path, *, has_formula: bool) -> Answers | None:
    """Gives nothing for a program that Spin refuses, as for a loop of one statement that does nothing."""
    if run(["spin", "-a", "-o1", "-o2", "-o3", "model.pml"], folder).returncode:
        return None
    if run([*GCC, "-DSAFETY", "-DNOCLAIM"], folder).returncode:
        return None
    report = run([*PAN, "-A", "-E"], folder).stdout
    stored = re.search(r"(\d+) states, stored", report)
    if not stored or "errors: 0" not in report or "depth too small" in report:
        return None
    answers = {
        "states": stored[1],
        "assert": verdict(run([*PAN, "-E"], folder).stdout),
        "deadlock": verdict(run([*PAN, "-A"], folder).stdout),
    }
    if has_formula:
        run(GCC, folder).check_returncode()
        answers["ltl:f"] = verdict(run([*PAN, "-a"], folder).stdout)
    return answers


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=40, help="how many programs to compare")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    options = parser.parse_args()
    for peer in "spin", "gcc":
        if not shutil.which(peer):
            sys.exit(f"{peer} is not installed")
    lariat = str(Path(options.lariat).resolve())

    compared = differing = 0
    for seed in range(options.seed, options.seed + 2 * options.count + 10):
        has_formula = seed % 5 == 0
        # pan cannot tell an assertion in the model from one in the claim, and its claims miss timeouts.
        without = ("assert", "timeout", "priority") if has_formula else ()
        generator = Generator(seed, like_spin=True, without=without)
        text = generator.program() + (f"ltl f {{ {generator.formula()} }}\n" if has_formula else "")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "model.pml").write_text(text)
            ours = ask_lariat(lariat, folder)
            theirs = ask_spin(folder, has_formula=has_formula) if ours else None
        if theirs is None:
            continue
        compared += 1
        if ours != theirs:
            differing += 1
            print(f"seed {seed}: Lariat says {ours}, Spin says {theirs}\n{text}", flush=True)
        if compared == options.count:
            break
    print(
        f"{compared - differing} of {compared} programs agree with Spin; {seed + 1 - options.seed} were made"
    )
    return int(differing > 0 or compared < options.count)


if __name__ == "__main__":
    sys.exit(main())
