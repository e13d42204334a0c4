// What concerns a test rather than a block: failures, repairs, warnings and deletions.

import { statusBadge } from "#blocks";
import { unifiedDiff } from "#diff";
import {
  byId, count, disclosure, element, fill, groupBy, number, place, span, underHeading,
} from "#elements";
import { linkTo, matchingEntries, pathLink, permalink } from "#filters";
import { Pager } from "#pager";
import { deletedTests, giveIds, tests } from "#review";
import { searchable } from "#search";

const problemPager = new Pager(byId("problem-list"), 8, problemCard);
const warningPager = new Pager(byId("warning-list"), 5, warningCard);
const repairPager = new Pager(byId("repair-list"), 10, repairCard);
export const testPagers = [problemPager, repairPager, warningPager];

const problems = tests.filter((test) => test.problem).map(messagesEntry);
const warnings = tests.filter((test) => test.has_warning && !test.problem).map(messagesEntry);
const repairs = tests.flatMap((test) => test.repairs.map((repair) => repairEntry(test, repair)));
const deleted = deletedTests.map((path) => ({ path, searched: searchable(path) }));
giveIds(problems, ({ path }) => `failure:${path}`);
giveIds(warnings, ({ path }) => `warning:${path}`);
giveIds(repairs, ({ path, line }) => `repair:${place(path, line)}`);

function messagesEntry(test) {
  const { path, messages, cause, check } = test;
  const said = messages.map(({ message, details }) => [message, details]);
  // A test whose change is held is found with that change.
  const changes = test.repairs.map((repair) => [repair.function, repair.diff]);
  const where = place(path, messages.at(-1)?.line);
  return { test, path, searched: searchable(where, null, cause, check, said, changes) };
}

function repairEntry(test, repair) {
  const { line, function: name, holds, diff } = repair;
  const searched = searchable(place(test.path, line), name, holds, diff);
  return { ...repair, test, path: test.path, searched };
}

const labelled = (label, text) => element("p", {}, element("strong", {}, `${label}: `), text);
const linkLine = (id, name) => element("p", { class: "facts" }, permalink(id, name));

function messageView(path, { severity, line, message, details, help }) {
  return element(
    "div",
    { class: "message" },
    labelled(severity, message),
    line && element("p", { class: "place" }, place(path, line)),
    details.length > 0 && element("pre", {}, details.join("\n")),
    help && labelled("help", help),
  );
}

function messagesCard(className, { id, test }, isOpen) {
  const summary = [
    element("h3", {}, pathLink(test.path)),
    statusBadge(test),
    test.check && element("code", { class: "check" }, test.check),
  ];
  return disclosure(id, className, summary, isOpen, () => [
    test.messages.map((message) => messageView(test.path, message)),
    linkLine(id, test.path),
  ]);
}

function warningCard(entry) {
  return messagesCard("card warning", entry, true);
}

const causeText = (alike) => `${count(alike.length, "test")}: ${alike[0].test.cause}`;

/** The first test of a cause is open, and stands for the others. */
function problemCard(entry) {
  const isFirst = entry.alike[0].id === entry.id;
  const card = messagesCard("card failure", entry, isFirst);
  return isFirst ? underHeading(causeText(entry.alike), card) : card;
}

function repairCard({ id, test, line, function: name, comment, holds, diff, notes, code }) {
  const summary = [element("h3", {}, pathLink(test.path, line)), name && span("remark", name)];
  const body = () => [
    holds.map((why) => labelled(test.is_held ? "held" : "accepted", why)),
    comment.length > 0 && element("pre", {}, comment.join("\n")),
    unifiedDiff(diff),
    notes.map((note) => labelled("note", note)),
    code.length > 0 && [labelled("llc now prints", ""), element("pre", {}, code.join("\n"))],
  ];
  return disclosure(id, "card repair", [summary, statusBadge(test)], true, () => [
    element("div", { class: "message" }, body()),
    linkLine(id, `the repair at ${place(test.path, line)}`),
  ]);
}

function showSection(id, pager, entries) {
  pager.show(entries);
  byId(id).hidden = entries.length === 0;
}

function showProblems(matching) {
  const causes = [...groupBy(matching, ({ test }) => [test.cause]).values()];
  causes.sort((a, b) => b.length - a.length);
  const entries = causes.flatMap((alike) => alike.map((entry) => ({ ...entry, alike })));
  showSection("problems", problemPager, entries);

  // Otherwise a common cause would push the rare ones out of sight.
  const causeItem = (alike) => element("li", {}, linkTo({ at: alike[0].id }, causeText(alike)));
  fill(byId("causes"), causes.map(causeItem));
  byId("causes").hidden = causes.length === 1 || entries.length <= problemPager.firstPageSize;
}

export function showTests(view) {
  showProblems(matchingEntries(problems, view));
  showSection("repairs", repairPager, matchingEntries(repairs, view));
  showSection("warnings", warningPager, matchingEntries(warnings, view));
  const gone = matchingEntries(deleted, view);
  fill(byId("deleted-list"), gone.map(({ path }) => element("li", {}, path)));
  byId("deleted").hidden = gone.length === 0;
  showAlerts();
}

/** These count the whole batch, so that no search makes a failure look gone. */
function showAlerts() {
  const alert = (at, items, one, many) => {
    const text = `${number(items.length)} ${items.length === 1 ? one : many}`;
    return items.length > 0 && linkTo({ search: "", path: "", at }, text);
  };
  fill(
    byId("alerts"),
    alert("problems", problems, "test needs you", "tests need you"),
    alert("repairs", repairs, "repair to read", "repairs to read"),
    alert("warnings", warnings, "test has a warning", "tests have warnings"),
    alert("deleted", deleted, "test was deleted", "tests were deleted"),
  );
}
