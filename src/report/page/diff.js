// Old and new lines side by side.

import { button, count, element, fill, span } from "#elements";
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

function changedCell(side, line, other) {
  if (line === null) return element("td", { class: "absent" });
  const content = other === null ? line : marked(line, other);
  return element("td", { class: side }, signedLine(side, content));
}

/** The keys stop at the first row of each edit. */
function changedRow([before, after], startsEdit) {
  const cells = [changedCell("old", before, after), changedCell("new", after, before)];
  return element("tr", startsEdit ? { class: "edit", tabindex: -1 } : {}, cells);
}

function sameRow(line) {
  return element("tr", { class: "same" }, element("td", {}, line), element("td", {}, line));
}

function foldedRow(lines) {
  const unfold = () => {
    const rows = lines.map(sameRow);
    row.replaceWith(fill(document.createDocumentFragment(), rows));
    rows[0].tabIndex = -1;
    rows[0].focus({ preventScroll: true });
  };
  const opener = button({}, `Show ${count(lines.length, "unchanged line")}`, unfold);
  const row = element("tr", { class: "folded" }, element("td", { colspan: 2 }, opener));
  return row;
}

export function diffTable(rows, label) {
  const tableRow = (row, index) => {
    if (isChangedRow(row)) return changedRow(row, !isChangedRow(rows[index - 1]));
    return typeof row === "string" ? sameRow(row) : foldedRow(row.folded);
  };
  const headings = ["Old", "New"].map((text) => element("th", { scope: "col" }, text));
  return element(
    "table",
    { class: "diff", "aria-label": label },
    element("thead", {}, element("tr", {}, headings)),
    element("tbody", {}, rows.map(tableRow)),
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
