// What concerns a test rather than a block: failures, repairs, warnings and deletions.

import { statusBadge } from "#blocks";
import { unifiedDiff } from "#diff";
import { byId, disclosure, element, fill, number, place, span } from "#elements";
import { hasWord, linkTo, matchingTests, searchWords } from "#filters";
import { Pager } from "#pager";
import { deletedTests, tests } from "#review";

const problemPager = new Pager(byId("problem-list"), 5, messagesCard);
const warningPager = new Pager(byId("warning-list"), 5, messagesCard);
const repairPager = new Pager(byId("repair-list"), 10, repairCard);

function messageView(path, { severity, line, message, details, help }) {
  return element(
    "div",
    { class: "message" },
    element("p", {}, element("strong", {}, `${severity}: `), message),
    line && element("p", { class: "place" }, place(path, line)),
    details.length > 0 && element("pre", {}, details.join("\n")),
    help && element("p", {}, element("strong", {}, "help: "), help),
  );
}

function messagesCard(test) {
  const summary = [element("h3", {}, test.path), statusBadge(test)];
  const messages = () => test.messages.map((message) => messageView(test.path, message));
  return disclosure(test.problem ? "card failure" : "card warning", summary, true, messages);
}

function repairCard({ test, line, function: name, comment, holds, diff, notes, code }) {
  const summary = [element("h3", {}, place(test.path, line)), name && span("remark", name)];
  const labelled = (label, text) => element("p", {}, element("strong", {}, `${label}: `), text);
  const body = () => [
    holds.map((why) => labelled(test.is_held ? "held" : "accepted", why)),
    comment.length > 0 && element("pre", {}, comment.join("\n")),
    unifiedDiff(diff),
    notes.map((note) => labelled("note", note)),
    code.length > 0 && [labelled("llc now prints", ""), element("pre", {}, code.join("\n"))],
  ];
  return disclosure("card repair", [summary, statusBadge(test)], true, () =>
    element("div", { class: "message" }, body()),
  );
}

const problemsOf = (someTests) => someTests.filter((test) => test.problem);
const warningsOf = (someTests) => someTests.filter((test) => test.has_warning && !test.problem);
const repairsOf = (someTests) =>
  someTests.flatMap((test) => test.repairs.map((repair) => ({ ...repair, test })));

export function showTests(view) {
  const matching = matchingTests(view);
  const showSection = (id, pager, items) => {
    pager.show(items);
    byId(id).hidden = items.length === 0;
  };
  showSection("problems", problemPager, problemsOf(matching));
  showSection("repairs", repairPager, repairsOf(matching));
  showSection("warnings", warningPager, warningsOf(matching));

  const words = searchWords(view);
  const isFound = (path) => words.every((word) => hasWord(path.toLowerCase(), word));
  const deleted = deletedTests.filter(isFound);
  fill(byId("deleted-list"), deleted.map((path) => element("li", {}, path)));
  byId("deleted").hidden = deleted.length === 0;
  showAlerts();
}

/** These count the whole batch, so that no search makes a failure look gone. */
function showAlerts() {
  const alert = (at, items, one, many) => {
    const text = `${number(items.length)} ${items.length === 1 ? one : many}`;
    return items.length > 0 && linkTo({ search: "", at }, text);
  };
  fill(
    byId("alerts"),
    alert("problems", problemsOf(tests), "test needs you", "tests need you"),
    alert("repairs", repairsOf(tests), "repair to read", "repairs to read"),
    alert("warnings", warningsOf(tests), "test has a warning", "tests have warnings"),
    alert("deleted", deletedTests, "test was deleted", "tests were deleted"),
  );
}
