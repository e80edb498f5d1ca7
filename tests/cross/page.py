#!/usr/bin/env python3
"""Drive the HTML report in headless Chromium, as a reader would.

Needs `chromium` and `dot` on the PATH, and the Python package playwright. What the page shows at
each step is held against the JSON report of the same run and against the model's source.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

Json = dict[str, Any]
Scheme = Literal["light", "dark"]

SCHEMES: list[Scheme] = ["light", "dark"]
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "failover"
EVIL = "</script><img src=x onerror=alert(1)> &amp; ]]>"
COUNTER = """
short n;
active proctype P() { do :: n = (n + 1) % LENGTH od }
"""

# The least ratio of any text's luminance to that of what lies behind it, as WCAG defines it.
CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of layers) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
      .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim() && child.nodeType === 3);
  return [...document.body.querySelectorAll("*")].filter((node) => hasText(node) && node.checkVisibility())
    .map((node) => {
      const ink = getComputedStyle(node)[node instanceof SVGElement ? "fill" : "color"];
      const [a, b] = [luminance([ink]), luminance(behind(node))];
      return [Math.max(a, b) / Math.min(a, b), node.outerHTML.slice(0, 120)];
    }).sort((a, b) => a[0] - b[0])[0];
}"""

# The pairs of texts in a sequence chart that cover each other.
COVERED = """(pane) => {
  const boxes = [...pane.querySelectorAll(".moving text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return boxes.flatMap(([text, a], at) => boxes.slice(0, at).filter(([, b]) => meet(a, b)).map(([other]) => [text, other]));
}"""

# What Jenkins sends with an archived file, unless its administrator says otherwise.
JENKINS = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"


class Jenkins(SimpleHTTPRequestHandler):
    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", JENKINS)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@dataclass
class Bench:
    lariat: Path
    folder: Path
    browser: Browser
    screenshots: Path | None

    def write(self, *words: str, path: str | None = None, status: int = 1) -> Json:
        """Runs the command with `--html`, and gives its JSON report."""
        command = [str(self.lariat), *words, "--format", "json", "--html", "report.html"]
        environment = os.environ | ({} if path is None else {"PATH": path})
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, check=False
        )
        assert done.returncode == status, done.stderr
        report: Json = json.loads(done.stdout)
        return report

    @contextmanager
    def page(
        self, name: str, scheme: Scheme = "light", scripts: bool = True, width: int = 1280
    ) -> Iterator[Page]:
        """The page that was last written. It must raise no error and fetch nothing."""
        address = (self.folder / "report.html").as_uri()
        page = self.browser.new_page(
            color_scheme=scheme,
            java_script_enabled=scripts,
            viewport={"width": width, "height": 900},
        )
        faults: list[object] = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda it: None if it.url.split("#")[0] == address else faults.append(it.url)
        )
        page.goto(address)
        self.shoot(page, f"{name}-{scheme}-top")
        yield page
        self.shoot(page, f"{name}-{scheme}")
        assert not faults, faults
        page.close()
        print(f"{name}, {scheme}: ok")

    def shoot(self, page: Page, name: str) -> None:
        if self.screenshots:
            page.screenshot(path=self.screenshots / f"{name}.png")


def follow(page: Page, report: Json, name: str, model: str) -> tuple[Locator, Json]:
    """Clicks a result in the table, and gives its part of the page and of the report."""
    number = number_of(report, name, model)
    page.click(f"table a[href='#r{number}']")
    expect(page.locator(f"#r{number}")).to_be_in_viewport()
    return page.locator(f"#r{number}"), report["results"][number]


def expect_step(run: Locator, steps: list[Json], at: int, folder: Path) -> None:
    expect(run.locator("output")).to_contain_text(f"step {at} of {len(steps) - 1}")
    values = {name: value for step in steps[: at + 1] for name, value in step["changes"].items()}
    shown = {
        f"{name} = {value if isinstance(value, str) else json.dumps(value)}"
        for name, value in values.items()
        if value is not None
    }
    assert set(run.locator(".variables span").all_text_contents()) == shown, at
    if steps[at]["line"]:
        lines = (folder / steps[at]["file"]).read_text(encoding="utf-8").splitlines()
        assert run.locator(".source .here").text_content() == lines[steps[at]["line"] - 1], at
    state = (run.locator(".state").text_content() or "").removeprefix("in state ")
    assert state[:1].isdigit(), state
    assert run.locator(".automaton ellipse.here").count() >= 1


def expect_waves(run: Locator, steps: list[Json]) -> None:
    """The area under each wave covers exactly the columns where its atom is true."""
    drawn = run.locator(".timing").evaluate(
        """(pane, count) => [...pane.querySelectorAll(".atom .area")].map((area) => {
          const { y, height } = area.getBBox();
          const at = (step) => new DOMPoint((step + 0.5) * pane.dataset.size, y + height / 2);
          return Array.from({ length: count }, (_, step) => height > 0 && area.isPointInFill(at(step)));
        })""",
        len(steps),
    )
    assert drawn == [[step["atoms"][atom] for step in steps] for atom in steps[0]["atoms"]]


def step_through(page: Page, report: Json, folder: Path) -> None:
    part, result = follow(page, report, "ltl:enters", "two-servers")
    run, lasso = part.locator(".run"), result["counterexample"]
    steps, loop = lasso["prefix"] + lasso["cycle"], len(lasso["prefix"])
    expect(run).to_be_focused()
    expect_waves(run, steps)
    page.keyboard.press("Home")
    for at in [*range(len(steps)), loop]:
        expect_step(run, steps, at, folder)
        page.keyboard.press("ArrowRight")
    for chart, axis, other in [(".timing", "x", "y"), (".sequence", "y", "x")]:
        run.get_by_label("First step").click()
        size = int(run.locator(chart).get_attribute("data-size") or 0)
        position: Any = {axis: size * 4.5, other: 50}
        run.locator(f"{chart} .moving").click(position=position)
        expect_step(run, steps, 4, folder)
    run.get_by_role("button", name="loop").click()
    expect_step(run, steps, loop, folder)
    assert run.locator(".arrow").count() > 0
    assert run.locator(".loop").count() == 2
    part.evaluate("(part) => part.closest('article').scrollIntoView()")


def number_of(report: Json, name: str, model: str) -> int:
    return [(result["name"], result["model"]) for result in report["results"]].index((name, model))


def expect_linked(page: Page, number: int) -> None:
    """The address names the result, which is open and in view with its name, and takes the keys."""
    part = page.locator(f"#r{number}")
    expect(part.locator("summary").first).to_be_in_viewport(ratio=1)
    expect(page.locator("article", has=part).locator("h2")).to_be_in_viewport(ratio=1)
    assert page.url.endswith(f"#r{number}")
    expect(part.locator(".run").first).to_be_focused()
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(part.locator("output").first).to_contain_text("step 1 of")


def links(bench: Bench, report: Json) -> None:
    late = number_of(report, "ltl:follows-the-meeting", "two-servers")
    early = number_of(report, "ltl:enters", "one-server")
    with bench.page("links") as page:
        page.get_by_role("searchbox").fill("follows")
        page.click(f"table a[href='#r{late}']")
        expect_linked(page, late)
        page.reload()
        expect_linked(page, late)
        page.click(f"#r{early} > summary")
        expect_linked(page, early)
        page.reload()
        expect_linked(page, early)
        page.click(f"table a[href='#r{early}']")
        expect_linked(page, early)
        page.get_by_role("searchbox").fill("enters")
        page.evaluate(f"location.hash = '#r{late}'")
        expect_linked(page, late)
        expect(page.get_by_role("searchbox")).to_have_value("")


def search(bench: Bench, report: Json) -> None:
    vacuous = report["results"][number_of(report, "ltl:follows-the-meeting", "one-server")]
    with bench.page("search") as page:
        expect(page.locator("header")).to_contain_text("draft.toml")
        card = page.locator("article", has_text="follows-the-meeting")
        atoms = dict(
            zip(*(card.locator(tag).all_inner_texts() for tag in ["dt", "dd"]), strict=True)
        )
        assert atoms["meets"] == "phase[0] == meeting" and "asks" not in atoms, atoms
        page.get_by_role("searchbox").fill(vacuous["findings"][0]["code"])
        expect(page.locator("article:visible h2")).to_contain_text(["follows-the-meeting"])
        for words in ["ltl:follows-the-meeting", "follows-the-meeting phase[0]==meeting"]:
            page.get_by_role("searchbox").fill(words)
            expect(page.locator("article:visible h2")).to_contain_text(["follows-the-meeting"])
        for path in ["draft.toml", "failover.pml"]:
            page.get_by_role("searchbox").fill(path)
            expect(page.locator("article:visible")).to_have_count(0)


def expect_readable(page: Page, report: Json) -> Locator:
    """Without scripts, a cell opens its result, and each step of the run has its source line."""
    number = number_of(report, "ltl:follows-the-meeting", "two-servers")
    page.click(f"table a[href='#r{number}-open']")
    part, run = page.locator(f"#r{number}"), report["results"][number]["witness"]
    expect(part.locator(".timing").first).to_be_in_viewport()
    source = (EXAMPLE / "failover.pml").read_text(encoding="utf-8").splitlines()
    listed = part.locator(".unscripted").first.locator("li").all_inner_texts()
    for step, text in zip(run["prefix"] + run["cycle"], listed, strict=True):
        line = source[step["line"] - 1] if step["line"] else ""
        assert " ".join(line.split()) in text, (step, text)
    expect(page.locator(".controls:visible, .source:visible, input:visible")).to_have_count(0)
    return part


def without_scripts(bench: Bench, report: Json) -> None:
    with bench.page("no-scripts", scripts=False) as page:
        part = expect_readable(page, report)
        expect(page.locator("article", has=part).locator("h2")).to_be_in_viewport()


def under_jenkins(bench: Bench, report: Json) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Jenkins, directory=bench.folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = bench.browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(f"http://127.0.0.1:{server.server_port}/report.html")
        server.shutdown()
    assert page.evaluate("getComputedStyle(document.body).maxWidth") == "none", "styles are on"
    part = expect_readable(page, report)
    expect(part.locator(".target")).to_be_in_viewport()
    black = part.evaluate(
        """(part) => [...part.querySelectorAll(".chart :is(path, rect, circle)")].filter((shape) =>
          getComputedStyle(shape).fill === "rgb(0, 0, 0)" || getComputedStyle(shape).fillOpacity > 0.3
            && shape.matches(".loop, .area, .wave, .arrow") && getComputedStyle(shape).fill !== "none").length"""
    )
    assert black == 0
    for pair in [".timing", ".sequence pre"]:
        left, right = (it.bounding_box() for it in part.locator(pair).first.locator("svg").all())
        assert left and right and left["y"] == right["y"] and left["x"] < right["x"], pair
    bench.shoot(page, "jenkins")
    page.close()
    print("jenkins: ok")


def narrow(bench: Bench, report: Json) -> None:
    for scheme in SCHEMES:
        with bench.page("narrow", scheme, width=390) as page:
            page.locator(".matrix").evaluate("(table) => table.scrollLeft = 999")
            expect(page.locator("tbody th a").first).to_be_in_viewport(ratio=1)
            part, _ = follow(page, report, "ltl:enters", "two-servers")
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            lines = page.locator("h2").evaluate_all(
                """(all) => all.map((heading) => {
                  const name = new Range();
                  name.selectNode(heading.firstChild);
                  return name.getClientRects().length;
                })"""
            )
            assert set(lines) == {1}, lines
            timing = part.locator(".timing")
            timing.scroll_into_view_if_needed()
            timing.evaluate("(pane) => pane.scrollTo(500, 0)")
            value = timing.locator(".value", has_text="joining")
            expect(value).to_be_in_viewport(ratio=1)
            names = timing.locator(".fixed").evaluate("(it) => it.getBoundingClientRect().right")
            assert value.evaluate("(it) => it.getBoundingClientRect().left") >= names
            pane = part.locator(".sequence")
            pane.scroll_into_view_if_needed()
            pane.evaluate("(pane) => pane.scrollTo(999, 0)")
            expect(pane.locator(".number").nth(2)).to_be_in_viewport(ratio=1)


def charts(bench: Bench, report: Json) -> None:
    with bench.page("charts") as page:
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        assert page.locator(".message").count() > 0
        for pane in page.locator(".sequence").all():
            assert not (covered := pane.evaluate(COVERED)), covered
        for picture in page.locator("div.automaton").all():
            assert picture.evaluate(
                "(it) => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight"
            )


def failover(bench: Bench) -> None:
    report = bench.write("check", str(EXAMPLE / "draft.toml"), "--witness")
    for scheme in SCHEMES:
        with bench.page("failover", scheme) as page:
            expect(page.locator("tbody th a").first).to_have_text("enters")
            follow(page, report, "ltl:follows-the-meeting", "one-server")
            expect(page.locator("article.vacuous .formula mark").first).to_be_visible()
            bench.shoot(page, f"vacuous-{scheme}")
            step_through(page, report, bench.folder)
            ratio, worst = page.evaluate(CONTRAST)
            assert ratio >= 4.5, (ratio, worst)
    for scenario in [links, search, without_scripts, under_jenkins, narrow, charts]:
        scenario(bench, report)
    report = bench.write("check", str(EXAMPLE / "draft.toml"), path="")
    with bench.page("no-graphviz", "dark") as page:
        assert "graphviz" not in page.content().lower() and not page.locator("g.node").count()
        step_through(page, report, bench.folder)


def write_suite(bench: Bench, length: int, formulas: dict[str, str]) -> None:
    (bench.folder / "counter.pml").write_text(COUNTER, encoding="utf-8")
    suite = f"[[model]]\npath = 'counter.pml'\ndefines = {{ LENGTH = {length} }}\n"
    for name, formula in formulas.items():
        suite += f"[[property]]\nname = '{name}'\ndescription = '{name}'\nltl = '{formula}'\n"
    (bench.folder / "lariat.toml").write_text(suite, encoding="utf-8")


def many_properties(bench: Bench) -> None:
    formulas = {f"reaches-{n}": f"G F(n == {n})" for n in range(199)}
    write_suite(bench, 180, formulas | {EVIL: "G(n < 0)"})
    bench.write("check")
    with bench.page("many") as page:
        rows, cards = page.locator("tbody tr:visible"), page.locator("article:visible")
        assert rows.count() == cards.count() >= 200
        assert page.locator("tbody tr:nth-child(-n+20) .failed").count() == 20
        expect(page.locator("h2", has_text=EVIL)).to_have_count(1)
        page.get_by_role("button", name="20 failed").click()
        expect(rows).to_have_count(20)
        page.get_by_role("searchbox").fill("reaches-19")
        expect(cards).to_have_count(9)


def long_run(bench: Bench) -> None:
    write_suite(bench, 10_000, {"settles": "F G(n < 5000) | F G(n % 7 < 3)"})
    report = bench.write("check")
    with bench.page("long") as page:
        part, result = follow(page, report, "ltl:settles", "counter.pml")
        steps = result["counterexample"]["prefix"] + result["counterexample"]["cycle"]
        assert len(steps) >= 10_000
        part.get_by_role("slider").fill("5003")
        expect_step(part, steps, 5003, bench.folder)
        for cursor in part.locator(".cursor").all():
            expect(cursor).to_be_in_viewport()
        page.keyboard.press("End")
        expect_step(part, steps, len(steps) - 1, bench.folder)


def without_a_model(bench: Bench) -> None:
    suite = """
        [[property]]
        name = "served"
        ltl = "[] waiting -> <> served"
        rejects = ["waiting; served; -; cycle{waiting}", "waiting; -; cycle{waiting & served; -}"]
        accepts = ["cycle{waiting}"]
    """
    (bench.folder / "lariat.toml").write_text(suite, encoding="utf-8")
    bench.write("test")
    with bench.page("test") as page:
        for code in ["trace-accepted", "always-binds-tighter"]:
            expect(page.get_by_text(code).first).to_be_visible()
        expect(page.locator(".timing")).to_have_count(3)
        expect(page.locator("h4")).to_contain_text(
            [
                "cycle{waiting} on line 6 is wrongly rejected",
                "waiting; served; -; cycle{waiting} on line 5 is wrongly accepted",
                "waiting; -; cycle{waiting & served; -} on line 5 is wrongly accepted",
            ]
        )


def marks_by_model(bench: Bench) -> None:
    suite = "[[property]]\nname = 'answered'\nltl = 'G(asks -> F(ack | err))'\n"
    for answer in ["ack", "err"]:
        steps = f"do :: req = 1; req = 0; {answer} = 1; {answer} = 0 :: req = 0 od"
        model = f"bool req, ack, err; active proctype P() {{ {steps} }}"
        (bench.folder / f"{answer}.pml").write_text(model, encoding="utf-8")
        suite += f"[[model]]\npath = '{answer}.pml'\natoms = {{ asks = 'req > {answer}' }}\n"
    (bench.folder / "lariat.toml").write_text(suite, encoding="utf-8")
    bench.write("check", status=0)
    with bench.page("marks") as page:
        expect(page.locator(".formula mark")).to_have_text(["err", "ack"])
        expect(page.locator(".marking")).to_contain_text(["on ack.pml.", "on err.pml."])
        expect(page.locator("dd")).to_have_text(["req > ack on ack.pml", "req > err on err.pml"])


def rows_of_a_log(bench: Bench) -> None:
    (bench.folder / "log.csv").write_text("n\n1\n2\n3\n4\n5\n9\n", encoding="utf-8")
    bench.write("check", "log.csv", "--ltl", "G(n < 9)")
    with bench.page("log") as page:
        expect(page.locator("h4")).to_contain_text("row 6")
        expect(page.locator("output")).to_contain_text("row 6 · the end")
        expect(page.locator(".tick").last).to_have_text("6")


def mutants(bench: Bench) -> None:
    write_suite(bench, 5, {"bounded": "G(n < 9)"})
    report = bench.write("cover", status=0)
    number = [bool(mutant["run"]) for mutant in report["mutants"]].index(True)
    with bench.page("cover") as page:
        page.evaluate(f"location.hash = '#m{number}'")
        expect(page.locator(f"#m{number} .run")).to_be_in_viewport()
        expect(page.locator(f"#m{number} .run")).to_be_focused()


SCENARIOS = [
    failover,
    many_properties,
    long_run,
    without_a_model,
    marks_by_model,
    rows_of_a_log,
    mutants,
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lariat", type=Path, default="target/release/lariat")
    parser.add_argument("--screenshots", type=Path, help="a folder to save pictures in")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium or not shutil.which("dot"):
        sys.exit("chromium and dot must be on the PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        bench = Bench(arguments.lariat.resolve(), Path(folder), browser, arguments.screenshots)
        for scenario in SCENARIOS:
            scenario(bench)
    return 0


if __name__ == "__main__":
    sys.exit(main())
