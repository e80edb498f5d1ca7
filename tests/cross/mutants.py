#!/usr/bin/env python3
"""Mutate the tokens of Spin's examples: what `spin -a` accepts, Lariat reads or refuses by name."""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# What Lariat says of the forms that Spin accepts and it does not. docs/promela.md has the reasons.
NAMED_REFUSALS = [
    "embedded C",
    "reading from standard input",
    "a macro that is built into the C compiler",
    "a directive that only gcc has",
    "the digraph",
    "a directive inside a line",
    "an operator that a macro completes",
    "a misspelt operator",
    "with a dollar sign",
    "is not a number of 32 bits",
    "malformed `select`",
    "`for ... in` takes a whole array or a channel",
    "`run` must be a statement of its own",
    "receiving into",
    "from this variable is not supported",
    "has more initial values than elements",
    "to the limit of",
    "`mtype` inside braces",
    "is declared twice",
    "is predefined",
    "is a label, not a variable",
    "this is not a channel",
    "this is a structure",
    "this is an array and needs an index",
    "has several variables called",
    "is an `mtype` value, and so always true",
    "the model cannot start",
    "cannot be used as a variable here",
    "has a value only inside a process",
    "Spin's own state number",
    "a remote reference to",
    "has declared no variable",
    "an inline's parameters are names",
    "the inline has two parameters",
    "a never claim can",
    "an event trace can only",
    "only one `trace`",
    "`pc_value`",
    "cannot stand inside a predicate",
]

# Besides those of the example itself, so that every rule of the grammar is tried.
VOCABULARY = """
    ; -> :: : , = ( ) [ ] { } .. . @ ? ?? ! !! ~ ++ -- + - * / % << >> < <= > >= == != & ^ | && ||
    0 1 2 255 'a' "s" _ _pid _last _nr_pr _priority np_ timeout true false skip active assert atomic
    bit bool break byte chan d_step D_proctype do else empty enabled eval fi for full get_priority
    goto hidden if in init inline int len local ltl mtype nempty never nfull od of pc_value pid
    printf printm priority proctype provided return run select set_priority short show typedef
    unless unsigned xr xs
"""
PIECE = re.compile(
    r"""(?P<blank>\s+|/\*.*?\*/|//[^\n]*)|"(?:\\.|[^"\n])*"|'\\?.'|\w+"""
    r"|::|->|<->|\[\]|<>|[=!<>]=|<<|>>|&&|\|\||\+\+|--|!!|\?\?|\.\.|.",
    re.DOTALL,
)
READ_ONLY = ["--max-states", "1", "--vacuity", "off", "--threads", "1", "--jit", "off"]
SPIN_SECONDS = 10
LARIAT_SECONDS = 60


def run(command: list[str], folder: Path, seconds: int) -> tuple[int, str] | None:
    """The exit status and the standard error, or nothing if the command does not end."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None
    return done.returncode, done.stderr.decode(errors="replace")


def examples() -> list[Path]:
    listed = subprocess.run(["dpkg", "-L", "spin"], capture_output=True, text=True, check=True)
    paths = sorted(Path(line) for line in listed.stdout.splitlines() if line.endswith(".pml"))
    # Embedded C would be refused whatever the mutation is.
    return [
        path for path in paths if not re.search(rb"c_(code|expr|decl)|STDIN", path.read_bytes())
    ]


def mutate(text: str, chance: random.Random) -> str:
    matches = list(PIECE.finditer(text))
    pieces = [match[0] for match in matches]
    tokens = [at for at, match in enumerate(matches) if not match["blank"]]
    index = chance.randrange(len(tokens) - 1)
    at, following = tokens[index : index + 2]
    own, general = pieces[chance.choice(tokens)], chance.choice(VOCABULARY.split())
    token, other = pieces[at], chance.choice([own, general])
    # Most random changes are syntax errors to both, so a word often gives way to another word.
    words = [pieces[at] for at in tokens if pieces[at][0].isalnum() == token[0].isalnum()]
    changes = [
        (" ", pieces[following]),
        (pieces[following] + " ", " " + token),
        (f"{token} {token}", pieces[following]),
        (f"{token}\n", pieces[following]),
        (f"{token} {other} ", pieces[following]),
        (f"{token}{other}", pieces[following]),
        (f" {other} ", pieces[following]),
        (f" {chance.choice(words)} ", pieces[following]),
    ]
    pieces[at], pieces[following] = chance.choice(changes)
    return "".join(pieces)


def judge(lariat: str, example: Path, mutant: str) -> tuple[str, str | None]:
    """What became of a mutant, and what is wrong if anything is."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for included in re.findall(r'#\s*include\s*"([\w.]+)"', mutant):
            if (example.parent / included).is_file():
                shutil.copy(example.parent / included, folder)
        (folder / "mutant.pml").write_text(mutant, encoding="latin-1")
        ours = run([lariat, "check", "mutant.pml", *READ_ONLY], folder, LARIAT_SECONDS)
        theirs = run(["spin", "-a", "mutant.pml"], folder, SPIN_SECONDS)
        spin_accepts = theirs is not None and theirs[0] == 0 and (folder / "pan.c").exists()
    if ours is None:
        return "hang", f"no answer in {LARIAT_SECONDS} s"
    status, message = ours
    if status not in range(5) or "panicked" in message:
        return "crash", message
    if status != 2:
        return ("both accept" if spin_accepts else "only Lariat accepts"), None
    if not spin_accepts:
        return "both refuse", None
    error = message[message.find("error") :].partition("\n")[0]
    for refusal in NAMED_REFUSALS:
        if refusal in error:
            return f"refused by name: {refusal}", None
    return "refused unnamed", message


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=1000, help="how many mutants to try")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that show a fault")
    options = parser.parse_args()
    for peer in "spin", "gcc", "dpkg":
        if not shutil.which(peer):
            sys.exit(f"{peer} is not installed")
    lariat, originals = str(Path(options.lariat).resolve()), examples()
    if not originals:
        sys.exit("the package spin has no examples")

    outcomes: Counter[str] = Counter()
    faults = 0
    for seed in range(options.seed, options.seed + options.count):
        chance = random.Random(seed)
        example = chance.choice(originals)
        mutant = mutate(example.read_text(encoding="latin-1"), chance)
        outcome, fault = judge(lariat, example, mutant)
        outcomes[outcome] += 1
        if fault is not None:
            faults += 1
            print(f"seed {seed}, from {example.name}: {outcome}\n{fault}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.pml").write_text(mutant, encoding="latin-1")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:6} {outcome}")
    print(f"{faults} faults in {options.count} mutants of {len(originals)} examples")
    return int(faults > 0 or outcomes["both accept"] == 0)


if __name__ == "__main__":
    sys.exit(main())
