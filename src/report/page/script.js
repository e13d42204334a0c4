"use strict";
// Names and llc's output reach the page only as text nodes.

const KINDS = ["instructions", "operands", "order", "registers", "labels", "comments", "added", "removed"];
const PAGE_SIZE = 50;
// Longer blocks start closed, and are laid out when opened.
const MOST_OPEN_ROWS = 200;

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const verdict = (growth) => (growth > 0 ? "worse" : growth < 0 ? "better" : "");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const tests = JSON.parse(byId("data").textContent);
const changes = tests.flatMap((test) =>
  test.changes.map((change, index) => ({
    ...change,
    path: test.path,
    rows: test.rows[index],
    growth: ["added", "removed"].includes(change.kind) ? 0 : change.instructions_after - change.instructions_before,
    searched: `${change.function}\n${test.path}\n${change.target}`.toLowerCase(),
  })),
);
changes.sort(
  (a, b) =>
    Math.max(b.growth, 0) - Math.max(a.growth, 0) ||
    KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
    a.growth - b.growth,
);

function showTotals() {
  const growth = changes.reduce((sum, change) => sum + change.growth, 0);
  const grown = changes.filter((change) => change.growth > 0).length;
  const shrunk = changes.filter((change) => change.growth < 0).length;
  const changedTests = tests.filter((test) => test.changes.length).length;
  byId("totals").append(
    `${count(changes.length, "block")} changed in ${count(changedTests, "test")}: `,
    `${number(grown)} grew and ${number(shrunk)} shrank, for `,
    element("strong", verdict(growth), `${signed(growth)} instruction${Math.abs(growth) === 1 ? "" : "s"}`),
    " in all.",
  );
  for (const test of tests.filter((test) => test.problem)) {
    byId("problems").hidden = false;
    byId("problems").lastElementChild.append(element("li", "", `${test.path}: ${test.problem}`));
  }
}

function showChart() {
  const targets = new Map();
  for (const { target, growth } of changes) {
    const sums = targets.get(target) ?? { added: 0, saved: 0, blocks: 0 };
    sums[growth > 0 ? "added" : "saved"] += Math.abs(growth);
    sums.blocks += 1;
    targets.set(target, sums);
  }
  const net = (sums) => sums.added - sums.saved;
  const longest = Math.max(1, ...[...targets.values()].flatMap((sums) => [sums.added, sums.saved]));
  const side = (growth, className) => {
    const bar = element("div", "bar");
    bar.style.width = `${(80 * Math.abs(growth)) / longest}%`;
    return element("div", `side ${className}`, bar, growth ? signed(growth) : "");
  };
  for (const [target, sums] of [...targets].sort((a, b) => net(b[1]) - net(a[1]))) {
    byId("bars").append(
      element("span", "", target),
      side(-sums.saved, "better"),
      side(sums.added, "worse"),
      element("span", "", `${signed(net(sums))} in ${count(sums.blocks, "block")}`),
    );
  }
  byId("chart").hidden = targets.size === 0;
}

/** The line, with the tokens marked that differ from those of the other line. */
function marked(line, other) {
  const [own, theirs] = [line, other].map((text) => text.match(/[\w.%$]+|\s+|./gsu) ?? []);
  let [head, tail] = [0, 0];
  while (head < own.length && own[head] === theirs[head]) head++;
  while (tail < Math.min(own.length, theirs.length) - head && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const differs = (token, at) =>
    own.length === theirs.length ? token !== theirs[at] : at >= head && at < own.length - tail;
  return own.map((token, at) => (differs(token, at) ? element("mark", "", token) : token));
}

/** A row is a count of folded lines, an unchanged line, or an old and a new line. */
function tableRow(row) {
  if (typeof row === "number") {
    const cell = element("td", "folded", count(row, "unchanged line"));
    cell.colSpan = 2;
    return element("tr", "", cell);
  }
  if (typeof row === "string") return element("tr", "", element("td", "", row), element("td", "", row));
  const cell = (line, other, className) =>
    line === null ? element("td", "") : element("td", className, ...(other === null ? [line] : marked(line, other)));
  return element("tr", "", cell(row[0], row[1], "old"), cell(row[1], row[0], "new"));
}

function block(change) {
  const counts = `${number(change.instructions_before)} → ${number(change.instructions_after)}`;
  const summary = element(
    "summary",
    "",
    element("strong", "function", change.function),
    element("span", "", change.prefix),
    element("span", "kind", change.kind),
    element("span", verdict(change.growth), change.growth ? `${counts} (${signed(change.growth)})` : counts),
    element("span", "path", change.path),
  );
  const details = element("details", "", summary);
  const fill = () => {
    if (!details.open || details.children.length > 1) return;
    const table = details.appendChild(element("table", ""));
    for (const row of change.rows) table.append(tableRow(row));
  };
  details.open = change.rows.length <= MOST_OPEN_ROWS;
  details.addEventListener("toggle", fill);
  fill();
  return details;
}

const chosenKinds = new Set();
let matching = [];

function showMore() {
  const shown = byId("blocks").children.length;
  byId("blocks").append(...matching.slice(shown, shown + PAGE_SIZE).map(block));
  byId("more").hidden = shown + PAGE_SIZE >= matching.length;
}

function applyFilters() {
  const [prefix, name] = [byId("prefix").value, byId("name").value.toLowerCase()];
  matching = changes.filter(
    (change) =>
      (chosenKinds.size === 0 || chosenKinds.has(change.kind)) &&
      (!prefix || change.prefix === prefix) &&
      change.searched.includes(name),
  );
  byId("count").textContent = `${number(matching.length)} of ${count(changes.length, "block")}`;
  byId("blocks").replaceChildren();
  showMore();
}

function showFilters() {
  for (const kind of KINDS) {
    const blocks = changes.filter((change) => change.kind === kind).length;
    if (blocks === 0) continue;
    const button = byId("kinds").appendChild(element("button", "", `${kind} ${number(blocks)}`));
    button.value = kind;
    button.setAttribute("aria-pressed", "false");
    button.addEventListener("click", () => {
      if (!chosenKinds.delete(kind)) chosenKinds.add(kind);
      button.setAttribute("aria-pressed", String(chosenKinds.has(kind)));
      applyFilters();
    });
  }
  for (const prefix of [...new Set(changes.map((change) => change.prefix))].sort()) {
    byId("prefix").append(new Option(prefix));
  }
  byId("prefix").addEventListener("change", applyFilters);
  byId("name").addEventListener("input", applyFilters);
  byId("more").addEventListener("click", showMore);
}

showTotals();
showChart();
showFilters();
applyFilters();
