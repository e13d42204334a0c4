// Old and new lines side by side.

import { button, count, element, fill, span } from "#elements";
import { layout } from "#layout";
import { isChangedRow } from "#review";

const SIDES = {
  old: { tag: "del", sign: "−" },
  new: { tag: "ins", sign: "+" },
};

/** The line, with the tokens marked that differ from those of the other line. */
function marked(line, other) {
  const [own, theirs] = [line, other].map((text) => text.match(/[\w.%$]+|\s+|./gsu) ?? []);
  const shorter = Math.min(own.length, theirs.length);
  let head = 0;
  while (head < shorter && own[head] === theirs[head]) head++;
  let tail = 0;
  while (head + tail < shorter && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const differs = (token, at) =>
    own.length === theirs.length ? token !== theirs[at] : at >= head && at < own.length - tail;
  return own.map((token, at) => (differs(token, at) ? element("mark", {}, token) : token));
}

function signedLine(side, content) {
  const { tag, sign } = SIDES[side];
  return [span("sign", sign), element(tag, {}, content)];
}

/** The style sheet shows the number, so that it is not copied with the code. */
function changedCell(side, line, other, lineNumber) {
  if (line === null) return element("td", { class: "absent" });
  const content = other === null ? line : marked(line, other);
  return element("td", { "class": side, "data-line": lineNumber }, signedLine(side, content));
}

/** The keys stop at the first row of each edit. */
function changedRow([before, after], [oldNumber, newNumber], startsEdit) {
  const cells = [
    changedCell("old", before, after, oldNumber),
    changedCell("new", after, before, newNumber),
  ];
  return element("tr", startsEdit ? { class: "edit", tabindex: -1 } : {}, cells);
}

function sameRows(lines, firstNumbers) {
  const cells = (line, index) =>
    firstNumbers.map((first) => element("td", { "data-line": first + index }, line));
  return lines.map((line, index) => element("tr", { class: "same" }, cells(line, index)));
}

function foldedRows(lines, firstNumbers, id) {
  if (layout.opened.get(id)) return sameRows(lines, firstNumbers);
  const unfold = () => {
    layout.opened.set(id, true);
    const rows = sameRows(lines, firstNumbers);
    row.replaceWith(fill(document.createDocumentFragment(), rows));
    rows[0].tabIndex = -1;
    rows[0].focus({ preventScroll: true });
  };
  const opener = button({}, `Show ${count(lines.length, "unchanged line")}`, unfold);
  const row = element("tr", { class: "folded" }, element("td", { colspan: 2 }, opener));
  return row;
}

/** How many old and new lines a row stands for. */
function lengthsOf(row) {
  if (isChangedRow(row)) return row.map((line) => (line === null ? 0 : 1));
  const length = row.folded?.length ?? 1;
  return [length, length];
}

export function diffTable(block, label) {
  const tableRows = [];
  let numbers = block.rows_are_lines ? [block.old_line, block.line] : [1, 1];
  for (const [index, row] of block.rows.entries()) {
    if (isChangedRow(row)) {
      tableRows.push(changedRow(row, numbers, !isChangedRow(block.rows[index - 1])));
    } else if (row.folded) {
      tableRows.push(foldedRows(row.folded, numbers, `fold:${index}:${block.id}`));
    } else {
      tableRows.push(sameRows([row], numbers));
    }
    numbers = lengthsOf(row).map((length, side) => numbers[side] + length);
  }
  const digits = String(Math.max(...numbers)).length;
  const headings = ["Old", "New"].map((text) => element("th", { scope: "col" }, text));
  return element(
    "table",
    { "class": "diff", "aria-label": label, "style": `--number-width: ${digits}ch` },
    element("thead", {}, element("tr", {}, headings)),
    element("tbody", {}, tableRows),
  );
}

/** One column, from lines that start with `-`, `+` or a space. */
export function unifiedDiff(lines) {
  const shown = (line) => {
    const [side, text] = [{ "-": "old", "+": "new" }[line[0]], line.slice(1)];
    return element("div", { class: side ?? "same" }, side ? signedLine(side, text) : text);
  };
  return element("div", { class: "unified" }, lines.map(shown));
}
