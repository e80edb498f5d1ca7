#!/usr/bin/env python3
"""Hold Lariat against Spin on random Promela programs: counts of states and of errors, verdicts."""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import Generator

MOST_STATES = 100_000
MOST_RUNS = 200
PAN = ["./pan", "-n", "-w18", f"-m{4 * MOST_STATES}"]
GCC = ["gcc", "-O0", "-w", "-DNOREDUCE", "-o", "pan", "pan.c"]

Answers = dict[str, str]


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )


def ask_lariat(lariat: str, folder: Path, program: str, formula: str) -> Answers | None:
    """Gives nothing for a program that is too large, or that Spin's search would not come back from."""
    (folder / "model.pml").write_text(program)
    flags = ["model.pml", "--format", "json", "--threads", "1"]
    explored = run(
        [lariat, "explore", *flags, "--no-reduce", "--max-states", str(MOST_STATES)], folder
    )
    if not explored.stdout:
        return {"error": explored.stderr}
    graph = json.loads(explored.stdout)
    if not graph["complete"]:
        return None
    listing = ["--only", "assert,deadlock", "--all", "--max-runs", str(MOST_RUNS)]
    verdicts = {}
    for result in json.loads(run([lariat, "check", *flags, *listing], folder).stdout)["results"]:
        runs = bool(result["counterexample"]) + len(result.get("more_counterexamples", []))
        verdicts[f"{result['name']} runs"] = str(runs)
    (folder / "model.pml").write_text(program + formula)
    checked = run([lariat, "check", *flags, "--vacuity", "off"], folder)
    if not checked.stdout:
        return {"error": checked.stderr}
    for result in json.loads(checked.stdout)["results"]:
        verdicts[result["name"]] = result["verdict"]
        if any(finding["code"] == "differs-from-spin" for finding in result["findings"]):
            verdicts[f"{result['name']} warns"] = "yes"
    return {"states": str(graph["states"]), **verdicts}


def verdict(report: str) -> str:
    return "holds" if "errors: 0" in report else "violated"


def errors(report: str) -> str:
    found = re.search(r"errors: (\d+)", report)
    return str(min(int(found[1]), MOST_RUNS)) if found else report


def compile_pan(folder: Path, text: str, flags: list[str]) -> bool:
    (folder / "spin.pml").write_text(text)
    generated = run(["spin", "-a", "-o1", "-o2", "-o3", "spin.pml"], folder)
    return not generated.returncode and not run([*GCC, *flags], folder).returncode


def ask_spin(folder: Path, program: str, formula: str) -> Answers | None:
    """Gives nothing for a program that Spin refuses, as for a loop of one statement that does nothing."""
    # In Spin a label that a formula names changes every check, so the formula is left out at first.
    has_accept = "accept" in program
    if not compile_pan(folder, program, [] if has_accept else ["-DSAFETY"]):
        return None
    report = run([*PAN, "-A", "-E"], folder).stdout
    if re.search("non-determinism in|event_trace error", report):
        return {"assert": "violated"}
    stored = re.search(r"(\d+) states, stored", report)
    if not stored or "errors: 0" not in report or "depth too small" in report:
        return None
    answers = {
        "states": stored[1],
        "assert": verdict(run([*PAN, "-E"], folder).stdout),
        "deadlock": verdict(run([*PAN, "-A"], folder).stdout),
    }
    # pan does not go on after the errors of a D_proctype or a trace as it does after others.
    if not re.search("D_proctype|trace", program):
        for name, other in ("assert", "-E"), ("deadlock", "-A"):
            answers[f"{name} runs"] = errors(run([*PAN, "-e", "-c0", other], folder).stdout)
    if has_accept:
        answers["accept"] = verdict(run([*PAN, "-a", "-A", "-E"], folder).stdout)
    if "progress" in program and compile_pan(folder, program, ["-DNP"]):
        answers["progress"] = verdict(run([*PAN, "-l", "-A", "-E"], folder).stdout)
    if formula and compile_pan(folder, program + formula, []):
        answers["ltl:f"] = verdict(run([*PAN, "-a"], folder).stdout)
    return answers


def remembered(cache: Path | None, folder: Path, program: str, formula: str) -> Answers | None:
    if cache is None:
        return ask_spin(folder, program, formula)
    entry = cache / hashlib.sha256((program + formula).encode()).hexdigest()
    if not entry.exists():
        cache.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps(ask_spin(folder, program, formula)))
    answers: Answers | None = json.loads(entry.read_text())
    return answers


def agree(ours: Answers, theirs: Answers) -> bool:
    """Spin overlooks some accept labels inside `atomic`, of which Lariat warns."""
    excused = {"accept"} if ours.get("accept") == "violated" and "accept warns" in ours else set()
    return all(ours.get(name) == answer for name, answer in theirs.items() if name not in excused)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=32, help="how many programs to compare")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    parser.add_argument("--cache", type=Path, help="a folder that keeps Spin's answers")
    options = parser.parse_args()
    for peer in "spin", "gcc":
        if not shutil.which(peer):
            sys.exit(f"{peer} is not installed")
    lariat = str(Path(options.lariat).resolve())

    compared = differing = 0
    for seed in range(options.seed, options.seed + 2 * options.count + 10):
        has_formula = seed % 5 == 0
        # pan cannot tell an assertion in the model from one in the claim, and its claims miss timeouts.
        # Nor can it tell their accept labels, or their other errors.
        unfit = ("assert", "timeout", "priority", "liveness", "D_proctype", "trace")
        without = unfit if has_formula else ()
        generator = Generator(seed, like_spin=True, without=without)
        program = generator.program()
        formula = f"ltl f {{ {generator.formula()} }}\n" if has_formula else ""
        text = program + formula
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            ours = ask_lariat(lariat, folder, program, formula)
            theirs = remembered(options.cache, folder, program, formula) if ours else None
        if ours is None or theirs is None:
            continue
        compared += 1
        if not agree(ours, theirs):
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
