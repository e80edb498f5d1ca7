"""The courier as a program. Lariat asks on standard input, and reads standard output."""

import json
import sys
from collections.abc import Iterator

State = dict[str, int]

IDLE: State = {"sending": False, "signed": False, "damaged": False, "tries": 0}


def steps(state: State) -> Iterator[tuple[str, State]]:
    if state["signed"]:
        yield "return", IDLE
    elif not state["sending"]:
        yield "send", state | {"sending": True, "tries": 1}
    else:
        yield "sign", state | {"sending": False, "signed": True}
        if state["tries"] < 2:
            yield "retry", state | {"tries": state["tries"] + 1}
        else:
            yield "give up", IDLE


def expand(state: State) -> object:
    return {"successors": [{"action": action, "state": to} for action, to in steps(state)]}


for line in sys.stdin:
    question = json.loads(line)
    answer = {"id": question["id"]}
    if question["ask"] == "initial":
        answer |= {"protocol": 1, "states": [IDLE]}
    else:
        answer |= {"answers": [expand(state) for state in question["states"]]}
    print(json.dumps(answer), flush=True)
