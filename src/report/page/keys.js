// Moving through the changes with single keys.

import { blockPager } from "#blocks";
import { byId, goTo, goToSection, topOf } from "#elements";

const BLOCK_STOPS = ".block > summary";
const EDIT_STOPS = ".block[open] .edit, .block:not([open]) > summary";

const KEY_ACTIONS = new Map([
  ["j", () => stepForward(BLOCK_STOPS)],
  ["k", () => stepBack(BLOCK_STOPS)],
  ["n", () => stepForward(EDIT_STOPS)],
  ["p", () => stepBack(EDIT_STOPS)],
  ["u", () => byId("unexplained").click()],
  ["/", () => byId("search").focus({ preventScroll: true })],
]);

export function setUpKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target === byId("search") && event.key === "Enter") {
      event.preventDefault();
      goToSection("blocks");
    } else if (KEY_ACTIONS.has(event.key) && !event.target.matches("#search, select")) {
      event.preventDefault();
      KEY_ACTIONS.get(event.key)();
    }
  });
  byId("next").addEventListener("click", KEY_ACTIONS.get("j"));
  byId("previous").addEventListener("click", KEY_ACTIONS.get("k"));
}

/** The height at which the reader is: that of the focus if it is in sight, else the bar's edge. */
function readingHeight() {
  const edge = byId("bar").getBoundingClientRect().bottom;
  const focus = document.activeElement;
  const isInSight = topOf(focus) >= edge && topOf(focus) < innerHeight;
  // Steps land just below the edge, so a block there counts as reached.
  return isInSight && blockPager.cards.contains(focus) ? topOf(focus) : edge + 6;
}

const stops = (selector) => [...blockPager.cards.querySelectorAll(selector)];

function stepForward(selector) {
  const height = readingHeight();
  const find = () => stops(selector).find((stop) => topOf(stop) > height + 1);
  if (!find() && blockPager.end < blockPager.items.length) blockPager.reveal(blockPager.end);
  const next = find();
  if (next) goTo(next);
}

function stepBack(selector) {
  const height = readingHeight();
  let previous = stops(selector).findLast((stop) => topOf(stop) < height - 3);
  if (!previous && blockPager.start > 0) {
    const card = blockPager.reveal(blockPager.start - 1).parentElement;
    previous = [...card.querySelectorAll(selector)].at(-1) ?? card.firstElementChild;
  }
  if (previous) goTo(previous);
}
