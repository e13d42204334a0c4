// The list of changed blocks.

import { passLink, passTally } from "#causes";
import { diffTable } from "#diff";
import { byId, disclosure, element, fromTo, span, underHeading } from "#elements";
import { byPass, filterLink, ordered, pathLink, permalink } from "#filters";
import { PAGE_SIZE, Pager } from "#pager";
import { allBlocks } from "#review";

// Longer blocks start closed, and are laid out when opened.
const MOST_OPEN_ROWS = 200;

const STANDINGS = {
  exact: "explained",
  renamed: "explained, in other registers",
  reordered: "explained, in another order",
  known_edits: "unexplained: known patterns, but other operands or order",
  unique_edit: "unexplained: an edit that occurs nowhere else",
  not_compared: "unexplained: nothing to compare",
};

export const blockPager = new Pager(byId("block-list"), PAGE_SIZE, listedBlock);

// If the list is grouped, the heading that stands above the first block of each pass.
let headings = new Map();

/** Says "worse" in words too, for those who do not get the colour. */
function figureBadge({ name, before, after, harm }, block) {
  const text = `${name} ${fromTo(before, after)}`;
  // Where code may have been lost, less of it is no gain.
  if (harm < 0 && block.alarms.length > 0) return span("badge status", text);
  const verdict = harm > 0 ? "worse" : "better";
  const spoken = span("spoken", `, ${verdict}`);
  return span(`badge ${verdict}`, text, spoken);
}

export function statusBadge(test) {
  if (test.problem) return span("badge problem", test.problem);
  return test.status === "updated" && span("badge status", "updated");
}

function listedBlock(block) {
  const card = blockCard(block);
  return headings.has(block) ? underHeading(headings.get(block), card) : card;
}

function blockCard(block) {
  const changed = block.figures.filter((figure) => figure.harm !== 0);
  changed.sort((a, b) => Math.sign(b.harm) - Math.sign(a.harm));
  const summary = [
    element("h3", { class: "function" }, block.function),
    span("prefix", block.prefixes.join(" → ")),
    block.alarms.map((alarm) => span("badge alarm", `alarm: ${alarm}`)),
    ["added", "removed"].includes(block.kind) && span("badge status", block.kind),
    changed.map((figure) => figureBadge(figure, block)),
    block.test.problem && statusBadge(block.test),
  ];
  const isOpen = block.rows.length <= MOST_OPEN_ROWS;
  const where = span("place", pathLink(block.test.path, block.start_line));
  const name = `${block.function} under ${block.prefix}`;
  return disclosure(block.id, "card block", [summary, where], isOpen, () => [
    blockFacts(block, name),
    diffTable(block, name),
  ]);
}

function blockFacts(block, name) {
  const patternLink = (pattern) => filterLink("pattern", pattern.name, pattern.name);
  return element(
    "p",
    { class: "facts" },
    span(block.explained ? "standing" : "standing to-read", STANDINGS[block.standing]),
    block.pass && span("pass", "pass: ", passLink(block)),
    span("kind", `kind: ${block.kind}`),
    block.target && span("target", filterLink("target", block.target, block.target)),
    block.patterns.map((pattern) => element("code", {}, patternLink(pattern))),
    permalink(block.id, name),
  );
}

export function showBlocks(matching, view) {
  const blocks = ordered(matching, view);
  const heading = (own) => [own[0], `${own[0].passName}: ${passTally(own)}`];
  headings = new Map(view.grouped ? byPass(blocks).map(heading) : []);
  byId("blocks").hidden = allBlocks.length === 0;
  byId("no-blocks").hidden = blocks.length > 0;
  blockPager.show(blocks);
}
