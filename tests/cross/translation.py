#!/usr/bin/env python3
"""Holds Lariat's automata against Spot's `ltlcross`, and its never claims against real Spin."""

import argparse
import random
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

# Spot's own simulation loses runs of some formulas, so the reference goes without it.
REFERENCE = "ltl2tgba -B --low --any -x simul=0 -f %f > %O"
SETTINGS = ["--format never", "--format hoa", "--format hoa --type tgba", "--format hoa -D"]
GPVW_SETTINGS = ["--algorithm gpvw --format never", "--algorithm gpvw --format hoa --type tgba"]
# Among thousands of formulas there is one on which the published tableau passes its limits.
MOST_FOR_GPVW = 1000
ATOMS = ["a", "b", "c"]

# Each has a violation on a run that stops, which `pan -a -f` finds only with some claims.
STOPPING = [
    ("G F a -> G F b", ["a"]),
    ("F G !a", ["a"]),
    ("(G F a & G F b) -> G F c", ["a", "b"]),
    ("(G F a & G F b) -> G(a -> F c)", ["a", "b"]),
    ("G(a -> F b)", ["a"]),
    ("!G F(a & X a)", ["a"]),
    ("!G F(a <-> X X X a)", ["b"]),
    ("!(G F(a & X b) & G F(c & X X a))", ["a", "b", "c"]),
    ("!G(a -> F(b & X F a))", ["a", "b"]),
]


def run(command: list[str], folder: Path | None = None, text: str | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, input=text, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


def random_formulas(count: int, seed: int, sizes: str, atoms: list[str]) -> str:
    return run(["randltl", f"-n{count}", f"--seed={seed}", f"--tree-size={sizes}", "-r0", *atoms])


def cross(lariat: str, formulas: str, settings: list[str]) -> None:
    ours = f"{shlex.quote(lariat)} translate --syntax spot -f %f"
    tools = [REFERENCE] + [f"{ours} {setting} > %O" for setting in settings]
    command = ["ltlcross", "--quiet", "--stop-on-error", "--products=0", "-F", "-", *tools]
    with tempfile.TemporaryDirectory() as folder:
        run(command, Path(folder), formulas)
    print(f"ltlcross: {len(formulas.splitlines())} formulas, no fault with {', '.join(settings)}")


def compare_stuttering(lariat: str, formulas: str) -> None:
    invariant = set(run(["ltlfilt", "--stutter-invariant", "--format=%L"], text=formulas).split())
    claims = run([lariat, "translate", "--syntax", "spot", "-F", "-"], text=formulas)
    headers = re.findall(r"/\*.*?\*/", claims, re.DOTALL)
    for line, (formula, header) in enumerate(zip(formulas.splitlines(), headers, strict=True), 1):
        if "Unless" not in header and ("NOREDUCE" in header) == (str(line) in invariant):
            sys.exit(f"Spot and Lariat disagree on the stutter invariance of {formula}")
    print(f"stutter invariance: {len(headers)} formulas, {len(invariant)} invariant, no dispute")


def compare_determinism(lariat: str, formulas: str) -> None:
    """A formula has a deterministic Büchi automaton exactly if it is a recurrence property."""
    exists = set(run(["ltlfilt", "--recurrence", "--format=%L"], text=formulas).split())
    command = [lariat, "translate", "--syntax=spot", "--deterministic", "--format=stats", "-F-"]
    done = subprocess.run(command, input=formulas, capture_output=True, text=True, check=True)
    lines = enumerate(done.stdout.splitlines(), 1)
    found = {str(number) for number, line in lines if "deterministic=true" in line}
    denied = set(re.findall(r"automaton exists.*\n *--> <stdin>:(\d+)", done.stderr))
    if disputed := (found - exists) | (denied & exists):
        sys.exit(f"Spot and Lariat disagree on determinism in lines {sorted(disputed)}")
    if not found or not denied:
        sys.exit(f"--deterministic gave only one kind of answer:\n{done.stderr[:1000]}")
    print(f"determinism: {len(found)} of {len(exists)} found, {len(denied)} rightly denied")


def read_automata(lariat: str, formulas: str, seed: int) -> None:
    """Reduces Spot's random automata with `--from`, and compares monitors."""
    generalised = ["-A", "generalized-Buchi 0..3", "-Q1..7", "-e0.3", "-a0.4"]
    automata = run(["randaut", "-n60", f"--seed={seed}", *generalised, *ATOMS])
    reduce = f"{shlex.quote(lariat)} translate --from"
    tools = [f"{reduce} %H --type tgba > %O", f"{reduce} %H > %O"]
    run(["autcross", "--quiet", "--language-preserved", *tools], text=automata)
    claims = run(["autfilt", "-B"], text=automata)
    run(["autcross", "--quiet", "--language-preserved", f"{reduce} %S > %O"], text=claims)
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = Path(name, "ours.hoa"), Path(name, "theirs.hoa")
        for formula in formulas.splitlines()[:60]:
            monitor = ["--type=monitor", "--format=hoa", "--syntax=spot", "-f", formula]
            ours.write_text(run([lariat, "translate", *monitor]))
            buchi = run(["ltl2tgba", "-B", "--low", "--any", "-x", "simul=0", "-f", formula])
            trimmed = run(["autfilt", "--remove-dead-states", "--small", "--low"], text=buchi)
            theirs.write_text(run(["autfilt", "--strip-acceptance"], text=trimmed))
            run(["autfilt", str(ours), f"--equivalent-to={theirs}"])
    print("autcross: 60 automata reduced with no fault; 60 monitors equivalent to Spot's")


def model_of(prefix: list[list[str]], cycle: list[list[str]]) -> str:
    """A model whose one run is this trace. With a cycle of one step, the run stops there."""

    def values(step: list[str]) -> list[str]:
        return [f"{atom} = {int(atom in step)}" for atom in ATOMS]

    first, *later = prefix + cycle
    body = [f"d_step {{ {'; '.join(values(step))} }}" for step in later]
    if len(cycle) > 1:
        turn = "; ".join(f"d_step {{ {'; '.join(values(step))} }}" for step in cycle)
        body.append(f"do :: {turn} od")
    return f"bool {', '.join(values(first))};\nactive proctype P() {{ {'; '.join(body)} }}\n"


def try_in_spin(lariat: str, formula: str, prefix: list[list[str]], cycle: list[list[str]]) -> bool:
    """Whether the run violates the formula, on which Spin and the direct evaluator must agree."""
    steps = ["; ".join(" & ".join(step) or "-" for step in part) for part in (prefix, cycle)]
    trace = f"{steps[0]}; cycle{{{steps[1]}}}"
    value = subprocess.run(
        [lariat, "eval", formula, trace], capture_output=True, text=True, check=False
    )
    is_violated = {"true\n": False, "false\n": True}[value.stdout]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        claim = run([lariat, "translate", "--negate", formula])
        (folder / "model.pml").write_text(model_of(prefix, cycle) + claim)
        run(["spin", "-a", "model.pml"], folder)
        reduction = ["-DNOREDUCE"] if "-DNOREDUCE" in claim else []
        run(["gcc", "-w", "-O0", *reduction, "-o", "pan", "pan.c"], folder)
        for flags in (["-a"], ["-a", "-f"]):
            report = run(["./pan", "-w10", *flags], folder)
            if ("errors: 0" not in report) != is_violated:
                sys.exit(f"pan {' '.join(flags)} is wrong about {formula} on {trace}:\n{claim}")
    return is_violated


def claims_in_spin(lariat: str, count: int, seed: int) -> None:
    chance = random.Random(seed)

    def steps(most: int) -> list[list[str]]:
        return [chance.sample(ATOMS, chance.randint(0, 3)) for _ in range(chance.randint(1, most))]

    formulas = random_formulas(count, seed, "8..16", ATOMS).splitlines()
    formulas += ["G(b -> O a)", "G(a -> F[1..2] b)", "G F(a S Y c)"]
    cases: list[tuple[str, list[list[str]], list[list[str]]]]
    cases = [(formula, [[]], [last]) for formula, last in STOPPING]
    cases += [(formula, steps(3), steps(2)) for formula in formulas]
    violated = sum(try_in_spin(lariat, *case) for case in cases)
    print(f"Spin: {len(cases)} claims, {violated} matched, each as the direct evaluator says")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--formulas", type=int, default=300, help="random formulas for ltlcross")
    parser.add_argument("--claims", type=int, default=20, help="random claims to run in Spin")
    parser.add_argument("--file", type=Path, help="formulas for ltlcross, in place of random ones")
    arguments = parser.parse_args()
    lariat = str(Path(arguments.lariat).resolve())
    if arguments.file:
        formulas = arguments.file.read_text()
    else:
        formulas = random_formulas(arguments.formulas, arguments.seed, "8..22", [*ATOMS, "d"])
    cross(lariat, formulas, SETTINGS)
    cross(lariat, "\n".join(formulas.splitlines()[:MOST_FOR_GPVW]), GPVW_SETTINGS)
    compare_stuttering(lariat, formulas)
    compare_determinism(lariat, formulas)
    read_automata(lariat, formulas, arguments.seed)
    claims_in_spin(lariat, arguments.claims, arguments.seed)


if __name__ == "__main__":
    main()
