// Moving through the changes with single keys.

import { blockPager } from "#blocks";
import { byId, goTo, goToSection, topOf } from "#elements";
import { cardPagers, firstResults } from "#navigation";

const CARD_STOPS = { pagers: cardPagers, selector: ".card > summary" };
const EDIT_STOPS = {
  pagers: [blockPager],
  selector: ".block[open] .edit, .block:not([open]) > summary",
};

const KEY_ACTIONS = new Map([
  ["j", () => stepForward(CARD_STOPS)],
  ["k", () => stepBack(CARD_STOPS)],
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
      goToSection(firstResults());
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
  // Steps land just below the edge, so a card there counts as reached.
  return isInSight && focus.closest(".cards") ? topOf(focus) : edge + 6;
}

const stops = (pager, selector) => [...pager.cards.querySelectorAll(selector)];

function stopBelow(height, pager, selector) {
  const find = () => stops(pager, selector).find((stop) => topOf(stop) > height + 1);
  const hasMoreBelow = !pager.more.hidden && topOf(pager.more) > height;
  if (!find() && hasMoreBelow) pager.reveal(pager.end);
  return find();
}

function stopAbove(height, pager, selector) {
  const shown = stops(pager, selector).findLast((stop) => topOf(stop) < height - 3);
  const hasMoreAbove = !pager.earlier.hidden && topOf(pager.earlier) < height;
  if (shown || !hasMoreAbove) return shown;
  const summary = pager.reveal(pager.start - 1);
  return [...summary.parentElement.querySelectorAll(selector)].at(-1) ?? summary;
}

/** Goes to the stop of the first list that has one. */
function step(pagers, selector, findStop) {
  const height = readingHeight();
  for (const pager of pagers) {
    const stop = findStop(height, pager, selector);
    if (stop) {
      goTo(stop);
      return;
    }
  }
}

function stepForward({ pagers, selector }) {
  step(pagers, selector, stopBelow);
}

function stepBack({ pagers, selector }) {
  step(pagers.toReversed(), selector, stopAbove);
}
