// A view is what the reader has chosen. It lives in the address, after the `#`.

import { element, groupBy, place } from "#elements";
import { alarmsFirst, allBlocks, figureOf, isChangedRow } from "#review";
import { hasWords, searchable, searchWords } from "#search";

export const PLAIN_VIEW = {
  search: "",
  unexplained: "",
  alarms: "",
  // A block must have all of each list. A metric's name may be ANY_METRIC.
  worse: [],
  pattern: [],
  // Separated by commas.
  kinds: "",
  prefix: "",
  pass: "",
  path: "",
  target: "",
  // No filter: whether the blocks of a pass stand together.
  grouped: "",
  // No filter: the id of the card or section to go to.
  at: "",
};
export const ANY_METRIC = "*";

export function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = ([key, plain]) => [
    key,
    Array.isArray(plain) ? given.getAll(key).filter(Boolean) : (given.get(key) ?? ""),
  ];
  return Object.fromEntries(Object.entries(PLAIN_VIEW).map(read));
}

/** The address of the current view with some changes. */
export function addressWith(changes) {
  const entries = Object.entries({ ...currentView(), at: "", ...changes });
  const pairs = entries.flatMap(([key, values]) => [values].flat().map((value) => [key, value]));
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

export const linkTo = (changes, ...label) => element("a", { href: addressWith(changes) }, label);

/** It drops no filter, so a count of the matching blocks is the count that the link shows. */
export function filterLink(key, value, ...label) {
  const chosen = currentView()[key];
  const narrowed = Array.isArray(chosen) ? [...new Set([...chosen, value])] : value;
  return linkTo({ [key]: narrowed, at: "blocks" }, label);
}

export function pathLink(path, line) {
  const link = linkTo({ path, at: "results" }, place(path, line));
  link.title = "Show only this test";
  return link;
}

export function permalink(id, name) {
  const link = linkTo({ at: id }, "Link");
  link.className = "permalink";
  link.setAttribute("aria-label", `Link to ${name}`);
  return link;
}

export const chosenKinds = (view) => view.kinds.split(",").filter(Boolean);

function searchedIn(block) {
  block.searched ??= searchable(
    place(block.test.path, block.start_line),
    block.function,
    [block.target, block.prefixes, block.pass, block.alarms],
    block.rows.filter(isChangedRow),
  );
  return block.searched;
}

export function matchingBlocks(view) {
  const [words, kinds] = [searchWords(view), chosenKinds(view)];
  const isWorse = (block, name) =>
    block.worse.some((figure) => name === ANY_METRIC || figure.name === name);
  return allBlocks.filter(
    (block) =>
      (!view.unexplained || !block.explained) &&
      (!view.alarms || block.alarms.length > 0) &&
      view.worse.every((name) => isWorse(block, name)) &&
      view.pattern.every((name) => block.patterns.some((pattern) => pattern.name === name)) &&
      (kinds.length === 0 || kinds.includes(block.kind)) &&
      (!view.prefix || block.prefixes.includes(view.prefix)) &&
      (!view.pass || block.passName === view.pass) &&
      (!view.path || block.test.path === view.path) &&
      (!view.target || block.target === view.target) &&
      (words.length === 0 || hasWords(searchedIn(block), words)),
  );
}

/** The blocks of each pass. Passes with an alarm come first, then those with most blocks. */
export function byPass(blocks) {
  const groups = [...groupBy(blocks, (block) => [block.passName]).values()];
  return groups.sort((a, b) => alarmsFirst(a[0], b[0]) || b.length - a.length);
}

/** The blocks in the order of the list. */
export function ordered(blocks, view) {
  const metric = view.worse.findLast((name) => name !== ANY_METRIC);
  const byHarm = (a, b) => alarmsFirst(a, b) || figureOf(b, metric).harm - figureOf(a, metric).harm;
  const sorted = metric ? blocks.toSorted(byHarm) : blocks;
  return view.grouped ? byPass(sorted).flat() : sorted;
}

/** Failures, repairs and the like have no kind, metric or pattern. */
export function matchingEntries(entries, view) {
  const words = searchWords(view);
  return entries.filter(
    ({ path, searched }) => (!view.path || path === view.path) && hasWords(searched, words),
  );
}
