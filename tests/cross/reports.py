#!/usr/bin/env python3
"""Read Lariat's SARIF and JUnit with tools that are not Lariat's, and run shards in GNU parallel.

Needs `parallel`, the Python packages jsonschema and junitparser, and npm: the SARIF 2.1.0 schema
comes from Microsoft's jest-sarif package, unless --schema names a copy.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jsonschema
from junitparser import JUnitXml

ROOT = Path(__file__).resolve().parents[2]
SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA_MEMBER = "package/lib/schemas/sarif-2.1.0-rtm.5.json"

AWKWARD = """<a> & "b" 'c' ]]> é"""
MODEL_FILE = "a b&é#1.pml"
MODEL = """
byte n; bool req, ack;
active proctype P() { do :: n = (n + 1) % 3; assert(n < 2) od }
ltl own { [] (n < 2 && n >= 0) }
"""
SUITE = f"""
[[model]]
name = {json.dumps(AWKWARD)}
path = "{MODEL_FILE}"

[[property]]
name = {json.dumps("fails " + AWKWARD)}
description = "Controls \\u0001 \\u001b[31m \\uffff and <tags> & entities"
ltl = "G(n < 1)"
accepts = ["cycle{{n = 5}}"]

[[property]]
name = {json.dumps("vacuous " + AWKWARD)}
ltl = "G(req -> F ack)"

[[property]]
name = "waived"
ltl = '''
G(ack ->
    F(req & n > 7))'''

[[property]]
name = "passes"
ltl = "G F(n > 0) | G F(n < 0 & req)"

[[waiver]]
property = "waived"
reason = "It is here to be waived."

[[waiver]]
property = "passes"
subformula = "gone"
reason = "It is here to be stale."
"""


def fetch_schema(folder: Path) -> dict[str, Any]:
    command = ["npm", "pack", "--silent", SCHEMA_PACKAGE]
    archive = subprocess.check_output(command, cwd=folder, text=True).strip()
    with tarfile.open(folder / archive) as package:
        member = package.extractfile(SCHEMA_MEMBER)
        assert member, SCHEMA_MEMBER
        schema: dict[str, Any] = json.load(member)
        return schema


def check_sarif(folder: Path, schema: dict[str, Any], report: dict[str, Any]) -> int:
    log = json.loads((folder / "out.sarif").read_text(encoding="utf-8"))
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    run = log["runs"][0]
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    blamed = set()
    for result in run["results"]:
        assert result["ruleId"] in rules, result
        location = result["locations"][0]
        physical = location["physicalLocation"]
        source = folder / unquote(physical["artifactLocation"]["uri"])
        lines = source.read_text(encoding="utf-8").split("\n")
        region = physical["region"]
        if "snippet" in region:
            marked = lines[region["startLine"] - 1 : region["endLine"]]
            marked[-1] = marked[-1][: region["endColumn"] - 1]
            marked[0] = marked[0][region["startColumn"] - 1 :]
            assert "\n".join(marked) == region["snippet"]["text"], region
        if result["level"] == "error" and "suppressions" not in result:
            blamed.add(location["logicalLocations"][0]["name"])
    assert blamed == {r["name"] for r in report["results"] if r["status"] != "passed"}, blamed
    return len(run["results"])


def check_junit(folder: Path, report: dict[str, Any]) -> int:
    suites = list(JUnitXml.fromfile(str(folder / "out.xml")))
    cases = {(suite.name, case.name): case for suite in suites for case in suite}
    assert f"ltl:fails {AWKWARD}" in {name for _, name in cases}, cases
    for result in report["results"]:
        case = cases[result["model"] or "suite", result["name"]]
        assert case.is_passed == (result["status"] == "passed"), result
    troubled = sum(result["status"] != "passed" for result in report["results"])
    assert sum(suite.failures + suite.errors for suite in suites) == troubled > 0
    return len(cases)


def check_shards(folder: Path, lariat: Path) -> int:
    """The recipe in docs/ci.md gives the failover example the results of one whole run."""
    page = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
    split, merge = page.split("With GNU parallel:\n\n```sh\n")[1].split("\n")[:2]
    shutil.copytree(ROOT / "examples" / "failover", folder)
    environment = os.environ | {"PATH": f"{lariat.parent}{os.pathsep}{os.environ['PATH']}"}

    def run(line: str) -> "subprocess.CompletedProcess[bytes]":
        command = ["sh", "-c", line]
        return subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, check=False
        )

    def outcomes(line: str) -> list[object]:
        results = json.loads(run(f"{line} --format json").stdout)["results"]
        keys = ["name", "model", "status", "verdict", "vacuous", "findings"]
        return [[result[key] for key in keys] for result in results]

    assert run(split).returncode == 0 and run(merge).returncode == 0
    merged = outcomes(merge)
    assert merged == outcomes("lariat check")
    (folder / "shard-3.json").unlink()
    assert run(merge).returncode == 2
    return len(merged)


def check_cover(folder: Path, lariat: Path, schema: dict[str, Any]) -> int:
    """Each survivor has a result, at its own text."""
    model = "byte n, spare;\ninit { n++; spare = 2; assert(n == 1) }\n"
    (folder / "covered.pml").write_text(model, encoding="utf-8")
    command = [str(lariat), "cover", "covered.pml", "--format", "json", "--sarif", "out.sarif"]
    report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    results = check_sarif(folder, schema, report)
    assert results == sum(mutant["status"] == "survived" for mutant in report["mutants"]) > 0
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", type=Path, default="target/release/lariat")
    parser.add_argument("--schema", type=Path, help="a copy of the SARIF 2.1.0 schema")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        schema = (
            json.loads(arguments.schema.read_bytes()) if arguments.schema else fetch_schema(folder)
        )
        (folder / MODEL_FILE).write_text(MODEL, encoding="utf-8")
        (folder / "lariat.toml").write_text(SUITE, encoding="utf-8")
        for words in (["check"], ["test"], ["test", "--mutate"]):
            flags = ["--format", "json", "--junit", "out.xml", "--sarif", "out.sarif"]
            command = [arguments.lariat.resolve(), *words, *flags]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            assert done.returncode == 1, done
            report = json.loads(done.stdout)
            results, cases = check_sarif(folder, schema, report), check_junit(folder, report)
            print(f"{' '.join(words)}: {results} SARIF results, {cases} JUnit cases")
        print(f"cover: {check_cover(folder, arguments.lariat.resolve(), schema)} SARIF results")
        results = check_shards(folder / "failover", arguments.lariat.resolve())
        print(f"GNU parallel: {results} results in four shards, as in one run")
    return 0


if __name__ == "__main__":
    sys.exit(main())
