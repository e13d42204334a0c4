// The data that html.rs wrote, and what follows from it.

import { byId, groupBy } from "#elements";

export const KINDS = [
  "instructions", "operands", "order", "registers", "labels", "comments", "added", "removed",
];

export const patterns = JSON.parse(byId("pattern-data").textContent);
export const tests = JSON.parse(byId("test-data").textContent);
export const deletedTests = JSON.parse(byId("deleted-data").textContent);
export const allBlocks = tests.flatMap((test) => test.blocks.map((data) => readBlock(test, data)));
export const blocksById = nameBlocks(allBlocks);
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
    patterns: data.patterns.map((index) => patterns[index]),
    worse: figures.filter((figure) => figure.harm > 0),
    growth: figures.find((figure) => figure.name === "instructions")?.harm ?? 0,
  };
}

/** Gives each block an id for links. It has no line number, so it outlasts a regeneration. */
function nameBlocks(blocks) {
  const nameOf = (block) => [`${block.test.path}:${block.function}:${block.prefix}`];
  for (const [name, namesakes] of groupBy(blocks, nameOf)) {
    namesakes.forEach((block, index) => (block.id = index ? `${name}:${index + 1}` : name));
  }
  return new Map(blocks.map((block) => [block.id, block]));
}

function worstFirst(a, b) {
  return (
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
