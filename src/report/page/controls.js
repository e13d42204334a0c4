// The controls that change the view. They stay on the page as it changes, and so keep the focus.

import { button, byId, count, fill, groupBy, number } from "#elements";
import { ANY_METRIC, chosenKinds, currentView, matchingBlocks } from "#filters";
import { changeFilters } from "#navigation";
import { allBlocks, hasPasses, KINDS } from "#review";

const CHECKBOXES = ["unexplained", "grouped"];

export function setUpControls() {
  // Back undoes a whole search, not one letter of it.
  byId("search").addEventListener("input", (event) => {
    const isNextLetter = history.state?.isTyped === true;
    changeFilters({ search: event.target.value }, { replaces: isNextLetter, isTyped: true });
  });
  for (const key of CHECKBOXES) {
    byId(key).addEventListener("change", (event) => {
      changeFilters({ [key]: event.target.checked ? "1" : "" });
    });
  }
  byId("grouped").parentElement.hidden = !hasPasses;
  byId("prefix").addEventListener("change", (event) => {
    changeFilters({ prefix: event.target.value });
  });
  const present = new Set(allBlocks.map((block) => block.kind));
  const kindButton = (kind) => button({ value: kind }, "", () => toggleKind(kind));
  fill(byId("kinds"), KINDS.filter((kind) => present.has(kind)).map(kindButton));
  new ResizeObserver(reserveRoomForBar).observe(byId("bar"));
}

/** Makes Page Down and links leave out the strip that the bar covers. */
function reserveRoomForBar() {
  document.documentElement.style.scrollPaddingTop = `${byId("bar").offsetHeight + 4}px`;
}

function toggleKind(kind) {
  const kinds = new Set(chosenKinds(currentView()));
  if (!kinds.delete(kind)) kinds.add(kind);
  changeFilters({ kinds: [...kinds].join(",") });
}

export function showControls(view, blocks) {
  if (byId("search").value !== view.search) byId("search").value = view.search;
  for (const key of CHECKBOXES) byId(key).checked = view[key] !== "";
  byId("count").textContent = `${number(blocks.length)} of ${count(allBlocks.length, "block")}`;
  showKinds(view);
  showPrefixes(view);
  showChips(view);
  reserveRoomForBar();
}

/** Each button counts the blocks of its kind that the other filters let through. */
function showKinds(view) {
  const byKind = groupBy(matchingBlocks({ ...view, kinds: "" }), (block) => [block.kind]);
  for (const kindButton of byId("kinds").children) {
    const kind = kindButton.value;
    kindButton.textContent = `${kind} ${number(byKind.get(kind)?.length ?? 0)}`;
    kindButton.setAttribute("aria-pressed", chosenKinds(view).includes(kind));
  }
}

function showPrefixes(view) {
  const byPrefix = groupBy(matchingBlocks({ ...view, prefix: "" }), (block) => block.prefixes);
  if (view.prefix && !byPrefix.has(view.prefix)) byPrefix.set(view.prefix, []);
  const option = (name) => new Option(`${name} (${number(byPrefix.get(name).length)})`, name);
  fill(byId("prefix"), new Option("Every prefix", ""), [...byPrefix.keys()].sort().map(option));
  byId("prefix").value = view.prefix;
}

/** The filters whose controls scroll away are named in the bar, where they can be dropped. */
function showChips(view) {
  const chip = (label, changes) =>
    button({ "aria-label": `Drop the filter ${label}` }, `× ${label}`, () => {
      changeFilters(changes);
      byId("unexplained").focus({ preventScroll: true });
    });
  const single = (key, label = view[key]) => view[key] && chip(label, { [key]: "" });
  const several = (key, labelOf) =>
    view[key].map((one) => chip(labelOf(one), { [key]: view[key].filter((it) => it !== one) }));
  fill(
    byId("chips"),
    single("alarms", "alarms"),
    several("worse", (name) => (name === ANY_METRIC ? "worse" : `worse ${name}`)),
    several("pattern", (name) => name),
    single("kinds", chosenKinds(view).join(", ")),
    ["prefix", "pass", "target", "path"].map((key) => single(key)),
  );
}
