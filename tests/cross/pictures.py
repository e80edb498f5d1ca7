#!/usr/bin/env python3
"""Checks, from Graphviz's own geometry, that no label of an automaton covers another or a state.

It draws the catalogue, the formulas of the literature that Spot's `genltl` knows, and their
negations: plain, with acceptance on edges, with long atoms, and with the formulas of the states.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

LITERATURE = [f"--{name}-patterns" for name in ["dac", "eh", "sb", "hkrss", "p"]]
OWN = ["G(grant -> O req) & G(req -> F[0..3] ack)", "G F(kias <= 90) -> G F(kias > 100)"]
SETTINGS = [[], ["--type=tgba"], ["--state-formulas"]]
# Lariat refuses to draw more, since nobody could read the picture.
MOST_EDGES = 400
# How far letters reach above and below their baseline, for a size of 1.
ASCENT, DESCENT = 0.8, 0.2


class Box(NamedTuple):
    owner: str
    left: float
    right: float
    bottom: float
    top: float


def run(command: list[str], text: str | None = None) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def boxes(owner: str, drawing: list[dict[str, Any]]) -> Iterator[Box]:
    size = 0.0
    for step in drawing:
        if step["op"] == "F":
            size = step["size"]
        elif step["op"] == "T" and step["text"].strip():
            (x, y), width = step["pt"], step["width"]
            left = x - width * {"l": 0, "c": 0.5, "r": 1}[step["align"]]
            yield Box(owner, left, left + width, y - DESCENT * size, y + ASCENT * size)
        elif step["op"] in "eE":
            x, y, across, up = step["rect"]
            yield Box(owner, x - across, x + across, y - up, y + up)
        elif step["op"] in "bBpP":
            xs, ys = zip(*step["points"], strict=True)
            yield Box(owner, min(xs), max(xs), min(ys), max(ys))


def overlaps(graph: dict[str, Any]) -> set[str]:
    found = list(boxes("the legend", graph.get("_ldraw_", [])))
    for node in graph["objects"]:
        found += boxes(f"state {node['name']}", node.get("_draw_", []) + node.get("_ldraw_", []))
    for edge in graph["edges"]:
        tail, head = (graph["objects"][edge[end]]["name"] for end in ["tail", "head"])
        found += boxes(f"the label of {tail} -> {head}", edge.get("_ldraw_", []))
    return {
        f"{a.owner} and {b.owner}"
        for a, b in combinations(found, 2)
        if a.owner != b.owner
        and min(a.right, b.right) > max(a.left, b.left)
        and min(a.top, b.top) > max(a.bottom, b.bottom)
    }


def laid_out(dots: list[str], program: str) -> Iterator[dict[str, Any]]:
    text, decoder, at = run([program, "-Tjson"], "".join(dots)), json.JSONDecoder(), 0
    for _ in dots:
        graph, at = decoder.raw_decode(text, text.index("{", at))
        yield graph


def with_long_atoms(formula: str) -> str:
    """Every other atom becomes a long name, and the rest comparisons that are long or short."""
    forms = ["request_was_granted_{}", "(altitude_{} - ground_level >= 10000)", "ok{}", "(n{} < 5)"]
    return re.sub(r"\bp(\d+)", lambda atom: forms[int(atom[1]) % 4].format(atom[1]), formula)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--dot", default="dot")
    options = parser.parse_args()
    catalogue = json.loads(run([options.lariat, "patterns", "--format=json"]))["patterns"]
    literature = run(["genltl", "--full-parentheses", *LITERATURE])
    formulas = [entry["formula"].replace("..steps", "..3") for entry in catalogue]
    formulas += literature.splitlines() + OWN
    formulas = sorted({*formulas, *(f"!({formula})" for formula in formulas)})
    jobs = [(setting, formulas) for setting in SETTINGS]
    jobs.append(([], [with_long_atoms(formula) for formula in formulas if "p0" in formula]))
    faults = 0
    for setting, given in jobs:
        command = [options.lariat, "translate", "--format=dot", "-F-", *setting]
        dots = re.split(r"^(?=digraph)", run(command, "\n".join(given)), flags=re.MULTILINE)[1:]
        assert len(dots) == len(given)
        dots = [dot for dot in dots if dot.count(" -> ") <= MOST_EDGES]
        for graph in laid_out(dots, options.dot):
            if found := overlaps(graph):
                faults += 1
                print(f"{graph['name']} {setting}: {len(found)} overlaps, as of {min(found)}")
        print(f"{len(dots)} of {len(given)} automata drawn with {setting}")
    if faults:
        sys.exit(f"{faults} pictures have labels that overlap")


if __name__ == "__main__":
    main()
