// Keeps the page in step with its address, through links, reloads and Back.

import { blockPager, goToBlock, showBlocks } from "#blocks";
import { showControls } from "#controls";
import { byId, goToSection, topOf } from "#elements";
import { addressWith, currentView, matchingBlocks } from "#filters";
import { showOverview } from "#overview";
import { blocksById } from "#review";
import { showTests } from "#tests";

const SECTIONS = ["problems", "repairs", "warnings", "deleted", "blocks"];

function render(start, end) {
  const view = currentView();
  const blocks = matchingBlocks(view);
  showOverview(blocks);
  showTests(view);
  showBlocks(blocks, start, end);
  showControls(view, blocks);
}

/** Notes in the history how far the reader has come. */
export function rememberPosition() {
  const position = { top: scrollY, start: blockPager.start, end: blockPager.end };
  history.replaceState({ ...history.state, position }, "");
}

/** Shows the address's view: where the reader left it, or else where the address points. */
export function arrive() {
  const position = history.state?.position;
  const { at } = currentView();
  render(position?.start, position?.end);
  if (position) scrollTo(0, position.top);
  else if (SECTIONS.includes(at)) goToSection(at);
  else if (blocksById.has(at)) goToBlock(blocksById.get(at));
  else scrollTo(0, 0);
}

export function changeFilters(changes, { replaces = false, isTyped = false } = {}) {
  const wasAtBlocks = scrollY > 0 && topOf(byId("blocks")) < innerHeight;
  if (replaces) {
    history.replaceState({ isTyped }, "", addressWith(changes));
  } else {
    rememberPosition();
    history.pushState({ isTyped }, "", addressWith(changes));
  }
  render();
  // The old position would be somewhere amid the new results, or past them.
  if (wasAtBlocks) byId("blocks-title").scrollIntoView();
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
