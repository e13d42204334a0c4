// A view is what the reader has chosen. It lives in the address, after the `#`.

import { element, place } from "#elements";
import { allBlocks, figureOf, isChangedRow, tests } from "#review";

export const PLAIN_VIEW = {
  search: "",
  unexplained: "",
  // The name of a metric, or ANY_METRIC.
  worse: "",
  pattern: "",
  // Separated by commas.
  kinds: "",
  prefix: "",
  // No filter: the id of the block or section to go to.
  at: "",
};
export const ANY_METRIC = "*";

export function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.keys(PLAIN_VIEW).map((key) => [key, given.get(key) ?? ""]));
}

/** The address of the current view with some changes. */
export function addressWith(changes) {
  const entries = Object.entries({ ...currentView(), at: "", ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

export const linkTo = (changes, ...label) => element("a", { href: addressWith(changes) }, label);
export const chosenKinds = (view) => view.kinds.split(",").filter(Boolean);
export const searchWords = (view) => view.search.toLowerCase().split(/\s+/).filter(Boolean);

/** `risc-v` is `riscv`, as targets and their folders are spelled. */
const withoutHyphens = (word) => word.replace(/(?<=\w)-(?=\w)/g, "");

export function hasWord(text, word) {
  return text.includes(word) || text.includes(withoutHyphens(word));
}

function searchedText(block) {
  block.searchedText ??= [
    block.function,
    place(block.test.path, block.line),
    block.target,
    block.prefix,
    ...block.rows.filter(isChangedRow).flat(),
  ].join("\n").toLowerCase();
  return block.searchedText;
}

function blockHasWord(block, word) {
  if (!word.startsWith("@")) return hasWord(searchedText(block), word);
  // IR quotes an unusual name.
  const name = word.slice(1).replace(/^"|"$/g, "");
  return block.function.toLowerCase().startsWith(name);
}

export function matchingBlocks(view) {
  const [words, kinds] = [searchWords(view), chosenKinds(view)];
  const isChosenFigure = (figure) => view.worse === ANY_METRIC || figure.name === view.worse;
  const blocks = allBlocks.filter(
    (block) =>
      (!view.unexplained || !block.explained) &&
      (!view.worse || block.worse.some(isChosenFigure)) &&
      (!view.pattern || block.patterns.some((pattern) => pattern.name === view.pattern)) &&
      (kinds.length === 0 || kinds.includes(block.kind)) &&
      (!view.prefix || block.prefix === view.prefix) &&
      words.every((word) => blockHasWord(block, word)),
  );
  if (view.worse && view.worse !== ANY_METRIC) {
    blocks.sort((a, b) => figureOf(b, view.worse).harm - figureOf(a, view.worse).harm);
  }
  return blocks;
}

/** Messages and repairs have no kind, metric or pattern, so only the search applies to them. */
export function matchingTests(view) {
  const words = searchWords(view);
  return tests.filter((test) => {
    if (!test.problem && !test.has_warning && test.repairs.length === 0) return false;
    const text = [
      test.path,
      ...test.messages.flatMap((message) => [message.message, ...message.details]),
      ...test.repairs.flatMap((repair) => [repair.function ?? "", ...repair.diff]),
    ].join("\n").toLowerCase();
    return words.every((word) => hasWord(text, word));
  });
}
