// What concerns a test rather than a block: failures, repairs, warnings and deletions.

import { statusBadge } from "#blocks";
import { diffTable } from "#diff";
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

function repairCard({ test, line, message, rows }) {
  const where = place(test.path, line);
  const summary = [element("h3", {}, where), span("remark", message), statusBadge(test)];
  return disclosure("card repair", summary, true, () => diffTable(rows, `Repair at ${where}`));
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
    alert("repairs", repairsOf(tests), "repaired line to read", "repaired lines to read"),
    alert("warnings", warningsOf(tests), "test has a warning", "tests have warnings"),
    alert("deleted", deletedTests, "test was deleted", "tests were deleted"),
  );
}
