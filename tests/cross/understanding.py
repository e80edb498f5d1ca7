#!/usr/bin/env python3
"""Hold `explain`, `compare` and the lints on whole suites against Spot, on random formulas."""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SHAPES = [
    "G({0} -> F {1})",
    "G({0} -> X !{1})",
    "G({0} -> ({1} U {2}))",
    "G !({0} & {1})",
    "!{0} W {1}",
    "G F {0} -> G F {1}",
    "G F {0}",
    "F G !{0}",
]

# A question, Lariat's answer and Spot's.
Answers = Iterator[tuple[str, object, object]]


def ask(lariat: Path, *words: str) -> dict[str, Any]:
    done = subprocess.run([lariat, *words, "--format", "json"], capture_output=True, check=False)
    assert done.returncode in (0, 1), done
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


def spot_keeps(formula: str, flag: str) -> bool:
    done = subprocess.run(["ltlfilt", "-q", "-f", formula, flag], capture_output=True, check=False)
    assert done.returncode in (0, 1), done
    return done.returncode == 0


def is_unsatisfiable(*formulas: str) -> bool:
    return spot_keeps(" & ".join(["1", *(f"({it})" for it in formulas)]), "--equivalent-to=0")


def alone(lariat: Path, formula: str, other: str) -> Answers:
    found = ask(lariat, "explain", formula)
    for kind, value in found["class"].items():
        yield kind, value, spot_keeps(formula, f"--{kind}")
    yield "stuttering", found["stutter_invariant"], spot_keeps(formula, "--stutter-invariant")
    if found["pattern"]:
        yield "pattern", True, spot_keeps(formula, f"--equivalent-to={found['pattern']['formula']}")
    compared = ask(lariat, "compare", formula, other)
    yield "stronger", compared["only_a"] is None, is_unsatisfiable(formula, f"!({other})")
    yield "weaker", compared["only_b"] is None, is_unsatisfiable(other, f"!({formula})")


def together(lariat: Path, formulas: list[str], suite: Path) -> Answers:
    tables = (f"[[property]]\nname = '{at}'\nltl = '{it}'\n" for at, it in enumerate(formulas))
    suite.write_text("".join(tables), encoding="utf-8")
    *results, consistency = ask(lariat, "test", str(suite))["results"]
    yield "conflict", bool(consistency["findings"]), is_unsatisfiable(*formulas)
    if consistency["findings"]:
        names = re.findall(r"\d+", consistency["findings"][0]["message"])
        core = [formulas[int(name)] for name in names]
        smaller = (is_unsatisfiable(*core[:at], *core[at + 1 :]) for at in range(len(core)))
        yield "minimal conflict", True, is_unsatisfiable(*core) and not any(smaller)
        return
    kept = dict(enumerate(formulas))
    for at, formula in reversed(list(enumerate(formulas))):
        codes = {finding["code"] for finding in results[at]["findings"]}
        if trigger := re.match(r"G\((\w) ->|(G F \w) ->", formula):
            is_forbidden = is_unsatisfiable(*formulas, f"F({trigger[1] or trigger[2]})")
            yield "forbidden trigger", "forbidden-trigger" in codes, is_forbidden
        if "forbidden-trigger" not in codes:
            others = [other for number, other in kept.items() if number != at]
            is_implied = is_unsatisfiable(*others, f"!({formula})")
            yield "implied", "implied-property" in codes, is_implied
            if is_implied:
                del kept[at]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", type=Path, default="target/release/lariat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=80)
    arguments = parser.parse_args()
    lariat, chance = arguments.lariat.resolve(), random.Random(arguments.seed)
    command = ["randltl", "a", "b", "c", "-p", "--tree-size=4..14", f"--seed={arguments.seed}"]
    formulas = subprocess.check_output([*command, f"-n{arguments.count}"], text=True).splitlines()
    asked: Counter[str] = Counter()
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        for formula in formulas:
            other = chance.choice(formulas)
            suite = [chance.choice(SHAPES).format(*chance.sample("abcd", 3)) for _ in range(5)]
            for subject, answers in [
                ([formula, other], alone(lariat, formula, other)),
                (suite, together(lariat, suite, Path(folder) / "lariat.toml")),
            ]:
                for question, ours, theirs in answers:
                    asked[f"{question}: {theirs}"] += 1
                    if ours != theirs:
                        print(f"{question} of {subject}: {ours}, but Spot says {theirs}")
                        faults += 1
    print(", ".join(f"{what} × {count}" for what, count in sorted(asked.items())))
    print(f"{asked.total()} answers, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
