// The alarms, and the passes that made the changes.

import { byId, count, element, fill, number, span, sum } from "#elements";
import { byPass, filterLink, linkTo, pathLink } from "#filters";
import { hasPasses } from "#review";

const MOST_LISTED_ALARMS = 8;

function alarmItem(block) {
  return element(
    "li",
    {},
    element("code", {}, linkTo({ at: block.id }, block.function)),
    ` ${block.prefix}: `,
    element("strong", {}, block.alarms.join("; ")),
    " ",
    span("place", pathLink(block.test.path, block.start_line)),
  );
}

export function showAlarms(alarmed) {
  const showAll = filterLink("alarms", "1", `Show all ${count(alarmed.length, "block")}`);
  fill(
    byId("alarm-list"),
    alarmed.slice(0, MOST_LISTED_ALARMS).map(alarmItem),
    alarmed.length > MOST_LISTED_ALARMS && element("li", {}, showAll),
  );
  byId("alarms").hidden = alarmed.length === 0;
}

/** As in `41 blocks, 12 worse`. */
export function passTally(blocks) {
  const worse = sum(blocks, (block) => block.worse.length > 0);
  const alarmed = sum(blocks, (block) => block.alarms.length > 0);
  const parts = [
    count(blocks.length, "block"),
    worse > 0 && `${number(worse)} worse`,
    alarmed > 0 && `${number(alarmed)} with an alarm`,
  ];
  return parts.filter(Boolean).join(", ");
}

export const passLink = ({ passName }) => filterLink("pass", passName, passName);

export function showPasses(blocks) {
  const passItem = (own) =>
    element("li", {}, element("code", {}, passLink(own[0])), `: ${passTally(own)}`);
  fill(byId("pass-list"), byPass(blocks).map(passItem));
  byId("passes").hidden = !hasPasses;
}
