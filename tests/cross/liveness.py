#!/usr/bin/env python3
"""Under fairness of all kinds, assumptions, claims and `X`, reduction must change no result.

The programs are made to tell fair runs from unfair ones. Their processes loop for ever and compete
for channels, flags and `timeout`, and most properties ask whether one of them gets its turn.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

MOST_STATES = "20000"
# For each check, its verdict and the codes and places of its findings.
Results = dict[str, tuple[str, list[str]]]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random = Random(seed)
        self.processes = random.choice([2, 3, 3, 4])
        least = random.choice([0, 0, 1, 1, 1])
        self.capacities = [random.randint(least, 2) for _ in range(random.choice([1, 1, 2]))]
        # Each program leans on a few kinds of statement, since one would often hide another.
        self.weights = [random.choice([0, 1, 4]) for _ in range(3)] + [random.choice([0, 0, 3]), 1]
        self.share_of_labels = random.choice([0, 0, 0.3])
        self.labels: list[str] = []
        self.sends = [random.random() < 0.5 for _ in range(self.processes)]

    def guard(self, process: int) -> str:
        pick = self.random.choice
        index = self.random.randrange(len(self.capacities))
        sends = self.sends[process] != (index == 1) != (self.random.random() < 0.1)
        operation = f"c{index}!{pick('01')}" if sends else f"c{index}?{pick('__x1')}"
        poll = f"{'nfull' if sends else 'nempty'}(c{index})" + pick(["", " && g"])
        kinds = [operation, pick([operation, poll]), pick(["g", "!g"]), "timeout", "x == 0"]
        return self.random.choices(kinds, self.weights)[0]

    def statement(self, process: int) -> str:
        pick = self.random.choice
        local = pick(["skip", "x = 1 - x", "x = 0", "if :: x = 0 :: LABEL x = 1 fi"])
        shared = pick(["g = 1 - g", "g = 0", "g = 1", "h = 1 - h"])
        text = pick([local, local, shared, self.guard(process)])
        return text.replace("LABEL ", self.label()) if "LABEL" in text else text

    def option(self, process: int) -> str:
        rest = [self.statement(process) for _ in range(self.random.choice([0, 1, 1, 2]))]
        text = "; ".join([self.guard(process), *rest])
        is_atomic = rest and self.random.random() < 0.15
        return self.label() + (f"atomic {{ {text} }}" if is_atomic else text)

    def label(self) -> str:
        """Now and then, a label that is to be fair."""
        if self.random.random() >= self.share_of_labels:
            return ""
        self.labels.append(f"fair{len(self.labels)}")
        return f"{self.labels[-1]}: "

    def proctype(self, process: int) -> str:
        options = " ".join(
            f":: {self.option(process)}" for _ in range(self.random.choice([1, 1, 2]))
        )
        if process == 0:
            again = self.random.choice(["", "; won = 0; goto start"])
            body = f"start: if {options} fi; progress: won = 1{again}"
        else:
            body = f"do {options} od"
        return f"active proctype p{process}() {{ bit x; {body} }}\n"

    def atom(self) -> str:
        return self.random.choice(["", "!"]) + self.random.choice(["won", "won", "h", "g"])

    def claim(self) -> str:
        """Any automaton, so most count steps."""
        names = [self.random.choice(["s", "accept"]) + str(at) for at in range(3)]
        states = ""
        for name in names:
            guards = [self.random.choice([self.atom(), "!won", "true"]) for _ in range(2)]
            edges = " ".join(f":: ({it}) -> goto {self.random.choice(names)}" for it in guards)
            states += f"{name}: if {edges} fi;\n"
        return f"never {{ {states} }}\n"

    def program(self) -> str:
        text = "bit g, h, won;\n"
        for index, capacity in enumerate(self.capacities):
            text += f"chan c{index} = [{capacity}] of {{ bit }};\n"
        return text + "".join(self.proctype(at) for at in range(self.processes))

    def properties(self) -> str:
        """What a property reads is never merged, so each program gets just one kind."""
        a, b, c = self.atom(), self.atom(), self.atom()
        formulas = self.random.choice(
            [
                ["<> won", "[]<> won"],
                ["<> won", "[] (won -> <> !won)"],
                ["<> won", f"[] ({a} -> <> {b})", f"<>[] {c}"],
                ["<> (won && X won)", "[] (won -> X X won)", "[]<> (!won && X won)"],
                [f"[] ({a} -> X {b})", f"<> ({a} && X {c})", f"[]<> ({b} <-> X {b})"],
                [f"<> ({a} <-> <> won)"],
                [],
            ]
        )
        blocks = "".join(f"ltl f{at} {{ {it} }}\n" for at, it in enumerate(formulas))
        return blocks or self.claim()

    def assumption(self) -> list[str]:
        texts = ["GF h", "GF !h -> GF won", "G(h -> F !h)", "G(h -> X !h)"]
        return ["--assume", self.random.choice(texts)] if self.random.random() < 0.15 else []


def check(lariat: str, model: Path, flags: list[str]) -> tuple[Results, int]:
    """The results, and the most states that one of them took."""
    line = [lariat, "check", str(model), "--format", "json", "--max-states", MOST_STATES, *flags]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False)
    if not done.stdout:
        return {"error": (f"exit {done.returncode}: {done.stderr}", [])}, 0
    results = json.loads(done.stdout)["results"]
    verdicts = {
        it["name"]: (it["verdict"], sorted(f"{f['code']} {f['ranges']}" for f in it["findings"]))
        for it in results
    }
    return verdicts, max(it["states"] for it in results)


def compare(lariat: str, folder: str, seed: int) -> Counter[str]:
    generator, tally = Generator(seed), Counter[str]()
    text = generator.program() + generator.properties()
    model = Path(folder, f"{seed}.pml")
    model.write_text(text)
    common = ["--threads", "1", "--skip", "assert,deadlock", *generator.assumption()]
    common += [f"--fair={label}" for label in generator.labels]
    unfair: Results = {}
    for fairness in ("none", "weak", "strong"):
        flags = [*common, "--fairness", fairness]
        plain, whole = check(lariat, model, [*flags, "--no-reduce"])
        if any(verdict == "unknown" for verdict, _ in plain.values()):
            return Counter()
        reduced, states = check(lariat, model, flags)
        if reduced != plain or "error" in plain:
            tally["differ"] += 1
            print(f"seed {seed}, {flags}: {reduced}, and plainly {plain}\n{text}", flush=True)
        unfair = unfair or plain
        tally.update(verdict for verdict, _ in plain.values())
        tally["need fairness"] += sum(it[0] != unfair[name][0] for name, it in plain.items())
        tally["smaller"] += states < whole and fairness != "none"
    return tally + Counter(programs=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=2000, help="how many programs to try")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        tallies = pool.map(lambda seed: compare(options.lariat, folder, seed), seeds)
        tally = sum(tallies, Counter[str]())
    print(
        f"{tally['programs']} programs, {tally['differ']} disagreements; {tally['holds']} checks"
        f" hold, {tally['need fairness']} of them only under fairness, and {tally['violated']} are"
        f" violated; {tally['smaller']} fair searches were reduced"
    )
    least = {"programs": 0.9, "need fairness": 0.2, "smaller": 0.8, "violated": 1}
    is_telling = all(tally[what] >= share * options.count for what, share in least.items())
    return int(tally["differ"] > 0 or not is_telling)


if __name__ == "__main__":
    sys.exit(main())
