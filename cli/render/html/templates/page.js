"use strict";

const sources = new Map(Object.entries(JSON.parse(document.getElementById("sources").textContent)));
const CONTEXT_LINES = 3;
const PAGE_STEPS = 10;
/** The pixels of a statement that the chart scrolls to show. More would push the first lanes out. */
const LABEL_IN_VIEW = 180;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Scrolls `pane`, and never the page, to bring `part` to its middle. */
function centre(pane, part) {
  if (!part) return;
  const [outer, inner] = [pane.getBoundingClientRect(), part.getBoundingClientRect()];
  pane.scrollBy(inner.x - outer.x - (outer.width - inner.width) / 2, inner.y - outer.y - (outer.height - inner.height) / 2);
}

/** One of the two charts: a cursor on the current step, and a click to choose another. */
function chart(pane, isHorizontal, choose) {
  if (!pane) return () => {};
  const [size, moving, cursor] = [Number(pane.dataset.size), pane.querySelector(".moving"), pane.querySelector(".cursor")];
  const [extent, scroll, room, edge, pointer, axis] = isHorizontal
    ? ["width", "scrollLeft", "clientWidth", "left", "clientX", "X"]
    : ["height", "scrollTop", "clientHeight", "top", "clientY", "Y"];
  const covered = Number(pane.querySelector(".fixed").getAttribute(extent));
  const labels = isHorizontal ? [] : moving.querySelectorAll(".step");
  cursor.style[extent] = `${size}px`;
  moving.addEventListener("click", (event) => {
    choose(Math.floor((event[pointer] - moving.getBoundingClientRect()[edge]) / size));
  });
  return (at) => {
    cursor.style.transform = `translate${axis}(${at * size}px)`;
    const [offset, visible] = [at * size - pane[scroll], pane[room] - covered];
    if (offset < 0 || offset + size > visible) pane[scroll] = at * size - visible / 2;
    if (labels[at]) {
      const { x, width } = labels[at].getBBox();
      const start = labels[at].previousElementSibling.matches(".message") ? labels[at].previousElementSibling.getBBox().x : x;
      const numbers = pane.querySelector(".numbers").clientWidth;
      pane.scrollLeft = Math.min(start - size - numbers, x + Math.min(width, LABEL_IN_VIEW) + size / 2 - pane.clientWidth);
    }
  };
}

/** The statements of a step, each on a row with its line. */
function statementRows(step) {
  return step.statements.flatMap(({ skipped, process, file, line, text, fails }) => {
    const place = [process, file === step.file ? line : `${file}:${line}`].filter(Boolean).join(" · ");
    const row = `${place}: ${text}${fails ? " (fails)" : ""}`;
    return skipped ? [`⋮ ${skipped} more`, row] : [row];
  });
}

function showSource(run, step, number) {
  const taken = new Set([step, ...(step.statements ?? [])].filter(({ file }) => file === step.file).map(({ line }) => line));
  const lines = sources.get(step.file) ?? {};
  const row = (line) => {
    const made = element("div", line === step.line ? "here" : taken.has(line) ? "taken" : "", lines[line]);
    made.dataset.line = line;
    return made;
  };
  const around = (line) => Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, at) => line - CONTEXT_LINES + at);
  const numbers = [...new Set([...taken].flatMap(around))].sort((a, b) => a - b);
  const rows = step.line in lines ? numbers.filter((line) => line in lines).map(row) : [];
  const executed = step.statements ? statementRows(step) : [step.text ?? (number === 0 ? "initial state" : "")];
  const text = [...executed, ...(step.notes ?? [])].join("\n");
  run.querySelector(".statement").textContent = step.output ? `${text}\nprints: ${step.output}` : text;
  run.querySelector(".source").hidden = sources.size === 0;
  const place = step.file && `${step.file}:${step.line}`;
  run.querySelector(".place").textContent = [step.process, place].filter(Boolean).join(" · ");
  run.querySelector(".source").replaceChildren(...rows);
  run.querySelector(".source").scrollTop = (rows.find((row) => row.className === "here")?.offsetTop ?? 0) - (rows[CONTEXT_LINES]?.offsetTop ?? 0);
}

function showVariables(pane, steps, at) {
  const values = new Map();
  for (const step of steps.slice(0, at + 1)) {
    for (const [name, value] of Object.entries(step.changes)) {
      if (value === null) values.delete(name);
      else values.set(name, value);
    }
  }
  const chips = document.createDocumentFragment();
  for (const [name, value] of values) {
    const hasChanged = at > 0 && Object.hasOwn(steps[at].changes, name);
    const text = typeof value === "string" ? value : JSON.stringify(value);
    chips.append(element("span", hasChanged ? "changed" : "", `${name} = `, element("b", "", text)));
  }
  pane.replaceChildren(chips);
  centre(pane, pane.querySelector(".changed"));
}

/** The circles of each state, found by its number, since layout engines name nothing alike. */
function circles(picture) {
  const number = (node, name) => Number(node.getAttribute(name));
  const texts = [...picture.querySelectorAll("text[x]")];
  return [...picture.querySelectorAll("ellipse")].map((circle) => {
    const isNear = (text, axis) =>
      Math.abs(number(text, axis) - number(circle, `c${axis}`)) <= number(circle, `r${axis}`) + 2;
    const name = texts.find((text) => /^\s*\d+\s*$/.test(text.textContent) && isNear(text, "x") && isNear(text, "y"));
    return [circle, Number(name?.textContent)];
  });
}

/** Keeps the value in a box of the timing diagram in view when the box's start is scrolled away. */
function slideValues(pane) {
  const PADDING = 5;
  const values = [...(pane?.querySelectorAll(".value") ?? [])].map((text) => (
    { text, start: text.getAttribute("x") - PADDING, slack: Number(text.dataset.slack), shift: 0 }
  ));
  pane?.addEventListener("scroll", () => {
    const left = pane.scrollLeft;
    for (const value of values) {
      const shift = value.start < left && left <= value.start + value.slack ? left - value.start : 0;
      if (shift !== value.shift) value.text.setAttribute("dx", (value.shift = shift));
    }
  });
}

function animate(run) {
  const { unit, numbers, cycle, states, steps } = JSON.parse(run.querySelector("script").textContent);
  const last = steps.length - 1;
  const slider = run.querySelector("input");
  const cursors = [chart(run.querySelector(".timing"), true, show), chart(run.querySelector(".sequence"), false, show)];
  const nodes = states ? circles(run.querySelector(".automaton")) : [];
  // A run shows only some of a log's rows.
  const total = unit === "step" ? ` of ${numbers[last]}` : "";
  let at = 0;
  slideValues(run.querySelector(".timing"));

  function show(wanted) {
    at = Math.max(0, Math.min(last, wanted));
    slider.value = at;
    const remark = cycle === null ? (at === last ? " · the end" : "") : at >= cycle ? " · in the loop" : "";
    run.querySelector("output").textContent = `${unit} ${numbers[at]}${total}${remark}`;
    cursors.forEach((move) => move(at));
    if (run.querySelector(".source")) {
      showSource(run, steps[at], numbers[at]);
      showVariables(run.querySelector(".variables"), steps, at);
    }
    if (states) {
      nodes.forEach(([circle, state]) => circle.classList.toggle("here", states[at].includes(state)));
      centre(run.querySelector(".automaton"), run.querySelector("ellipse.here"));
      const [now, ...later] = states[at];
      run.querySelector(".state").textContent = `in state ${now}` + (later.length ? `; on later turns ${later.join(", ")}` : "");
    }
  }

  const onward = () => (at === last ? (cycle ?? last) : at + 1);
  const moves = new Map([
    ["ArrowRight", onward], ["ArrowDown", onward],
    ["ArrowLeft", () => at - 1], ["ArrowUp", () => at - 1],
    ["PageDown", () => at + PAGE_STEPS], ["PageUp", () => at - PAGE_STEPS],
    ["Home", () => 0], ["End", () => last], ["l", () => cycle ?? at],
  ]);
  run.addEventListener("keydown", (event) => {
    const move = moves.get(event.key === "L" ? "l" : event.key);
    if (!move || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(move());
  });
  for (const button of run.querySelectorAll("[data-move]")) {
    button.addEventListener("click", () => show(moves.get(button.dataset.move)()));
  }
  run.querySelector("[data-move=l]").hidden = cycle === null;
  slider.addEventListener("input", () => show(Number(slider.value)));
  show(cycle ?? last);
}

/** What the search looks in: a card's words, without its files, its runs and its spaces. */
function searchable(card) {
  const parts = [...card.querySelectorAll("h2, .about > p, .formula, .atoms, .outcome, .details > .remark, .finding")];
  const copies = parts.filter((part) => !part.matches(".marking")).map((part) => part.cloneNode(true));
  const isPath = (part) => part.matches(".where") || /[./\\]/.test(part.textContent);
  copies.flatMap((copy) => [...copy.querySelectorAll(".where, .model")]).filter(isPath).forEach((path) => path.remove());
  const texts = copies.map((copy) => copy.textContent.replace(/\S+\.\w+:\d+/g, "").replace(/\s/g, ""));
  return texts.join(" ").toLowerCase();
}

/** Gives a function that clears the filters. */
function startFilters() {
  const search = document.querySelector(".filters input");
  const buttons = [...document.querySelectorAll("[data-tone]")];
  const rows = document.querySelectorAll("tbody tr");
  const cards = [...document.querySelectorAll("article")];
  const texts = cards.map(searchable);
  function apply() {
    const words = search.value.toLowerCase().replace(/\bltl:/g, "").split(/\s+/);
    const tones = buttons.filter((button) => button.ariaPressed === "true").map((button) => `td .${button.dataset.tone}`);
    cards.forEach((card, at) => {
      const hasTone = tones.length === 0 || rows[at].querySelector(tones.join());
      card.hidden = rows[at].hidden = !(hasTone && words.every((word) => texts[at].includes(word)));
    });
    document.querySelector(".nothing").hidden = cards.some((card) => !card.hidden);
  }
  search.addEventListener("input", apply);
  for (const button of buttons) {
    button.disabled = false;
    button.addEventListener("click", () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      apply();
    });
  }
  return () => {
    search.value = "";
    buttons.forEach((button) => (button.ariaPressed = "false"));
    apply();
  };
}

/** Runs come to life when their result is first opened, so a large page loads quickly. */
function wake(result) {
  if (!result.open || result.dataset.awake) return;
  result.dataset.awake = "true";
  result.querySelectorAll(".run").forEach(animate);
}

/** Makes `target` the part that the address names, and gives its first run the arrow keys. */
function point(target) {
  document.querySelector(".linked")?.classList.remove("linked");
  target.classList.add("linked");
  history.replaceState(null, "", `#${target.id}`);
  // On a reload the browser would go back to where the part stood while others were open or hidden.
  history.scrollRestoration = "manual";
  // The browser moves the focus itself once it has followed a link, or handled a click.
  setTimeout(() => target.querySelector(".run")?.focus({ preventScroll: true }));
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1).replace(/-open$/, ""));
  if (!target?.matches("article, .result, .mutant")) return;
  if (target.closest("article")?.hidden) clearFilters();
  const opened = target.matches("article") ? target.querySelector("details.result") : target.closest("details");
  if (opened) {
    opened.open = true;
    wake(opened);
  }
  target.scrollIntoView();
  point(target);
}

document.documentElement.classList.add("live");
document.querySelectorAll(".scripted").forEach((part) => (part.hidden = false));
document.querySelectorAll("td a").forEach((link) => link.setAttribute("href", link.hash.replace(/-open$/, "")));
const clearFilters = startFilters();
for (const result of document.querySelectorAll("details.result, .listing > details")) {
  result.addEventListener("toggle", () => wake(result));
  wake(result);
}
for (const result of document.querySelectorAll("details.result")) {
  result.firstElementChild.addEventListener("click", () => {
    if (!result.open) point(result);
    else if (location.hash === `#${result.id}`) {
      result.classList.remove("linked");
      history.replaceState(null, "", location.href.split("#")[0]);
      history.scrollRestoration = "auto";
    }
  });
}
// A link to the address that the page has already raises no `hashchange`.
document.querySelector("table").addEventListener("click", ({ target }) => target.hash === location.hash && reveal(target.hash));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
