//! Compares the checks that are in no block: those outside functions, those behind code, and
//! those of RUN lines that we do not manage.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use regex::regex;

use super::gather::{self, BlockChecks, Gathered};
use super::listing::Dialect;
use super::{BlockChange, Detail, Versions};
use crate::lit::directives::keyword_ending;
use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive};

/// Stands for the name where checks belong to no function.
const NO_FUNCTION: &str = "(no function)";
const RUN_LINES: &str = "(RUN lines)";

/// The function that a check such as `CHECK-LABEL: _f:` names.
fn labelled<'a>(check: &CheckLine, functions: &HashSet<&'a str>) -> Option<&'a str> {
    let words = regex!(r"[A-Za-z0-9_.$]+").find_iter(check.pattern);
    let spellings = words.flat_map(|word| [Some(word.as_str()), word.as_str().strip_prefix('_')]);
    spellings
        .flatten()
        .find_map(|it| functions.get(it).copied())
}

/// A test's checks that `blocks` leaves out, by the function that they stand in or follow the
/// label of.
fn by_function<'a>(
    test: &'a Test,
    blocks: &Gathered,
    reported: &HashSet<&str>,
) -> IndexMap<&'a str, BlockChecks<'a>> {
    let mut is_in_block = test.source.per_line(false);
    for (key, checks) in blocks {
        for (line, check) in &checks.lines {
            // Blocks are compared without the number of a `-COUNT`.
            is_in_block[*line] =
                check.directive != Directive::Count || reported.contains(key.function);
        }
    }
    let prefixes: HashSet<&str> = test.all_prefixes().collect();
    let is_prefix = |it: &str| prefixes.contains(it) || test.script.hidden_words.contains(it);
    let functions: HashSet<&str> = test.outline.functions.iter().map(|it| &*it.name).collect();

    let mut found: IndexMap<&str, BlockChecks> = IndexMap::new();
    let mut last_label = None;
    for line in test.source.all().iter() {
        let Some(check) = CheckLine::find(test.source.text(line), is_prefix) else {
            continue;
        };
        if check.directive == Directive::Label {
            last_label = labelled(&check, &functions);
        } else if check.pattern.trim_ascii_end().ends_with(':') {
            last_label = labelled(&check, &functions).or(last_label);
        }
        if !is_in_block[line] && !check.is_stub() {
            let around = test.outline.function_at(line).map(|it| &*it.name);
            let checks = found
                .entry(around.or(last_label).unwrap_or(NO_FUNCTION))
                .or_insert(BlockChecks::starting_at(line, None));
            checks.lines.push((line, check));
        }
    }
    found
}

/// `RUN:` and its like have the form of a check, and are compared as such.
fn lit_directives<'a>(test: &'a Test) -> Option<BlockChecks<'a>> {
    let mut found = None;
    for line in test.source.all() {
        let check = test.source.check(line);
        if let Some(check) = check.filter(|it| keyword_ending(it.prefix).is_some()) {
            let directives = found.get_or_insert(BlockChecks::starting_at(line, None));
            directives.lines.push((line, check));
        }
    }
    found
}

/// The first check that the other version does not have as often.
fn first_edited<'a>(
    checks: Option<&BlockChecks<'a>>,
    texts: &[String],
    others: &[String],
) -> Option<(LineId, CheckLine<'a>)> {
    let mut unpaired: HashMap<&str, usize> = HashMap::new();
    for text in others {
        *unpaired.entry(text).or_default() += 1;
    }
    let is_unpaired = |text: &String| match unpaired.get_mut(text.as_str()) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    };
    let index = texts.iter().position(is_unpaired).unwrap_or(0);
    checks?.lines.get(index).copied()
}

impl Versions<'_> {
    /// One change for each function. `blocks` has the changes that are already told.
    pub(super) fn changes_beside(&self, blocks: &[BlockChange]) -> Vec<BlockChange> {
        let reported: HashSet<&str> = blocks.iter().map(|it| it.function.as_str()).collect();
        let prefixes = self.prefixes();
        let [before, after] = [self.old, self.new]
            .map(|test| by_function(test, &gather::by_key(test, &prefixes), &reported));
        let removed = before.keys().filter(|name| !after.contains_key(*name));
        let describe = |name: &&str| self.describe_checks(name, before.get(name), after.get(name));
        let of_checks = after.keys().chain(removed).filter_map(describe);
        of_checks.chain(self.change_of_run_lines()).collect()
    }

    /// An edited RUN line or a new `XFAIL:` can weaken a hand-written test as much as a check can.
    fn change_of_run_lines(&self) -> Option<BlockChange> {
        if self.old.ownership.is_ours() || self.new.ownership.is_ours() {
            return None;
        }
        let [old, new] = [self.old, self.new].map(lit_directives);
        self.describe_checks(RUN_LINES, Some(&old?), new.as_ref())
    }

    /// `None` if they are the same.
    fn describe_checks(
        &self,
        function: &str,
        old: Option<&BlockChecks>,
        new: Option<&BlockChecks>,
    ) -> Option<BlockChange> {
        let [old_texts, new_texts] = self.as_written([old, new]);
        if old_texts == new_texts {
            return None;
        }
        let was = first_edited(old, &old_texts, &new_texts);
        let is = first_edited(new, &new_texts, &old_texts);
        let prefix = is.or(was)?.1.prefix;
        let old_prefix = was.map(|(_, check)| check.prefix);
        let mut runs = self.new.plan.runs.iter();
        let run = runs.find(|run| run.file_check.lists(prefix));
        let dialect = Dialect::new(run, None, false, self.config);
        let checks = [old, new].map(|checks| checks.map(BlockChecks::checks));
        let listings = checks.each_ref().map(Option::as_deref);
        let line = |edited: Option<(LineId, CheckLine)>, headers| match edited {
            Some((line, _)) => line.number(),
            None => super::line_of(None, function, headers),
        };
        let mut change = BlockChange {
            function: function.to_owned(),
            prefix: prefix.to_owned(),
            old_prefix: old_prefix.filter(|&it| it != prefix).map(str::to_owned),
            line: line(is, &self.new_headers),
            old_line: line(was, &self.old_headers),
            is_hand_written: true,
            ..BlockChange::between(listings, None, &dialect, Detail::Kinds)
        };
        self.show_as_written(&mut change, [old, new]);
        Some(change)
    }
}
