"""Random Promela programs with small, finite state spaces, and random formulas about them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

# Each program has a few features, so that no one of them hides what the others do.
FEATURES = {
    "buffered": 0.6,
    "rendezvous": 0.35,
    "atomic": 0.6,
    "d_step": 0.3,
    "unless": 0.3,
    "timeout": 0.2,
    "goto": 0.4,
    "run": 0.3,
    "inspect": 0.3,
    "ordering": 0.15,
    "provided": 0.08,
    "priority": 0.06,
    "remote": 0.15,
    "sugar": 0.25,
    "array of channels": 0.2,
    "local channel": 0.15,
    "assert": 0.5,
    "structures": 0.45,
    "hidden": 0.25,
    "declarations": 0.35,
    # Labels also stand inside blocks, on jumps and before closing braces.
    "labels": 0.4,
    "liveness": 0.3,
    "D_proctype": 0.06,
    "trace": 0.08,
    # Processes keep to their locals and to their own ends of channels, which reduction exploits.
    "aloof": 0.4,
}
# Spin is no guide to these.
UNLIKE_SPIN = {"faults": 0.15, "stale hidden": 0.5}

STRUCTURES = """typedef Pair {{ byte u; byte v = 1 }}
typedef Nest {{ Pair p; byte w[2] }}
typedef Port {{ chan line = [{capacity}] of {{ byte, byte }}; Pair tag }}
Pair s, ss[2]; Nest n; Port port, ports[2];
chan post = [1] of {{ Pair }}; chan mail = [1] of {{ Port }};"""
HIDDEN = "typedef Two { byte u, v }\nhidden byte k, ks[2]; hidden Two kt;"


@dataclass(frozen=True)
class Where:
    """What encloses a statement."""

    depth: int = 0
    loop: bool = False
    # It is in a loop, though perhaps in one that `break` cannot leave.
    repeated: bool = False
    atomic: bool = False
    d_step: bool = False
    # It may be tried together with other options.
    opening: bool = False
    first_in_block: bool = False
    first_in_atomic: bool = False
    # It is tried together with another `unless`, and Spin would rank their escapes in its own way.
    rivalled: bool = False
    in_unless: bool = False

    def inside(self) -> "Where":
        return replace(self, depth=self.depth + 1)


@dataclass
class Process:
    index: int
    labels: list[str] = field(default_factory=list)
    # The labels that a `goto` may lead to.
    targets: list[str] = field(default_factory=list)
    declared: int = 0
    # The scalars that mid-body declarations have brought into scope.
    visible: list[str] = field(default_factory=list)


class Generator:
    def __init__(self, seed: int, *, like_spin: bool, without: tuple[str, ...] = ()) -> None:
        self.random = Random(seed)
        odds = FEATURES if like_spin else FEATURES | UNLIKE_SPIN
        self.has = {name for name, odd in odds.items() if self.chance(odd)} - set(without)
        self.like_spin = like_spin
        if "priority" in self.has and like_spin:
            self.has -= {"rendezvous"}
        # As a later option, Spin overlooks a `d_step` or a jump, and counts a send that nobody takes.
        if "D_proctype" in self.has and like_spin:
            self.has -= {"d_step", "hidden", "sugar", "rendezvous"}
        capacities = [1, 1, 2] * ("buffered" in self.has) + [0, 0] * ("rendezvous" in self.has)
        self.count = self.random.choice([2, 2, 3])
        self.capacities = [self.random.choice(capacities) for _ in range(3) if capacities]
        self.port_capacity = self.random.choice(capacities or [1])
        self.pids_are_fixed = True
        self.process = Process(0)
        self.processes: list[Process] = []

    def chance(self, odd: float) -> bool:
        return self.random.random() < odd

    def pick(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, makers = zip(*options, strict=True)
        made: str = self.random.choices(makers, weights)[0]()
        return made

    def small(self) -> str:
        return str(self.random.randrange(3))

    def variable(self) -> str:
        shared = 0.25 if "aloof" in self.has else 2
        index = "x" if "faults" in self.has and self.chance(0.3) else "x % 2"
        return self.pick(
            (2, lambda: self.random.choice("xy")),
            (shared, lambda: self.random.choice("gh")),
            (shared / 4, lambda: f"a[{index}]"),
            (0.3, lambda: f"own{self.process.index}"),
            (1.5 * ("structures" in self.has), self.field),
            (2 * bool(self.process.visible), lambda: self.random.choice(self.process.visible)),
            (0.7 * ({"hidden", "stale hidden"} <= self.has), self.hidden_part),
        )

    def pair(self) -> str:
        return self.random.choice(["s", "ss[x % 2]", "n.p", "door.tag", "held", "held"])

    def field(self) -> str:
        if self.chance(0.1):
            return "n.w[y % 2]"
        return f"{self.pair()}.{self.random.choice('uv')}"

    def hidden_part(self) -> str:
        return self.random.choice(["k", "ks[0]", "ks[1]", "ks[x % 2]", "ks[y % 2]", "kt.u", "kt.v"])

    def value(self) -> str:
        return self.pick(
            (3, self.small),
            (2, self.variable),
            (2, lambda: f"({self.variable()} + 1) % 3"),
            (0.5, lambda: f"({self.variable()} + {self.variable()}) % 3"),
            (0.3, lambda: f"({self.comparison()} -> {self.small()} : {self.variable()})"),
            (0.3 * ("faults" in self.has), lambda: f"2 / {self.variable()}"),
        )

    def comparison(self) -> str:
        operator = self.random.choice(["==", "!=", "!=", "<", "<=", ">="])
        return f"{self.variable()} {operator} {self.small()}"

    def channel(self, *, sending: bool) -> tuple[str, int]:
        """A channel's name and capacity."""
        if "structures" in self.has and self.chance(0.5):
            owner = self.random.choice(["door", "door", "port", "ports[x % 2]"])
            return f"{owner}.line", self.port_capacity
        index = (self.process.index + sending) % self.count
        if "aloof" not in self.has or self.chance(0.12):
            index = self.random.randrange(3)
        elif "run" in self.has:
            return "to" if sending else "from", self.capacities[index]
        if "array of channels" in self.has and self.chance(0.3):
            return f"row[{self.random.choice(['0', '1', '_pid % 2', 'x % 2'])}]", self.capacities[0]
        if "local channel" in self.has and self.chance(0.3):
            return self.random.choice(["mine", "lent"]), 1
        return f"c{index}", self.capacities[index]

    def inspection(self) -> str:
        sending = self.chance(0.5)
        name, capacity = self.channel(sending=sending)
        tests = [f"nfull({name})", f"full({name})"] if sending else [f"nempty({name})"]
        tests += [f"empty({name})", f"len({name}) < 1"]
        if capacity and not sending:
            tests += [f"{name}?[{self.small()},_]", f"{name}??[_,{self.small()}]"]
        return self.random.choice(tests)

    def condition(self) -> str:
        other = self.random.randrange(self.count)
        inspects = "inspect" in self.has and bool(self.capacities)
        remote = "remote" in self.has and other < self.process.index
        return self.pick(
            (4, self.comparison),
            (
                1,
                lambda: (
                    f"{self.comparison()} {self.random.choice(['&&', '||'])} {self.comparison()}"
                ),
            ),
            (2 * inspects, self.inspection),
            (inspects, lambda: f"{self.comparison()} && {self.inspection()}"),
            (0.8 * ("timeout" in self.has), lambda: "timeout"),
            (2 * remote, lambda: self.random.choice(["", "!"]) + self.place(other)),
            (remote and not self.like_spin, lambda: f"{self.instance(other)}:x == {self.small()}"),
            (0.3 * ("run" in self.has and not self.like_spin), lambda: "_nr_pr < 3"),
        )

    def instance(self, index: int) -> str:
        return f"p{index}[{index + ('run' in self.has)}]"

    def place(self, index: int) -> str:
        return f"{self.instance(index)}@{self.random.choice(self.processes[index].labels)}"

    def send(self) -> str:
        name, capacity = self.channel(sending=True)
        symbol = "!!" if capacity and "ordering" in self.has and self.chance(0.5) else "!"
        return f"{name}{symbol}{self.value()},{self.small()}"

    def receive(self) -> str:
        name, capacity = self.channel(sending=False)
        # pan undoes a receive wrongly if that stores to a variable that it also matches.
        matched = "h" if self.like_spin else "y"
        fields = ",".join(
            self.random.choices([self.small(), target, "_", f"eval({matched})"], [1, 2, 2, 0.4])[0]
            for target in (self.random.choice("xxxg"), "y")
        )
        if capacity and "ordering" in self.has and self.chance(0.5):
            return self.random.choice([f"{name}??{fields}", f"{name}?<{fields}>"])
        return f"{name}?{fields}"

    def transfer(self) -> str:
        """A whole structure in a message. Only global channels travel, since those never end."""
        port = self.random.choice(["port", "ports[0]", "ports[x % 2]"])
        pairs = f"post!{self.pair()}", f"post?{self.random.choice(['s', 'n.p', 'held'])}"
        send, receive = self.random.choice([pairs, (f"mail!{port}", "mail?door")])
        return self.random.choice([send, f"{send}; {receive}", f"if :: {send} :: {receive} fi"])

    def scratch(self) -> str:
        """A step that reads of the hidden variables only what it has written, if Spin is to agree."""
        a, b, target = self.value(), self.value(), self.variable()
        writes, read = self.random.choice(
            [
                (f"k = {a}", "k"),
                (f"ks[0] = {a}; ks[1] = {b}", "ks[y % 2]"),
                (f"ks[x % 2] = {a}", "ks[x % 2]"),
                (f"kt.v = {a}", "kt.v"),
                (f"kt.u = {a}; kt.v = {b}", "(kt.u + kt.v) % 3"),
                (f"k = 0; do :: k < 2 -> ks[k] = {a}; k++ :: else -> break od", "ks[x % 2]"),
                (f"k = 0; do :: k <= x % 2 -> ks[k] = {a}; k++ :: else -> break od", "ks[0]"),
            ]
        )
        if "stale hidden" in self.has and self.chance(0.5):
            writes, read = f"{writes}; {self.assignment()}", self.hidden_part()
        return f"d_step {{ {writes}; {target} = {read} }}"

    def declaration(self, where: Where) -> str:
        """Spin sets only a part of an aggregate anew, so there the other parts stay as they are."""
        self.process.declared += 1
        name, value = f"d{self.process.declared}", self.value()
        forms = [(f"byte {name}", name), (f"byte {name} = {value}", name)]
        forms += [(f"byte {name} = {value}, {name}b = y", f"{name}b")]
        forms += [(f"byte {name}[2]", f"{name}[0]")]
        if not self.like_spin:
            forms += [(f"byte {name}[2] = {value}", f"{name}[x % 2]")]
        if "structures" in self.has:
            forms += [(f"Port {name}", f"{name}.tag.v")]
            if not (self.like_spin and (where.repeated or "goto" in self.has)):
                forms += [(f"Nest {name}", f"{name}.p.v")] * 2
        text, scalar = self.random.choice(forms)
        self.process.visible.append(scalar)
        return text

    def assignment(self) -> str:
        return f"{self.variable()} = {self.value()}"

    def loan(self) -> str:
        """A process's channel ends with it, and using it then is a run-time error."""
        return self.random.choice(["lent = mine", "lent = spare"])

    def simple(self, where: Where) -> str:
        blocks = not where.d_step or ("faults" in self.has and self.chance(0.2))
        talks = blocks and bool(self.capacities)
        return self.pick(
            (4, self.assignment),
            (blocks * (3 if where.opening else 0.7), self.condition),
            (2.5 * talks, self.send),
            (2.5 * talks, self.receive),
            (
                0.5 * ("assert" in self.has),
                lambda: f"assert({self.comparison()} || {self.comparison()})",
            ),
            (0.5 * ("local channel" in self.has), self.loan),
            (1.5 * blocks * ("structures" in self.has), self.transfer),
            (0.2, lambda: f'printf("%d", {self.value()})'),
            (
                0.3 * ("priority" in self.has),
                lambda: f"set_priority(_pid, {self.random.randint(1, 2)})",
            ),
        )

    def options(self, where: Where, count: int) -> str:
        inner = replace(where.inside(), opening=True, first_in_block=False, first_in_atomic=False)
        if where.d_step:
            options = [f"{self.comparison()} -> {self.sequence(inner)}" for _ in range(count)]
        else:
            rivalled = [where.opening or position > 0 for position in range(count)]
            options = [self.sequence(replace(inner, rivalled=rival)) for rival in rivalled]
        if where.d_step or (not where.opening and self.chance(0.3)):
            rest = self.sequence(replace(inner, opening=False))
            options.insert(self.random.randint(0, count), f"else -> {rest}")
        return "".join(f"\n{'  ' * inner.depth}:: {option}" for option in options)

    def choice(self, where: Where) -> str:
        return f"if{self.options(where, self.random.randint(1, 3))}\n{'  ' * where.depth}fi"

    def loop(self, where: Where) -> str:
        if (where.atomic or where.d_step) and not ("faults" in self.has and self.chance(0.1)):
            return f"do :: x < 2 -> x++; y = {self.value()} :: x >= 2 -> break od"
        options = self.options(replace(where, loop=True, repeated=True), self.random.randint(1, 2))
        guard = "x < 3 -> " * (self.like_spin and "D_proctype" in self.has)
        leave = self.random.choice(["", f" :: {guard}break", f" :: {self.comparison()} -> break"])
        return f"do{options}{leave}\n{'  ' * where.depth}od"

    def block(self, where: Where, keyword: str) -> str:
        inner = replace(where.inside(), first_in_block=True, first_in_atomic=bool(keyword))
        inner = replace(inner, atomic=where.atomic or bool(keyword))
        return f"{keyword} {{ {self.sequence(inner)} }}"

    def d_step(self, where: Where) -> str:
        first = self.pick(
            (1, self.comparison), (1, self.assignment), (bool(self.capacities), self.receive)
        )
        inner = Where(depth=where.depth + 1, d_step=True, repeated=where.repeated)
        return f"d_step {{ {first}; {self.sequence(inner)} }}"

    def unless(self, where: Where) -> str:
        escape = replace(where.inside(), opening=True, first_in_block=True)
        guard = self.pick(
            (2, self.condition),
            (bool(self.capacities), self.receive),
            (bool(self.capacities) / 2, self.send),
        )
        rest = self.sequence(replace(escape, opening=False, first_in_block=False))
        main = replace(where, opening=True, rivalled=where.opening, in_unless=True)
        return f"{self.block(main, '')} unless {{ {guard} -> {rest} }}"

    def sugar(self, where: Where) -> str:
        self.process.declared += 1
        local = f"t{self.process.declared}"
        return self.random.choice(
            [
                f"select (x : 0 .. {self.random.choice(['1', '2', 'g'])})",
                f"for (y : 0 .. 1) {{ x = {self.value()} }}",
                f"swap({self.variable()}, y)",
                "choose(y)",
                f"{{ byte {local} = {self.value()}; {self.simple(replace(where, opening=False))}; y = {local} }}",
            ]
        )

    def statement(self, where: Where) -> str:
        room = max(0, 3 - where.depth) / 3
        free = not where.d_step
        escapes = "unless" in self.has and not (self.like_spin and where.opening and where.rivalled)
        nested = replace(where, rivalled=where.rivalled or where.opening)
        return self.pick(
            (4, lambda: self.simple(where)),
            (1.5 * room, lambda: self.choice(where)),
            (0.8 * room, lambda: self.loop(where)),
            (0.2 * room * free, lambda: self.block(nested, "")),
            (2 * room * free * ("atomic" in self.has), lambda: self.block(nested, "atomic")),
            (1.5 * room * free * ("d_step" in self.has), lambda: self.d_step(where)),
            (1.2 * room * free * escapes, lambda: self.unless(where)),
            (free * ("sugar" in self.has), lambda: self.sugar(where)),
            (1.5 * free * ("hidden" in self.has), self.scratch),
        )

    def label(self, where: Where, odd: float) -> str:
        if not self.chance(odd):
            return ""
        prefixes = ["L", "L", "end"] + ["progress", "accept"] * ("liveness" in self.has)
        label = f"{self.random.choice(prefixes)}{len(self.process.labels)}"
        self.process.labels.append(label)
        self.process.targets += [label] * (
            not where.d_step and (not where.atomic or self.chance(0.3))
        )
        return f"{label}: "

    def sequence(self, where: Where) -> str:
        statements, visible = [], len(self.process.visible)
        anywhere = "labels" in self.has
        for _ in range(self.random.randint(1, 3)):
            if "declarations" in self.has and self.chance(0.2):
                statements.append(self.declaration(where))
                where = replace(where, opening=False, first_in_block=False, first_in_atomic=False)
            is_enclosed = where.first_in_block or where.atomic or where.d_step
            is_refused = where.first_in_block if self.like_spin else where.first_in_atomic
            may_label = not is_refused and (anywhere or not is_enclosed)
            label = self.label(where, may_label * (0.3 if anywhere else 0.15))
            # A label makes a block of the braces before `unless`, which what is inside them opens.
            labelled = replace(where, opening=True, rivalled=where.rivalled or where.in_unless)
            statements.append(label + self.statement(labelled if label else where))
            where = replace(where, opening=False, first_in_block=False, first_in_atomic=False)
        if not where.d_step and where.depth > 0 and self.chance(0.2):
            jumps = ["break"] * where.loop
            jumps += [f"goto {self.random.choice(self.process.targets)}"] * ("goto" in self.has)
            if jumps:
                statements.append(self.label(where, 0.4 * anywhere) + self.random.choice(jumps))
        del self.process.visible[visible:]
        return "; ".join(statements)

    def proctype(self, index: int) -> str:
        self.process = Process(index, ["L0"], ["L0"])
        self.processes.append(self.process)
        keyword = "D_proctype" if "D_proctype" in self.has and self.chance(0.5) else "proctype"
        structures = "Port door; Pair held" * ("structures" in self.has)
        header = f"active {keyword} p{index}()"
        if "run" in self.has:
            header = f"{keyword} p{index}(byte y; chan from, to{structures and '; '}{structures})"
        elif "priority" in self.has:
            header += f" priority {self.random.randint(1, 2)}"
        if "provided" in self.has and self.chance(0.5):
            header += f" provided (g != {self.random.randint(1, 2)})"
        before = f"{self.statement(Where())};" if self.chance(0.5) else ""
        body = self.loop(Where()) if self.chance(0.6) else self.statement(Where(opening=True))
        after = f"; {self.sequence(Where())}" if self.chance(0.6) else ""
        if last := self.label(Where(), 0.2 * ("labels" in self.has)):
            after += f"; {last}"
        declarations = "byte x;" if "run" in self.has else "byte x, y;"
        if structures and "run" not in self.has:
            declarations += f" {structures};"
        declarations += " chan mine = [1] of { byte, byte };" * ("local channel" in self.has)
        return f"{header} {{\n{declarations} {before}\nL0: {body}{after}\n}}\n"

    def trace(self) -> str:
        """Spin shows its traces the wrong message after `!!` and `??`, and a rendezvous that fails."""
        names = [
            f"c{index}" for index, size in enumerate(self.capacities) if size or not self.like_spin
        ]
        if not names or (self.like_spin and "ordering" in self.has):
            return ""
        name = self.random.choice(names)
        event = name + self.random.choice("!?")
        return self.random.choice(["trace", "notrace"]) + self.random.choice(
            [
                f" {{ end: do :: {name}!_,_; {name}?_,_ od }}",
                f" {{ end: do :: {event}0,_ :: {event}1,_ :: {event}2,{self.small()} -> break od }}",
                f" {{ {event}_,_; if :: {event}_,0 :: {event}_,1 fi; {event}_,_ }}",
            ]
        )

    def program(self) -> str:
        lines = [
            "byte g, h, a[2], own0, own1, own2;",
            "inline swap(i, j) { byte t = i; i = j; j = t }",
            "inline choose(i) { select (i : 0 .. 2) }",
        ]
        lines += [
            f"chan c{index} = [{size}] of {{ byte, byte }};"
            for index, size in enumerate(self.capacities)
        ]
        if "array of channels" in self.has and self.capacities:
            lines.append(f"chan row[2] = [{self.capacities[0]}] of {{ byte, byte }};")
        if "local channel" in self.has:
            lines.append("chan spare = [1] of { byte, byte }; chan lent = [1] of { byte, byte };")
        lines += [STRUCTURES.format(capacity=self.port_capacity)] * ("structures" in self.has)
        lines += [HIDDEN] * ("hidden" in self.has)
        lines += [self.proctype(index) for index in range(self.count)]
        if "run" in self.has:
            runs = []
            for index in range(self.count):
                ends = f"c{index}, c{(index + 1) % self.count}" if self.capacities else "none, none"
                if "structures" in self.has:
                    ends += f", {self.random.choice(['port', 'ports[1]', 'local_port'])}"
                    ends += f", {self.random.choice(['s', 'n.p', 'local_port.tag'])}"
                runs.append(f"run p{index}({self.small()}, {ends})")
            self.pids_are_fixed = self.chance(0.7) or "remote" in self.has
            keyword = "atomic" * self.pids_are_fixed
            before = "chan none;"
            if "structures" in self.has:
                before += (
                    f" Port local_port; s.v = {self.small()}; local_port.tag.v = {self.small()};"
                )
            lines.append(f"init {{ {before} {keyword} {{ {'; '.join(runs)} }} }}")
        if "trace" in self.has:
            lines.append(self.trace())
        return "\n".join(lines) + "\n"

    def atom(self) -> str:
        index = self.random.randrange(self.count)
        beyond_spin = not self.like_spin
        # Spin compares the place of whichever process has the pid, whatever its type.
        names_places = beyond_spin or self.pids_are_fixed
        return self.pick(
            (
                3,
                lambda: (
                    f"({self.random.choice(['g', 'h', 'a[0]', f'own{index}'])} == {self.small()})"
                ),
            ),
            (bool(self.capacities), lambda: f"(len(c{index}) > 0)"),
            ("structures" in self.has, lambda: f"(n.p.v + s.u == {self.small()})"),
            (names_places * (1 + 4 * ("labels" in self.has)), lambda: f"({self.place(index)})"),
            (beyond_spin, lambda: f"({self.instance(index)}:x == {self.small()})"),
        )

    def formula(self, depth: int = 3) -> str:
        def prefix(operator: str) -> Callable[[], str]:
            return lambda: f"({operator} {self.formula(depth - 1)})"

        def infix(operator: str) -> Callable[[], str]:
            return lambda: f"({self.formula(depth - 1)} {operator} {self.formula(depth - 1)})"

        if depth == 0:
            return self.atom()
        return self.pick(
            (3 - depth, self.atom),
            (3, prefix("[]")),
            (2, prefix("<>")),
            (1, prefix("!")),
            (0.4 * (not self.like_spin), prefix("X")),
            *((0.6, infix(operator)) for operator in ("&&", "||", "->", "U")),
        )
