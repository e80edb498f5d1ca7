#!/usr/bin/env python3
"""Translates files of formulas with Lariat and with Spot's `ltl2tgba -B`, and prints ratios.

Spot's `autfilt` counts both tools' automata, so that states and edges mean the same. Times are the
least processor time of a whole process that writes never claims. Products are those of `ltlcross`,
with the same random state spaces for both tools.
"""

import argparse
import csv
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path


def run(command: list[str], text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def timed(command: list[str], runs: int) -> tuple[float, str]:
    """The least time that the command takes, and its output."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times, output = [], ""
    for _ in range(runs):
        before = used()
        output = run(command)
        times.append(used() - before)
    return min(times), output


def sizes(claims: str) -> list[list[int]]:
    lines = run(["autfilt", "--merge-transitions", "--stats=%s %e %d"], claims).splitlines()
    return [list(map(int, line.split())) for line in lines]


def show(measure: str, mine: float, spots: float) -> None:
    print(f"  {measure:19} Lariat {mine:9.0f}  Spot {spots:9.0f}  ratio {mine / spots:.3f}")


def compare_products(lariat: str, path: Path, count: int) -> None:
    tools = [f"{shlex.quote(lariat)} translate --syntax spot", "ltl2tgba -B --spin"]
    tools = [f"{tool} -f %f > %O" for tool in tools]
    with tempfile.NamedTemporaryFile("r", suffix=".csv") as table:
        options = [f"--products={count}", "--no-checks", f"--csv={table.name}", "-F", str(path)]
        subprocess.run(["ltlcross", *options, *tools], capture_output=True, check=True)
        rows = list(csv.DictReader(table))
    for measure in ["product_states", "product_transitions"]:
        totals = [sum(float(row[measure]) for row in rows if row["tool"] == it) for it in tools]
        show(measure, *totals)


def compare(lariat: str, path: Path, runs: int, shows_losses: bool) -> None:
    formulas = [line for line in path.read_text().splitlines() if line.strip()]
    our_time, claims = timed([lariat, "translate", "--syntax", "spot", "-F", str(path)], runs)
    ours = sizes(claims)
    their_time, claims = timed(["ltl2tgba", "-B", "--spin", "-F", str(path)], runs)
    theirs = sizes(claims)
    rows = list(zip(formulas, ours, theirs, strict=True))
    print(f"{path.name}: {len(rows)} formulas")
    for at, measure in enumerate(["states", "edges", "deterministic"]):
        show(measure, sum(size[at] for size in ours), sum(size[at] for size in theirs))
    print(f"  seconds Lariat {our_time:8.3f}  Spot {their_time:8.3f}  {their_time / our_time:.1f}x")
    losses = [(mine[0], spots[0], formula) for formula, mine, spots in rows if mine[0] > spots[0]]
    wins = sum(mine[0] < spots[0] for _, mine, spots in rows)
    print(f"  fewer states on {wins} formulas, more on {len(losses)}")
    if shows_losses:
        for mine, spots, formula in sorted(losses, key=lambda loss: loss[1] - loss[0]):
            print(f"    {mine:4} against {spots:4}  {formula}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="a formula a line, in Spot's syntax")
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--losses", action="store_true", help="list where Spot has fewer states")
    parser.add_argument("--products", type=int, default=0, help="state spaces for each formula")
    arguments = parser.parse_args()
    for path in arguments.files:
        compare(arguments.lariat, path, arguments.runs, arguments.losses)
        if arguments.products:
            compare_products(arguments.lariat, path, arguments.products)


if __name__ == "__main__":
    main()
