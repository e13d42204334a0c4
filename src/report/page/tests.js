// What concerns a test rather than a block: failures, and the repairs of `--mend`.

const problemPager = new Pager(byId("problem-list"), 5, problemCard);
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

function problemCard(test) {
  const summary = [element("h3", {}, test.path), statusBadge(test)];
  const messages = () => test.messages.map((message) => messageView(test.path, message));
  return disclosure("card failure", summary, true, messages);
}

function repairCard({ test, line, message, rows }) {
  const where = place(test.path, line);
  const summary = [element("h3", {}, where), span("remark", message), statusBadge(test)];
  return disclosure("card repair", summary, true, () => diffTable(rows, `Repair at ${where}`));
}

const problemsOf = (someTests) => someTests.filter((test) => test.problem);
const repairsOf = (someTests) =>
  someTests.flatMap((test) => test.repairs.map((repair) => ({ ...repair, test })));

function showTests(view) {
  const matching = matchingTests(view);
  problemPager.show(problemsOf(matching));
  repairPager.show(repairsOf(matching));
  byId("problems").hidden = problemPager.items.length === 0;
  byId("repairs").hidden = repairPager.items.length === 0;

  // These count the whole batch, so that no search makes a failure look gone.
  const [problems, repairs] = [problemsOf(tests).length, repairsOf(tests).length];
  const problemText = `${count(problems, "test")} ${problems === 1 ? "needs" : "need"} you`;
  const repairText = `${count(repairs, "repaired line")} to read`;
  fill(
    byId("alerts"),
    problems > 0 && linkTo({ search: "", at: "problems" }, problemText),
    repairs > 0 && linkTo({ search: "", at: "repairs" }, repairText),
  );
}
