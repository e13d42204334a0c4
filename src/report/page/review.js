// The data that html.rs wrote, and what follows from it.

import { byId, groupBy } from "#elements";

export const KINDS = [
  "instructions", "operands", "order", "registers", "labels", "comments", "added", "removed",
];

export const patterns = JSON.parse(byId("pattern-data").textContent);
export const tests = JSON.parse(byId("test-data").textContent);
export const deletedTests = JSON.parse(byId("deleted-data").textContent);
export const allBlocks = tests.flatMap((test) => test.blocks.map((data) => readBlock(test, data)));
export const hasPasses = allBlocks.some((block) => block.pass);
// With no line number in it, a link outlasts a regeneration.
giveIds(allBlocks, (block) => `${block.test.path}:${block.function}:${block.prefix}`);
allBlocks.sort(worstFirst);

/** `harm` is how far the figure moved the wrong way. It is negative for an improvement. */
function readFigure([name, [before, after], isWorse]) {
  return { name, before, after, harm: Math.abs(after - before) * (isWorse ? 1 : -1) };
}

function readBlock(test, data) {
  const figures = data.figures.map(readFigure);
  return {
    ...data,
    test,
    figures,
    prefixes: data.old_prefix ? [data.old_prefix, data.prefix] : [data.prefix],
    passName: data.pass ?? "no pass found",
    patterns: data.patterns.map((index) => patterns[index]),
    worse: figures.filter((figure) => figure.harm > 0),
    growth: figures.find((figure) => figure.name === "instructions")?.harm ?? 0,
  };
}

/** Gives each item an id for links: its name, and a number if an earlier item has that name. */
export function giveIds(items, nameOf) {
  for (const [name, namesakes] of groupBy(items, (item) => [nameOf(item)])) {
    namesakes.forEach((item, index) => (item.id = index ? `${name}:${index + 1}` : name));
  }
}

export function alarmsFirst(a, b) {
  return (b.alarms.length > 0) - (a.alarms.length > 0);
}

function worstFirst(a, b) {
  return (
    alarmsFirst(a, b) ||
    Math.max(b.growth, 0) - Math.max(a.growth, 0) ||
    b.worse.length - a.worse.length ||
    a.explained - b.explained ||
    KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) ||
    a.growth - b.growth
  );
}

export function figureOf(block, name) {
  return block.figures.find((figure) => figure.name === name);
}

/** A row is an unchanged line, `{folded: lines}`, or an old and a new line. One may be null. */
export function isChangedRow(row) {
  return Array.isArray(row);
}
