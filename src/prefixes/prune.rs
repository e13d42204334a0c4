//! Removes generated checks that no RUN line reads, and prefixes that have no checks.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::run_line::{self, PrefixOptions};
use crate::lit::directives::keyword_ending;
use crate::plan::authors::Author;
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::plan::typos;
use crate::rewriter::unread::Readers;
use crate::support::diagnostic::{Diagnostic, count};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::edit::Edit;
use crate::testfile::note;

/// Words in capitals that open a remark, not a check.
const REMARKS: &str = "BUG COM FIXME HACK NB NOTE TODO WARNING XXX UTC_ARGS LLC_CHECKS_ARGS";

/// Drops the stubs of these prefixes, and the header of a list that is then empty.
fn drop_stubs(test: &Test, goes: impl Fn(&str, LineId) -> bool, edit: &mut Edit) {
    for list in note::unused_lists(&test.source) {
        let stubs = list.without_first();
        let is_gone = |&line: &LineId| {
            test.source
                .check(line)
                .is_some_and(|it| goes(it.prefix, line))
        };
        edit.drop_all(stubs.iter().filter(is_gone));
        if stubs.iter().all(|line| edit.is_dropped(line)) {
            edit.drop(list.start);
        }
    }
}

/// Drops the separator that a dropped block leaves over: the one below it, or else the one above.
fn drop_separator(test: &Test, block: Lines, edit: &mut Edit) {
    let source = &test.source;
    let is_separator = |line: LineId| {
        let text = source.text(line).trim_ascii_start();
        text == ";" || text == source.comment
    };
    let starts_block = |line: LineId| line < source.end() && source.check(line).is_some();
    let mut above = LineId::FIRST.until(block.start).iter();
    if block.end < source.end() && is_separator(block.end) && starts_block(block.end + 1) {
        edit.drop(block.end);
    } else if let Some(line) = above.rfind(|&line| !edit.is_dropped(line))
        && is_separator(line)
    {
        edit.drop(line);
    }
}

/// The checks of one prefix that no RUN line reads.
#[derive(Default)]
struct DeadPrefix {
    generated: Vec<LineId>,
    hand_written: Vec<LineId>,
    has_suffix: bool,
}

fn dead_prefixes<'a>(test: &'a Test) -> IndexMap<&'a str, DeadPrefix> {
    let readers = Readers::of(test);
    let mut dead: IndexMap<&str, DeadPrefix> = IndexMap::new();
    for line in test.source.all() {
        let Some(check) = test.source.check(line) else {
            continue;
        };
        // `XUN:` and the like turn a RUN line off.
        let is_command = check.pattern.contains("FileCheck");
        if check.is_stub() || is_command || readers.read(check.prefix, line) {
            continue;
        }
        let prefix = dead.entry(check.prefix).or_default();
        prefix.has_suffix |= check.directive != Directive::Plain;
        let is_generated = test.author(line) == Author::Generated && test.ownership.is_ours();
        if is_generated && test.scope.enabled[line] {
            prefix.generated.push(line);
        } else {
            prefix.hand_written.push(line);
        }
    }
    dead.retain(|name, prefix| {
        let is_remark = keyword_ending(name).is_some() || REMARKS.split(' ').any(|it| it == *name);
        let is_in_capitals = name.starts_with(char::is_uppercase) && *name == name.to_uppercase();
        prefix.has_suffix || (!is_remark && (is_in_capitals || meant(test, name, prefix).is_some()))
    });
    dead
}

/// The live prefix that a dead one may be a typo for. One with blocks was once live itself.
fn meant<'a>(test: &'a Test, name: &str, dead: &DeadPrefix) -> Option<&'a str> {
    let mut live = test.all_prefixes().filter(|_| dead.generated.is_empty());
    live.find(|live| *live != name && typos::resembles_prefix(name, live))
}

fn describe_hand_written(test: &Test, name: &str, dead: &DeadPrefix) -> Option<Diagnostic> {
    let &first = dead.hand_written.first()?;
    let checks = count(dead.hand_written.len(), "hand-written check");
    let quote =
        |&line: &LineId| format!("line {}: {}", line.number(), test.source.text(line).trim());
    let help = match meant(test, name, dead) {
        Some(live) => format!("did you mean {live}?"),
        None => "delete by hand, or add the prefix to a RUN line".to_owned(),
    };
    let warning = Diagnostic::warning(format!("kept {checks} of {name}, which no RUN line reads"));
    let details = dead.hand_written.iter().map(quote);
    Some(warning.at(first).details(details).help(help).news())
}

/// The text without the generated checks that nothing reads, and warnings of the other ones.
pub fn without_dead_blocks(test: &Test) -> (Vec<u8>, Vec<Diagnostic>) {
    let mut edit = Edit::new(&test.source);
    let mut warnings = Vec::new();
    for (name, dead) in dead_prefixes(test) {
        warnings.extend(describe_hand_written(test, name, &dead));
        edit.drop_all(dead.generated);
    }
    for block in &test.blocks {
        if block.lines.iter().all(|line| edit.is_dropped(line)) {
            drop_separator(test, block.lines, &mut edit);
        }
    }
    let readers = Readers::of(test);
    drop_stubs(test, |prefix, line| !readers.read(prefix, line), &mut edit);
    (edit.apply_verbatim(&test.source), warnings)
}

/// The prefixes that have no checks, and that every RUN line which lists them can do without.
pub fn spare_prefixes<'a>(test: &'a Test) -> BTreeSet<&'a str> {
    let mut spare: BTreeSet<&str> = test.all_prefixes().collect();
    let mut checked = HashSet::new();
    for text in test.source.texts(test.source.all()) {
        let check = CheckLine::find(text, |word| spare.contains(word));
        checked.extend(check.filter(|it| !it.is_stub()).map(|it| it.prefix));
    }
    spare.retain(|prefix| !checked.contains(prefix) && !test.script.hidden_words.contains(*prefix));
    if spare.is_empty() {
        return spare;
    }
    for file_check in test.plan.file_checks() {
        let can_be_edited = file_check.check_file.is_some()
            && file_check.prefixes.iter().any(|it| checked.contains(&**it))
            && PrefixOptions::of(test, file_check).is_some();
        spare.retain(|prefix| can_be_edited || !file_check.lists(prefix));
    }
    // Its checks may be there, under a mistyped name.
    for (name, dead) in dead_prefixes(test) {
        spare.remove(meant(test, name, &dead).unwrap_or_default());
    }
    spare
}

/// The text without these prefixes. A RUN line that then says what one of `earlier` says gets its
/// spelling back.
pub fn without_prefixes(test: &Test, gone: &BTreeSet<&str>, earlier: Option<&Test>) -> Vec<u8> {
    let shortened = |file_check: &FileCheck| {
        let mut list = file_check.prefixes.clone();
        list.retain(|prefix| !gone.contains(prefix.as_str()));
        let options = PrefixOptions::of(test, file_check)?;
        (list != file_check.prefixes).then_some((options, list))
    };
    let lists: Vec<_> = test.plan.file_checks().filter_map(shortened).collect();
    let mut edit = Edit::new(&test.source);
    let lists = lists.iter().map(|(options, list)| (options, &list[..]));
    run_line::rewrite(test, lists, &mut edit);

    let run_lines =
        |test: &Test| Vec::from_iter(test.script.run_lines.iter().flat_map(|it| it.lines));
    let mut spellings = HashMap::new();
    if let Some(earlier) = earlier {
        let texts = run_lines(earlier)
            .into_iter()
            .map(|it| earlier.source.raw(it));
        spellings.extend(texts.map(|text| (run_line::meaning(text), text)));
    }
    for line in run_lines(test) {
        let text = edit.line(&test.source, line);
        if text != test.source.raw(line)
            && let Some(spelling) = spellings.get(&run_line::meaning(text))
        {
            edit.replace(line, spelling.to_vec());
        }
    }
    drop_stubs(test, |prefix, _| gone.contains(prefix), &mut edit);
    edit.apply_verbatim(&test.source)
}
