// Keeps the page in step with its address, through links, reloads and Back.

import { blockPager, showBlocks } from "#blocks";
import { showControls } from "#controls";
import { byId, goTo, goToSection, topOf } from "#elements";
import { addressWith, currentView, matchingBlocks } from "#filters";
import { layout } from "#layout";
import { showOverview } from "#overview";
import { showTests, testPagers } from "#tests";

// Both in the order of the page.
const SECTIONS = ["problems", "repairs", "warnings", "deleted", "blocks"];
export const cardPagers = [...testPagers, blockPager];

// Browsers ignore a page that changes its history many times a second.
const REST_MILLISECONDS = 100;
let restTimer;

function render(ranges) {
  layout.ranges = new Map(ranges);
  const view = currentView();
  const blocks = matchingBlocks(view);
  showOverview(blocks);
  showTests(view);
  showBlocks(blocks, view);
  showControls(view, blocks);
}

/** Notes in the history how far the reader has come. */
function rememberPosition() {
  const card = document.activeElement.closest(".card")?.dataset.id;
  const position = { top: scrollY, card, ...layout };
  history.replaceState({ ...history.state, position }, "");
}

export function rememberPositionAtRest() {
  clearTimeout(restTimer);
  restTimer = setTimeout(rememberPosition, REST_MILLISECONDS);
}

function returnTo({ top, card, ranges, opened }) {
  layout.opened = new Map(opened);
  render(ranges);
  const focused = [...document.querySelectorAll(".card")].find((it) => it.dataset.id === card);
  focused?.firstElementChild.focus({ preventScroll: true });
  scrollTo(0, top);
}

/** The first section that has something for the search. */
export const firstResults = () => SECTIONS.find((id) => !byId(id).hidden) ?? "blocks";

/** Goes to a card, or to the top if the filters leave none with that id. */
function goToCard(id) {
  for (const pager of cardPagers) {
    const index = pager.items.findIndex((item) => item.id === id);
    if (index < 0) continue;
    const summary = pager.reveal(index);
    summary.parentElement.open = true;
    goTo(summary);
    return;
  }
  scrollTo(0, 0);
}

/** Shows the address's view: where the reader left it, or else where the address points. */
export function arrive() {
  if (history.state?.position) {
    returnTo(history.state.position);
    return;
  }
  const { at } = currentView();
  render();
  if (at === "results") goToSection(firstResults());
  else if (SECTIONS.includes(at)) goToSection(at);
  else goToCard(at);
}

export function changeFilters(changes, { replaces = false, isTyped = false } = {}) {
  const wasScrolled = scrollY > 0;
  const wasAtBlocks = wasScrolled && topOf(byId("blocks")) < innerHeight;
  if (replaces) {
    history.replaceState({ isTyped }, "", addressWith(changes));
  } else {
    rememberPosition();
    history.pushState({ isTyped }, "", addressWith(changes));
  }
  render();
  // The old position would be somewhere amid the new results, or past them.
  if (isTyped && wasScrolled) byId(`${firstResults()}-title`).scrollIntoView();
  else if (wasAtBlocks) byId("blocks-title").scrollIntoView();
}

/** The browser would do nothing for a link to the address that it is already at. */
export function followLink(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  rememberPosition();
  if (link.href === location.href) history.replaceState(null, "");
  else history.pushState(null, "", link.href);
  arrive();
}
