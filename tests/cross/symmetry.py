#!/usr/bin/env python3
"""Symmetry must change no verdict, no finding and no unreached statement, under any fairness.

Each program has several copies of one process, which use their identities in the ways that keep them
interchangeable. Every other program has one small asymmetry planted among those.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

MOST_STATES = "50000"
STARTS = [
    "active",
    "active",
    "after",
    "atomic",
    "atomic",
    "loop",
    "stepwise",
    "shifted",
    "from_one",
]
# A program uses only a few of these, so that its state space is small.
TOPICS = ["flags", "owner", "queue", "peer", "matrix", "mail", "reply", "meeting", "view"]
# For each check its verdict, status and findings, and under "" the findings of the whole report.
Results = dict[str, tuple[str, str, list[str]]]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random = Random(seed)
        self.n = random.choice([2, 2, 3, 3, 3, 3, 4])
        self.start = random.choice(STARTS)
        self.topics = random.sample(TOPICS, random.choice([1, 1, 1 + (self.n < 4)]))
        self.ends = random.random() < 0.25
        self.has_server = bool({"queue", "mail", "reply", "meeting"} & {*self.topics})
        self.first = 1 if self.start in ("from_one", "after") else 0
        self.ids = range(self.first, self.first + self.n)
        self.size = self.first + self.n
        self.nobody = 0 if self.first else 255
        self.me = {"active": "_pid", "after": "_pid", "shifted": "(_pid - 1)"}.get(self.start, "me")
        self.labels: list[str] = []
        self.initial = ""
        self.count_at_end = 1
        self.planted: list[str] = []
        if seed % 2:
            self.plant()

    def each(self, text: str, joint: str, ids: list[int] | None = None) -> str:
        ids = ids or self.random.sample(self.ids, self.n)
        return joint.join(text.replace("#", str(it)) for it in ids)

    def over_all(self, body: str) -> str:
        low, high = self.ids[0], self.ids[-1]
        plain = f"do :: i <= {high} -> {body}; i++ :: else -> break od"
        exact = f"do :: i == {high + 1} -> break :: i < {high + 1} -> {body}; i = i + 1 od"
        forms = [f"for (i : {low} .. {high}) {{ {body} }}", f"i = {low}; {plain}"]
        text = self.random.choice([*forms, f"i = {low}; {exact}"])
        return re.sub(r"\bi\b", self.random.choice("iij"), text)

    def indivisible(self, text: str) -> str:
        return f"{self.random.choice(['atomic', 'd_step'])} {{ {text} }}"

    def plant(self) -> None:
        one, other = self.random.sample(self.ids, 2)
        some = [it for it in self.ids if it != one]
        statements = [
            f"if :: ME == {one} -> g = 1 :: else fi",
            f"if :: ME + 1 == {one + 1} -> h = 1 - h :: else fi",
            f"flag[{one}] = 1",
            f"(ME != {one} || g)",
            f"(ME > {self.ids[0]} || !h)",
            "(ME % 2 == 0 || g)",
            f"flag[(ME + 1) % {self.size}] = 0",
            f"({self.each('!flag[#]', ' && ', some)})",
            f"if {self.each(':: flag[#] -> g = 1', ' ', some)} :: else fi",
            f"d_step {{ if {self.each(':: flag[#] -> owner = #', ' ')} :: else fi }}",
            self.indivisible(self.over_all("if :: flag[i] -> owner = i :: else fi")),
            self.indivisible(self.over_all("if :: flag[i] -> owner = i; break :: else fi")),
            self.indivisible(self.over_all("if :: flag[i] -> break :: else -> OWED: skip fi")),
            self.indivisible(self.over_all("g = flag[i]")),
            self.indivisible(self.over_all("flag[i] = g; g = 1 - g")),
            self.indivisible(self.over_all("if :: flag[i] -> break :: else -> flag[i] = 1 fi")),
            self.indivisible(f"t = 0; {self.over_all('t = 2 * t + flag[i]')}; g = (t == 1)"),
            self.over_all("if :: flag[i] -> h = 1 :: else fi"),
            f"atomic {{ {self.over_all('(!flag[i] || i == ME)')} }}",
            "if :: owner < ME -> g = 1 :: else -> owner = ME fi",
            f"owner = {one}",
            "if :: owner -> h = 1 :: else -> owner = ME fi" if self.first == 0 else "h = ME",
            "atomic { small = ME; if :: small == owner -> g = 1 :: else -> owner = ME fi }",
            "if :: asks!!ME :: asks?who -> owner = who fi",
            "few[ME] = 1",
            f"d_step {{ flag[{one}] = flag[{other}]; flag[{other}] = 0 }}",
            f"assert(ME != {one} || !g)",
            f"if :: ME == {one} -> progress_own: skip :: else fi",
            "if :: _nr_pr > 2 -> g = 1 :: else fi",
        ]
        kind = self.random.randrange(len(statements) + 3) - len(statements)
        if kind < 0:
            self.planted = [statements[kind], self.option_of("flags"), self.option_of("owner")]
        elif kind == 0:
            self.initial, self.planted = f" = {one}", [self.option_of("owner")]
        else:
            self.ends, self.count_at_end = True, 2

    def option_of(self, topic: str) -> str:
        pick, each = self.random.choice, self.each
        low, high = self.ids[0], self.ids[-1]
        options = {
            "flags": [
                "flag[ME] = 1 - flag[ME]",
                "flag[ME] = 1; g = 1; flag[ME] = 0",
                f"atomic {{ {each('!flag[#]', ' && ')} -> flag[ME] = 1 }}; flag[ME] = 0",
                f"flag[ME] = 1; ({each('(ME == # || !flag[#])', ' && ')}); flag[ME] = 0",
                f"flag[ME] = 1; ({each('flag[#]', ' + ')} > 1) -> flag[ME] = 0",
                f"flag[ME] = 1; if {each(':: flag[#] -> g = 1 - g; flag[#] = 0', ' ')} :: h fi",
                f"flag[ME] = 1; d_step {{ {each('flag[#] = 0', '; ')} }}",
                "flag[ME] = 1; " + self.indivisible(self.over_all("flag[i] = (i == ME)")),
                "flag[ME] = 1; "
                + self.indivisible(f"t = 0; {self.over_all('t = t + flag[i]')}; g = (t > 1)"),
                "flag[ME] = 1 - flag[ME]; "
                + self.indivisible(self.over_all("if :: flag[i] && i != ME -> h = 1 :: else fi")),
                "flag[ME] = 1 - flag[ME]; "
                + self.indivisible(
                    f"g = 0; {self.over_all('if :: flag[i] -> g = 1; break :: else fi')}"
                ),
                "flag[ME] = 1 - flag[ME]; "
                + self.indivisible(
                    self.over_all("if :: flag[i] && i != ME -> break :: won[i] -> break :: else fi")
                ),
                f"atomic {{ select(who : {low} .. {high} + 0); flag[who] = 1 - flag[who] }}",
            ],
            "owner": [
                "atomic { owner == NOBODY -> owner = ME }; assert(owner == ME); owner = NOBODY",
                "owner == NOBODY; owner = ME; g = (owner == ME); owner = NOBODY",
                "owner = ME; owner != ME",
                "who = owner; if :: who != NOBODY -> flag[who] = 1 :: else -> owner = ME fi",
                "owner = (owner == ME -> NOBODY : ME)",
                f"if {each(':: owner = #', ' ')} fi; owner == ME",
                f"owner = ME; assert(ME < {self.size}); flag[owner] = 1 - flag[owner]",
            ],
            "queue": [
                "asks!ME; owner == ME; owner = NOBODY",
                "atomic { !asks??[eval(ME)] -> asks!ME }",
                "asks??eval(ME)",
            ],
            "peer": [
                "peer[ME] = owner; owner = ME",
                "peer[ME] != NOBODY && peer[peer[ME]] == ME -> g = 1 - g",
                f"atomic {{ select(who : {low} .. {high}); peer[ME] = who }}; h = (peer[who] == ME)",
            ],
            "matrix": [
                "atomic { owner != NOBODY -> row[ME].at[owner] = 1 }; owner = ME",
                "owner = ME; "
                + self.indivisible(self.over_all("if :: row[i].at[ME] -> g = 1 :: else fi")),
                "owner = ME; " + self.indivisible(self.over_all("row[i].at[ME] = 0")),
            ],
            "mail": [
                "asks!ME; mail[ME]?who; g = (who == ME)",
                "atomic { nempty(mail[ME]) -> mail[ME]?who; owner = who }",
                f"({each('empty(mail[#])', ' && ')}) -> asks!ME",
            ],
            "reply": ["calls!ME,own; own?who; h = (who == ME)"],
            "meeting": ["meet!ME; flag[ME] = 1 - flag[ME]", "meet?who; owner = who"],
            "view": [
                "atomic { owner != NOBODY -> seen[owner] = 1 - seen[owner] }; g = seen[ME]",
                "owner = ME; h = seen[ME]",
            ],
        }
        return pick(options[topic])

    def label(self) -> str:
        if self.random.random() >= 0.08:
            return ""
        self.labels.append(f"fair{len(self.labels)}")
        return f"{self.labels[-1]}: "

    def user(self) -> str:
        pick = self.random.choice
        count = pick([1, 1, 1 + (self.n < 4)]) - bool(self.planted) * (self.n > 2)
        options = [self.option_of(pick(self.topics)) for _ in range(count)]
        if self.planted:
            options.append(f"{pick(self.planted[1:] or [self.planted[0]])}; {self.planted[0]}")
        options += self.random.sample(["g -> g = 0", "timeout -> h = 1 - h", "h = 0"], pick([0, 1]))
        choice = " ".join(f":: {self.label()}{it}" for it in options)
        won = pick(["won[ME] = 1", "won[ME] = 1", "progress: won[ME] = 1", "done = 1"])
        again = pick(["", "; won[ME] = 0; done = 0"]) + "; goto start"
        body = f"start: if {choice} fi; served: {won}{'' if self.ends else again}"
        local = f"byte who, i, t; bit seen[{self.size}];"
        local += " chan own = [1] of { byte };" * ("reply" in self.topics)
        head = f"active [{self.n}] " * (self.start in ("active", "after"))
        return f"{head}proctype user({'byte me' * (self.me == 'me')}) {{ {local}\n{body} }}\n"

    def server(self) -> str:
        options = {
            "queue": "atomic { owner == NOBODY && nempty(asks) -> asks?who }; owner = who",
            "mail": "asks?who; mail[who]!last; last = who",
            "reply": "calls?who,back; back!last; last = who",
            "meeting": "meet?who; g = (who == last); last = who",
        }
        choice = " ".join(f":: {options[it]}" for it in self.topics if it in options)
        return f"proctype server() {{ byte who, last = NOBODY; chan back; end: do {choice} od }}\n"

    def processes(self) -> str:
        server = self.server() * self.has_server
        if self.start == "active":
            return self.user() + "active " * self.has_server + server
        if self.start == "after":
            watcher = f"proctype watcher() {{ _nr_pr == {self.count_at_end} -> done = 1 }}\n"
            return f"active {server or watcher}{self.user()}"
        argument = "#" * (self.me == "me")
        runs = self.each(f"run user({argument})", "; ", [*self.ids])
        if self.start == "loop":
            runs = f"for (k : 0 .. {self.n - 1}) {{ run user(k) }}"
        runs += "; run server()" * self.has_server
        wait = f"; _nr_pr == {self.count_at_end}; assert(done || g || won[{self.first}] || !h)"
        wait = self.random.choice([wait, f"; _nr_pr == {self.count_at_end}; done = 1", ""])
        runs = runs if self.start == "stepwise" else f"atomic {{ {runs} }}"
        return self.user() + server + f"init {{ byte k; {runs}{wait * self.ends} }}\n"

    def program(self) -> str:
        size = self.size
        text = f"""#define ME {self.me}
#define NOBODY {self.nobody}
typedef Row {{ bit at[{size}] }};
bit g, h, done, small, flag[{size}], won[{size}], few[{size - 1}];
byte owner{self.initial or " = NOBODY"}, peer[{size}] = NOBODY;
Row row[{size}]; hidden byte j;
chan asks = [2] of {{ byte }}; chan mail[{size}] = [1] of {{ byte }};
chan calls = [1] of {{ byte, chan }}; chan meet = [0] of {{ byte }};
"""
        return text + self.processes()

    def formulas(self) -> list[str]:
        pick, one = self.random.choice, self.random.choice(self.ids)
        every = f"forall k in {self.ids[0]} .. {self.ids[-1]}:"
        other = every.replace(" k ", " m ")
        wins = self.each("won[#]", " + ")
        pid = one - self.first + (self.start != "active")
        pool = [
            f"F({wins} == {self.n})",
            f"G F({wins} > 0)",
            f"G({wins} > 0 -> F({wins} == 0))",
            f"G({wins} < {self.n})",
            f"F({wins} == {self.n}) | G F g",
            f"F won[{one}]",
            f"G F won[{one}]",
            f"G(flag[{one}] -> F !flag[{one}])",
            f"G F user[{pid}]@served",
            f"{every} F won[k]",
            f"{every} G F won[k]",
            f"{every} G(owner == k -> F(owner != k))",
            f"{every} {other} k != m -> G(flag[k] & flag[m] -> F(won[k] | g))",
            f"{every} G(won[k] -> X(won[k] | !done))",
            pick(["F done", "G(g -> F !g)", "F G !h", "G(g -> X(g | h))", "G F(owner == NOBODY)"]),
        ]
        return self.random.sample(pool, 2)


def check(lariat: str, model: Path, flags: list[str]) -> tuple[Results, list[dict]]:
    line = [lariat, "check", str(model), "--format", "json", "--max-states", MOST_STATES, *flags]
    done = subprocess.run(line, capture_output=True, text=True, timeout=300, check=False)
    if not done.stdout:
        return {"error": (f"exit {done.returncode}", done.stderr, [])}, []
    report = json.loads(done.stdout)

    def findings(holder: dict) -> list[str]:
        own = [it for it in holder["findings"] if it["code"] != "lost-symmetry"]
        return sorted(f"{it['code']} {it['location']} {it['message']}" for it in own)

    # Of several violated instances, any may be the one that is shown.
    results = {
        it["name"]: (it["verdict"], it["status"], [] if "instance" in it else findings(it))
        for it in report["results"]
    }
    # Unreached statements are listed only if some search has come to the end.
    if any(it["verdict"] == "holds" and it["name"] == "assert" for it in report["results"]):
        results[""] = ("", "", findings(report))
    return results, report["results"]


def compare(lariat: str, folder: str, seed: int) -> Counter[str]:
    generator, tally = Generator(seed), Counter[str]()
    text = generator.program()
    model = Path(folder, f"{seed}.pml")
    model.write_text(text)
    formulas = [f"--ltl={it}" for it in generator.formulas()]
    fair = [f"--fair={label}" for label in generator.labels + ["OWED"] * ("OWED" in text)]
    checks = "assert,deadlock,ltl" + ",progress" * ("progress" in text)
    unfair: Results = {}
    for fairness in ("none", "weak", "strong"):
        flags = ["--threads", "1", "--only", checks, *formulas, *fair, "--fairness", fairness]
        plain, whole = check(lariat, model, [*flags, "--no-reduce"])
        if any("limit" in note for it in whole for note in it["notes"]):
            return Counter(large=1)
        reduced, results = check(lariat, model, flags)
        if reduced != plain or "error" in plain:
            tally["differ"] += 1
            differing = {it: (reduced.get(it), plain.get(it)) for it in reduced | plain}
            differing = {it: pair for it, pair in differing.items() if pair[0] != pair[1]}
            print(f"seed {seed}, {flags}: {differing or plain}\n{text}", flush=True)
        unfair = unfair or plain
        for it in (it for it in results if it.get("symmetry")):
            tally[it["verdict"]] += 1
            tally["need fairness"] += it["verdict"] != unfair[it["name"]][0]
    has_group = tally["holds"] + tally["violated"] + tally["unknown"] > 0
    return tally + Counter({"programs": 1, "planted" if seed % 2 else "symmetric": has_group})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", default="target/release/lariat")
    parser.add_argument("--count", type=int, default=500, help="how many programs to try")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
        tallies = pool.map(lambda seed: compare(options.lariat, folder, seed), seeds)
        tally = sum(tallies, Counter[str]())
    print(
        f"{tally['programs']} programs and {tally['large']} too large, {tally['differ']}"
        f" disagreements; a group was used in {tally['symmetric']} symmetric ones and"
        f" {tally['planted']} others; with one, {tally['holds']} checks hold,"
        f" {tally['need fairness']} of them only under fairness, and {tally['violated']} are violated"
    )
    least = {"programs": 0.7, "symmetric": 0.25, "need fairness": 0.1, "violated": 1}
    is_telling = all(tally[what] >= share * options.count for what, share in least.items())
    return int(tally["differ"] > 0 or not is_telling)


if __name__ == "__main__":
    sys.exit(main())
