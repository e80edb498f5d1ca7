#!/usr/bin/env python3
"""Hold `lariat print` against Spin and Spot: each must read the formula as `lariat eval` does."""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = ["a", "Fault", "Up"]
PREDICATES = [
    "x < -1",
    "x - -1 > y",
    "-x == y",
    "abs(x - y) <= 1",
    "min(x, y) == -2",
    "max(x, y, 0) > 1",
    "x % 2 != 0",
    "x - (y - 1) * 2 >= 0",
]
UNARY = ["!", "F", "G"]
BINARY = ["&", "|", "->", "<->", "xor", "U", "W", "R", "M"]
STEPS_COUNTED = (["X", "X[2]", "F[1..3]", "G[0..2]"], ["U[0..2]", "U[1..2]"])

Step = dict[str, int]
Run = tuple[list[Step], list[Step]]


def run(command: list[str], folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "rror:" not in done.stdout, done
    return done.stdout.strip()


def formula(chance: random.Random, depth: int, atoms: list, unary: list, binary: list) -> str:
    if depth == 0:
        return f"({chance.choice(atoms)})"
    left, right = (formula(chance, d, atoms, unary, binary) for d in (depth - 1, depth // 2))
    operator = chance.choice(unary + binary)
    return f"({operator} {left})" if operator in unary else f"({left} {operator} {right})"


def some_run(chance: random.Random) -> Run:
    def step() -> Step:
        flags = {name: chance.randint(0, 1) for name in FLAGS}
        return flags | {name: chance.randint(-2, 2) for name in "xy"}

    return [step() for _ in range(2)], [step() for _ in range(chance.randint(1, 3))]


def written(steps: Run, numbers: str) -> str:
    def step(it: Step) -> str:
        flags = [name if it[name] else f"!{name}" for name in FLAGS]
        return " & ".join(flags + [f"{name} = {it[name]}" for name in numbers])

    prefix, cycle = ("; ".join(map(step, part)) for part in steps)
    return f"{prefix}; cycle{{{cycle}}}"


def holds(lariat: str, text: str, steps: Run) -> bool:
    command = [lariat, "eval", text, written(steps, "xy")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return {"true\n": True, "false\n": False}[done.stdout]


def model(steps: Run) -> str:
    def assigned(step: Step) -> str:
        return f"d_step {{ {'; '.join(f'{name} = {value}' for name, value in step.items())} }}"

    (first, second), cycle = steps
    names = ", ".join(f"{name} = {value}" for name, value in first.items())
    turn = "; ".join(map(assigned, cycle))
    return f"int {names};\nactive proctype P() {{ {assigned(second)}; do :: {turn} od }}\n"


def in_spin(lariat: str, chance: random.Random, count: int) -> int:
    """Tries formulas on one run, both as `ltl` blocks and through `spin -f`."""
    steps, faults = some_run(chance), 0
    texts = [formula(chance, 2, FLAGS + PREDICATES, UNARY, BINARY) for _ in range(count)]
    claims = ""
    for at, text in enumerate(texts):
        printed = run([lariat, "print", "--for", "spin", text])
        claim = run(["spin", "-f", f"!({printed})"]).replace("never ", f"never f{at} ", 1)
        claims += f"ltl b{at} {{ {printed} }}\n{claim}\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.pml").write_text(model(steps) + claims)
        run(["spin", "-a", "model.pml"], folder)
        run(["gcc", "-w", "-O0", "-DNOREDUCE", "-o", "pan", "pan.c"], folder)
        for at, text in enumerate(texts):
            for claim in (f"b{at}", f"f{at}"):
                report = run(["./pan", "-a", "-w10", "-N", claim], folder)
                if ("errors: 0" in report) != holds(lariat, text, steps):
                    print(f"Spin's {claim} differs on {text} and {written(steps, 'xy')}")
                    faults += 1
    return faults


def in_spot(lariat: str, chance: random.Random) -> int:
    text = formula(chance, 3, FLAGS, UNARY + STEPS_COUNTED[0], BINARY + STEPS_COUNTED[1])
    steps, printed = some_run(chance), run([lariat, "print", "--for", "spot", text])
    word = written(steps, "").replace("Fault", '"Fault"').replace("Up", '"Up"')
    command = ["ltlfilt", "-q", "-f", printed, f"--accept-word={word}"]
    status = subprocess.run(command, check=False).returncode
    if status == (0 if holds(lariat, text, steps) else 1):
        return 0
    print(f"Spot differs on {text}, printed as {printed}, and {word}")
    return 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", type=Path, default="target/release/lariat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    lariat, chance = str(arguments.lariat.resolve()), random.Random(arguments.seed)
    faults = sum(in_spot(lariat, chance) for _ in range(arguments.count))
    faults += sum(in_spin(lariat, chance, 20) for _ in range(0, arguments.count, 20))
    print(f"{arguments.count} formulas for each of Spot and Spin, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
