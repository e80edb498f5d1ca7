#!/usr/bin/env python3
"""Hold the catalogue's 55 Dwyer patterns against Spot's `genltl --dac-patterns`.

Each formula must be equivalent to Spot's. Where an entry has an erratum, the formula that it
quotes as published must be, and its own must not. Spot also judges every example trace.
"""

import argparse
import json
import re
import subprocess
import sys
from itertools import permutations
from typing import Any


def output(*command: str, stdin: str | None = None) -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    # ltlfilt exits 1 when it keeps no formula.
    if done.returncode not in (0, 1) or done.stderr:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def is_equivalent(formula: str, listed: str) -> bool:
    """Whether some renaming of the formula's atoms to Spot's p0, p1, ... makes the two agree."""
    atoms = sorted(set(re.findall(r"[a-z]+", formula)))
    template = re.sub(r"[a-z]+", lambda atom: f"p{{{atoms.index(atom[0])}}}", formula)
    renamings = "".join(template.format(*order) + "\n" for order in permutations(range(len(atoms))))
    return bool(output("ltlfilt", "-F-", "-n1", "--equivalent-to", listed, stdin=renamings))


def spot_word(trace: str, atoms: list[str]) -> str:
    """A trace with its false atoms spelt out, as Spot needs them."""

    def letter(step: re.Match[str]) -> str:
        named = re.findall(r"\w+", step[0])
        return "&".join(atom if atom in named else f"!{atom}" for atom in atoms)

    prefix, cycle = trace.removesuffix("}").split("cycle{")
    prefix, cycle = (re.sub(r"[^; ][^;]*", letter, part) for part in (prefix, cycle))
    return f"{prefix}cycle{{{cycle}}}"


def faults(entry: dict[str, Any], listed: str) -> list[str]:
    found = []
    if entry["published"] is None:
        if not is_equivalent(entry["formula"], listed):
            found.append(f"differs from {listed}")
    elif not is_equivalent(entry["published"], listed):
        found.append(f"misquotes {listed}")
    elif is_equivalent(entry["formula"], listed):
        found.append("has an erratum, but is equivalent")
    atoms = [argument["name"] for argument in entry["arguments"]]
    flags = [f"--accept-word={spot_word(trace, atoms)}" for trace in entry["accepts"]]
    flags += [f"--reject-word={spot_word(trace, atoms)}" for trace in entry["rejects"]]
    if not output("ltlfilt", "-f", entry["formula"], *flags):
        found.append("Spot judges one of its traces otherwise")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    catalogue = json.loads(output(parser.parse_args().lariat, "patterns", "--format", "json"))
    entries = {entry["number"]: entry for entry in catalogue["patterns"]}
    published = output("genltl", "--dac-patterns").splitlines()
    failed = 0
    for number, listed in enumerate(published, 1):
        entry = entries[number]
        for fault in faults(entry, listed):
            print(f"{number} {entry['name']} {entry['scope']}: {fault}")
            failed += 1
    errata = sum(entry["published"] is not None for entry in catalogue["patterns"])
    print(f"{len(published)} patterns, {errata} with an erratum, {failed} faults")
    return 1 if failed or len(published) != 55 else 0


if __name__ == "__main__":
    sys.exit(main())
