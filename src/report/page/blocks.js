// The list of changed blocks.

import { diffTable } from "#diff";
import { byId, disclosure, element, fromTo, goTo, place, span } from "#elements";
import { linkTo } from "#filters";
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

export const blockPager = new Pager(byId("block-list"), PAGE_SIZE, blockCard);

/** Says "worse" in words too, for those who do not get the colour. */
function figureBadge({ name, before, after, harm }) {
  const verdict = harm > 0 ? "worse" : "better";
  const spoken = span("spoken", `, ${verdict}`);
  return span(`badge ${verdict}`, `${name} ${fromTo(before, after)}`, spoken);
}

export function statusBadge(test) {
  if (test.problem) return span("badge problem", test.problem);
  return test.status === "updated" && span("badge status", "updated");
}

function blockCard(block) {
  const changed = block.figures.filter((figure) => figure.harm !== 0);
  changed.sort((a, b) => Math.sign(b.harm) - Math.sign(a.harm));
  const summary = [
    element("h3", { class: "function" }, block.function),
    span("prefix", block.prefix),
    ["added", "removed"].includes(block.kind) && span("badge status", block.kind),
    changed.map(figureBadge),
    block.test.problem && statusBadge(block.test),
  ];
  const isOpen = block.rows.length <= MOST_OPEN_ROWS;
  const where = span("place", place(block.test.path, block.line));
  return disclosure("card block", [summary, where], isOpen, () => [
    blockFacts(block),
    diffTable(block.rows, `${block.function} under ${block.prefix}`),
  ]);
}

function blockFacts(block) {
  const patternLink = ({ name }) => linkTo({ pattern: name, at: "blocks" }, name);
  const link = linkTo({ at: block.id }, "Link");
  link.className = "permalink";
  link.setAttribute("aria-label", `Link to ${block.function} under ${block.prefix}`);
  return element(
    "p",
    { class: "facts" },
    span(block.explained ? "standing" : "standing to-read", STANDINGS[block.standing]),
    span("kind", `kind: ${block.kind}`),
    block.patterns.map((pattern) => element("code", {}, patternLink(pattern))),
    link,
  );
}

export function showBlocks(blocks, start, end) {
  byId("blocks").hidden = allBlocks.length === 0;
  byId("no-blocks").hidden = blocks.length > 0;
  blockPager.show(blocks, start, end);
}

/** Goes to a block, unless the filters hide it. */
export function goToBlock(block) {
  const index = blockPager.items.indexOf(block);
  if (index < 0) return;
  const summary = blockPager.reveal(index);
  summary.parentElement.open = true;
  goTo(summary);
}
