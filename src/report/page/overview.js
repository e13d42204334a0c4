// The headline, the metrics, the chart and the patterns. All tell of the blocks that match.

import { showAlarms, showPasses } from "#causes";
import { unifiedDiff } from "#diff";
import {
  byId, count, disclosure, element, fill, fromTo, groupBy, number, place, signed, span, sum,
} from "#elements";
import { ANY_METRIC, filterLink, linkTo, PLAIN_VIEW } from "#filters";
import { Pager } from "#pager";
import { allBlocks, figureOf, patterns } from "#review";

const patternPager = new Pager(byId("pattern-list"), 6, patternCard);

export function showOverview(blocks) {
  byId("overview").hidden = blocks.length === 0;
  const alarmed = blocks.filter((block) => block.alarms.length > 0);
  showHeadline(blocks, alarmed.length);
  showAlarms(alarmed);
  showPasses(blocks);
  showFigures(blocks);
  showChart(blocks);
  showPatterns(blocks);
}

/** It says what was counted, and never that all is well: wrong code is often shorter. */
function showHeadline(blocks, alarmed) {
  if (blocks.length === 0) {
    fill(byId("verdict"), allBlocks.length > 0 ? "No block matches" : "No block changed");
    fill(byId("totals"));
    return;
  }
  const isFiltered = blocks.length < allBlocks.length;
  const worse = sum(blocks, (block) => block.worse.length > 0);
  const alarmText = `${count(alarmed, "block")} ${alarmed === 1 ? "raises" : "raise"} an alarm`;
  fill(
    byId("verdict"),
    alarmed > 0 && filterLink("alarms", "1", alarmText),
    alarmed > 0 && worse > 0 && ", ",
    worse > 0 && filterLink("worse", ANY_METRIC, `${count(worse, "block")} got worse`),
    alarmed + worse === 0 && `${count(blocks.length, "block")} changed`,
    isFiltered && " among those that match",
  );

  const testCount = new Set(blocks.map((block) => block.test)).size;
  const left = sum(blocks, (block) => !block.explained);
  const leftText = `${number(left)} left to read`;
  fill(
    byId("totals"),
    isFiltered && `${number(blocks.length)} of `,
    `${count(allBlocks.length, "changed block")} in ${count(testCount, "test")}: `,
    `${number(blocks.length - left)} explained by patterns, `,
    left > 0 ? filterLink("unexplained", "1", leftText) : "none left to read",
    ".",
  );
}

/** One metric over the blocks that have it. */
function tally(name, blocks) {
  const harmOf = (block) => figureOf(block, name).harm;
  return {
    name,
    before: sum(blocks, (block) => figureOf(block, name).before),
    after: sum(blocks, (block) => figureOf(block, name).after),
    harm: sum(blocks, harmOf),
    worseIn: sum(blocks, (block) => harmOf(block) > 0),
    worst: blocks.reduce((worst, block) => (harmOf(block) > harmOf(worst) ? block : worst)),
  };
}

const harmClass = (harm) => (harm > 0 ? "worse" : harm < 0 ? "better" : "");

function figureRow({ name, before, after, harm, worseIn, worst }) {
  const own = figureOf(worst, name);
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, name),
    element("td", { class: harmClass(harm) }, fromTo(before, after)),
    element("td", {}, filterLink("worse", name, count(worseIn, "block"))),
    element(
      "td",
      {},
      `${fromTo(own.before, own.after)} `,
      element("code", {}, linkTo({ at: worst.id }, worst.function)),
    ),
  );
}

function showFigures(blocks) {
  const byName = groupBy(blocks, (block) => block.figures.map((figure) => figure.name));
  const tallies = [...byName].map(([name, measured]) => tally(name, measured));
  const worse = tallies.filter((one) => one.worseIn > 0).sort((a, b) => b.worseIn - a.worseIn);
  const better = tallies.filter((one) => one.worseIn === 0 && one.harm < 0);
  const same = tallies.filter((one) => one.worseIn === 0 && one.harm === 0);
  const list = (title, texts) => texts.length > 0 && element("p", {}, title, texts.join(", "));
  fill(byId("figure-rows"), worse.map(figureRow));
  byId("figure-rows").parentElement.hidden = worse.length === 0;
  byId("figures").hidden = tallies.length === 0;
  fill(
    byId("other-figures"),
    list("Also changed: ", better.map((one) => `${one.name} ${fromTo(one.before, one.after)}`)),
    list("Same: ", same.map((one) => one.name)),
  );
}

function showChart(blocks) {
  let targets = [...groupBy(blocks, (block) => [block.target])].map(([name, own]) => ({
    name,
    fewer: sum(own, (block) => Math.min(block.growth, 0)),
    more: sum(own, (block) => Math.max(block.growth, 0)),
  }));
  targets = targets.filter(({ fewer, more }) => fewer !== 0 || more !== 0);
  targets.sort((a, b) => b.more + b.fewer - (a.more + a.fewer));
  const longest = Math.max(0, ...targets.flatMap(({ fewer, more }) => [-fewer, more]));
  const barCell = (growth) => {
    if (growth === 0) return element("td", {});
    // The rest of the cell is for the number.
    const width = 60 * Math.abs(growth / longest);
    const bar = element("div", { class: "bar", style: `width: ${width}%` });
    return element("td", {}, element("div", { class: harmClass(growth) }, bar, signed(growth)));
  };
  const row = ({ name, fewer, more }) => [
    element("th", { scope: "row" }, filterLink("target", name, name)),
    barCell(fewer),
    barCell(more),
    element("td", {}, signed(fewer + more)),
  ];
  fill(byId("bars"), targets.map((target) => element("tr", {}, row(target))));
  byId("chart").hidden = targets.length === 0;
}

function exampleLink({ path, function: name, line }) {
  const isExample = (block) =>
    block.test.path === path && block.start_line === line && block.function === name;
  const at = allBlocks.find(isExample)?.id;
  // The filters may hide the example.
  return linkTo({ ...PLAIN_VIEW, at }, `${name}, ${place(path, line)}`);
}

function patternCard([pattern, blocks], index) {
  const isWhole = blocks.length >= pattern.blocks;
  const reach = isWhole ? `${number(pattern.count)}× in ` : `in ${number(blocks.length)} of `;
  const summary = [
    element("h3", {}, pattern.name),
    span("reach", reach + count(pattern.blocks, "block")),
  ];
  const showAll = filterLink("pattern", pattern.name, `Show ${count(blocks.length, "block")}`);
  return disclosure(`pattern:${pattern.name}`, "card pattern", summary, index === 0, () => [
    unifiedDiff(pattern.example.diff),
    element(
      "p",
      { class: "facts" },
      span("example", "Example: ", exampleLink(pattern.example)),
      span("holders", showAll),
    ),
  ]);
}

function showPatterns(blocks) {
  const holders = groupBy(blocks, (block) => block.patterns);
  const present = patterns.filter((pattern) => holders.has(pattern));
  const entries = present.map((pattern) => [pattern, holders.get(pattern)]);
  patternPager.show(entries.sort((a, b) => b[1].length - a[1].length));
  byId("patterns").hidden = entries.length === 0;
}
