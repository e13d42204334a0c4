// What the words in the search field find.

import { deletedTests, tests } from "#review";

const extensionOf = (word) => word.match(/[^/]\.(\w+)(:\d*)?$/)?.[1];
const paths = [...tests.map((test) => test.path), ...deletedTests];
const testExtensions = new Set(paths.map((path) => extensionOf(path.toLowerCase())));
testExtensions.delete(undefined);

export const searchWords = (view) => view.search.toLowerCase().split(/\s+/).filter(Boolean);

/** `risc-v` is `riscv`, as targets and their folders are spelled. */
const withoutHyphens = (word) => word.replace(/(?<=\w)-(?=\w)/g, "");

const withSlashes = (path) => `/${path}`.replace(/[\\/]+/g, "/");

/** What a card offers to the search: its `path:line`, its function, and lists of other texts. */
export function searchable(place, name, ...texts) {
  return {
    place: withSlashes(place).toLowerCase(),
    name: name?.toLowerCase(),
    text: [place, name, texts].flat(Infinity).join("\n").toLowerCase(),
  };
}

function hasWord({ place, name, text }, word) {
  if (word.startsWith("@") && name) {
    // IR quotes an unusual name.
    return name.startsWith(word.slice(1).replace(/^"|"$/g, ""));
  }
  // A file's name counts only whole: `and.ll` is not `rand.ll`.
  const hasSpelling = testExtensions.has(extensionOf(word))
    ? (spelling) => place.includes(withSlashes(spelling))
    : (spelling) => text.includes(spelling);
  return hasSpelling(word) || hasSpelling(withoutHyphens(word));
}

export const hasWords = (searched, words) => words.every((word) => hasWord(searched, word));
