#!/usr/bin/env python3
"""Holds Lariat's verdicts on random state graphs against Spot's, as read and as written back."""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ATOMS = ["a", "b", "c"]
FORMULAS_A_GRAPH = 12


def run(command: list[str], text: str | None = None, statuses: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode not in statuses:
        sys.exit(f"{shlex.join(command)} failed:\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


def label(rng: random.Random) -> str:
    """Mostly one valuation; sometimes a cube with open atoms, a choice, or nothing at all."""

    def cube(chance: float) -> str:
        given = [atom for atom in range(len(ATOMS)) if rng.random() < chance]
        return "&".join(rng.choice(["", "!", "!"]) + str(atom) for atom in given) or "t"

    shapes = [cube(1), cube(0.6), f"{cube(0.8)} | {cube(0.8)}", "f"]
    return rng.choices(shapes, [30, 6, 3, 1])[0]


def hoa(starts: list[int], states: list[str]) -> str:
    lines = ["HOA: v1", f"States: {len(states)}", *(f"Start: {start}" for start in starts)]
    lines += [f"AP: {len(ATOMS)} " + " ".join(f'"{atom}"' for atom in ATOMS)]
    return "\n".join([*lines, "Acceptance: 0 t", "--BODY--", *states, "--END--", ""])


def random_hoa(rng: random.Random) -> str:
    """Labels on states or on edges, with dead ends, as typed here or as Spot writes it."""
    count, is_on_states = rng.randint(1, 7), rng.random() < 0.5
    states = []
    for state in range(count):
        targets = rng.choices(range(count), k=rng.choice([0, 1, 1, 1, 1, 2, 2, 3]))
        if is_on_states:
            states.append(f"State: [{label(rng)}] {state}\n" + " ".join(map(str, targets)))
        else:
            states.append(f"State: {state}\n" + "\n".join(f"[{label(rng)}] {t}" for t in targets))
    text = hoa(rng.sample(range(count), min(count, rng.choice([1, 1, 2]))), states)
    style = rng.choice([None, "-H", "-Hk", "-Hi", "-Hl"])
    return run(["autfilt", style], text) if style else text


def random_actions(rng: random.Random) -> tuple[str, str]:
    """An Aldebaran file, and in HOA its sequences of actions, which end in silence."""
    count, names = rng.randint(3, 6), [*ATOMS, "tau"]
    sources = rng.choices(range(count), k=rng.randint(len(names), 2 * count))
    actions = names + rng.choices(names, k=len(sources) - len(names))
    edges = [(s, action, rng.randrange(count)) for s, action in zip(sources, actions, strict=True)]
    aut = f"des (0, {len(edges)}, {count})\n" + "".join(f'({s}, "{a}", {t})\n' for s, a, t in edges)

    def letter(action: str) -> str:
        return "&".join(f"{'' if atom == action else '!'}{at}" for at, atom in enumerate(ATOMS))

    states = []
    for state in range(count):
        own = [(a, t) for s, a, t in edges if s == state] or [("", state)]
        states.append(f"State: {state}\n" + "\n".join(f"[{letter(a)}] {t}" for a, t in own))
    return aut, hoa([0], states)


def spot_verdicts(graph: Path, formulas: list[str]) -> list[str]:
    # Spot's own simulation loses runs of some formulas, so the reference goes without it.
    translate = ["ltl2tgba", "-B", "--low", "--any", "-x", "simul=0", "--negate", "--name=%L"]
    negations = run([*translate, "-F", "-"], "\n".join(formulas))
    met = run(["autfilt", f"--intersect={graph}", "--stats=%M"], negations, (0, 1)).split()
    return ["violated" if str(line + 1) in met else "holds" for line in range(len(formulas))]


def flags(formulas: list[str]) -> list[str]:
    return [f"--ltl={formula}" for formula in formulas]


def has_initial_state(lariat: str, graph: Path) -> bool:
    command = [lariat, "check", str(graph), *flags(ATOMS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return "has no initial state" not in done.stderr


def lariat_verdicts(lariat: str, graph: Path, formulas: list[str]) -> list[str]:
    command = [lariat, "check", str(graph), "--syntax=spot", "--format=json", *flags(formulas)]
    if not has_initial_state(lariat, graph):
        # It is refused, and Spot must agree that it has no run that violates anything.
        return ["holds"] * len(formulas)
    return [result["verdict"] for result in json.loads(run(command, None, (0, 1, 3)))["results"]]


def compare(
    lariat: str, graph: Path, reference: Path, formulas: list[str], tally: Counter[str]
) -> None:
    expected = spot_verdicts(reference, formulas)
    found = {"Lariat on the graph": lariat_verdicts(lariat, graph, formulas)}
    for kind in ["hoa", "dot"] if has_initial_state(lariat, graph) else []:
        copy = graph.with_name(f"copy.{kind}")
        run([lariat, "explore", str(graph), f"--format={kind}", "-o", str(copy), *flags(ATOMS)])
        found[f"Lariat on its own {kind}"] = lariat_verdicts(lariat, copy, formulas)
        if kind == "hoa":
            found["Spot on Lariat's hoa"] = spot_verdicts(copy, formulas)
    for judge, verdicts in found.items():
        for formula, ours, theirs in zip(formulas, verdicts, expected, strict=True):
            if ours != theirs:
                sys.exit(f"{formula}: {judge} says {ours}, Spot {theirs}\n{graph.read_text()}")
    tally.update(expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--graphs", type=int, default=250)
    options = parser.parse_args()
    rng, count = random.Random(options.seed), options.graphs * FORMULAS_A_GRAPH
    generate = ["randltl", f"-n{count}", f"--seed={options.seed}", "--tree-size=4..14", "-p"]
    formulas = run([*generate, *ATOMS]).splitlines()
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(options.graphs):
            graph = reference = Path(folder, "graph.hoa")
            if number % 5 == 4:
                graph = Path(folder, "graph.aut")
                for path, text in zip([graph, reference], random_actions(rng), strict=True):
                    path.write_text(text)
            else:
                graph.write_text(random_hoa(rng))
            compare(options.lariat, graph, reference, formulas[number :: options.graphs], tally)
    if min(tally["holds"], tally["violated"]) < count // 10:
        sys.exit(f"the verdicts are too one-sided to show much: {dict(tally)}")
    print(f"{options.graphs} graphs, {count} formulas, no dispute: {dict(tally)}")


if __name__ == "__main__":
    main()
