#!/usr/bin/env python3
"""Holds the edges and labels that Lariat reads in random DOT files against Graphviz's own."""

import argparse
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

NODES = 7
LIST = 'N { printf("N %s %s\\n", name, label) } E { printf("E %s %s\\n", tail.name, head.name) }'

Drawing = tuple[dict[str, str], set[tuple[str, str]]]


def run(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}\n{Path(command[-1]).read_text()}")
    return done.stdout


def node(rng: random.Random) -> str:
    number = rng.randrange(NODES)
    name = rng.choice([f"n{number}", f'"n{number}"', f'"n" + "{number}"', f'"n\\\n{number}"'])
    return name + rng.choice(["", "", "", ":port", ":port:ne"])


def vertex(rng: random.Random, depth: int) -> str:
    if depth < 3 and rng.random() < 0.3:
        title = rng.choice(["", "subgraph", "SubGraph one", "subgraph one", 'subgraph "two"'])
        return f"{title} {{ {statements(rng, depth + 1)} }}"
    return ", ".join(node(rng) for _ in range(rng.choice([1, 1, 1, 2])))


def statement(rng: random.Random, depth: int) -> str:
    label = rng.choice(["[label={}]", '[color=red; label="{}",]', "[label=p][label={}]"])
    label = label.format(rng.choice("pqr"))
    shapes: list[Callable[[], str]] = [
        lambda: " -> ".join(vertex(rng, depth) for _ in range(rng.randint(1, 3))),
        lambda: f"{vertex(rng, depth)}->{vertex(rng, depth)} {label}",
        lambda: f"{node(rng)} {label}",
        lambda: f"NODE {label}",
        lambda: "rank = same",
    ]
    return rng.choices(shapes, [4, 1, 1, 2, 1])[0]()


def statements(rng: random.Random, depth: int) -> str:
    ends = [";", "\n", " /* } */ ", " // {\n"]
    count = rng.randint(0, 3) if depth else rng.randint(3, 6)
    return "".join(statement(rng, depth) + rng.choice(ends) for _ in range(count))


def by_graphviz(path: Path) -> Drawing:
    rows = [line.split() for line in run(["gvpr", LIST, str(path)]).splitlines()]
    labels = {row[1]: row[2] for row in rows if row[0] == "N"}
    return labels, {(row[1], row[2]) for row in rows if row[0] == "E"}


def by_lariat(lariat: str, path: Path) -> Drawing:
    """Every node is initial, so the graph that Lariat writes has them all."""
    atoms = " | ".join(["p", "q", "r", *(f"state == n{number}" for number in range(NODES))])
    text = run([lariat, "explore", "--format=dot", f"--ltl={atoms}", str(path)])
    states = re.findall(r'^  (\d+) \[label="\d+:\\n(\w)\\n\\"state == (\w+)', text, re.MULTILINE)
    names = {number: name for number, _, name in states}
    edges = re.findall(r"^  (\d+) -> (\d+)", text, re.MULTILINE)
    return {name: label for _, label, name in states}, {(names[a], names[b]) for a, b in edges}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--files", type=int, default=300)
    options = parser.parse_args()
    rng, edges = random.Random(options.seed), 0
    start = 'digraph { atoms="p, q, r"; edge_atoms=false; node [label=p, initial=true]; n0;'
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.dot")
        for _ in range(options.files):
            path.write_text(f"{start}\n{statements(rng, 0)}\n}}\n")
            ours, theirs = by_lariat(options.lariat, path), by_graphviz(path)
            if ours != theirs:
                sys.exit(f"{path.read_text()}\nLariat reads {ours}\nGraphviz reads {theirs}")
            edges += len(ours[1])
    print(f"{options.files} files, {edges} edges, no dispute")


if __name__ == "__main__":
    main()
