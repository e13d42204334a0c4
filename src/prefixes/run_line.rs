//! Edits the prefix options of a RUN line, and nothing else of it.

use std::cmp::Reverse;
use std::ops::Range;

use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;
use crate::testfile::edit::Edit;
use regex::regex;

/// One `--check-prefixes=A,B`, as byte ranges of a line.
struct PrefixOption {
    line: usize,
    /// With the blanks before it.
    whole: Range<usize>,
    /// The `es` of the plural, or where it would go.
    plural: Range<usize>,
    list: Range<usize>,
    length: usize,
}

/// Where one FileCheck's prefixes are spelled.
pub struct PrefixOptions {
    options: Vec<PrefixOption>,
    /// The line and column at which a first option can go.
    free_place: (usize, usize),
}

/// The parts of the physical lines that hold this run's FileCheck command.
fn command_spans(test: &Test, run: &ManagedRun) -> Option<Vec<(usize, Range<usize>)>> {
    let file_checks = || {
        test.plan
            .runs
            .iter()
            .map(|run| &run.file_check)
            .chain(&test.plan.others)
            .filter(|other| other.run_line == run.file_check.run_line)
    };
    let (mut commands, mut is_open) = (Vec::<Vec<_>>::new(), false);
    for index in test.script.runs[run.file_check.run_line].lines.clone() {
        let line = str::from_utf8(test.source.raw[index]).ok()?;
        let Some(mut start) = line.find("RUN:").map(|at| at + "RUN:".len()) else {
            continue;
        };
        let offset = start;
        let tokens =
            regex!(r#"'[^']*'|"[^"]*"|\bFileCheck\b|[|;&]|%\}"#).find_iter(&line[offset..]);
        for token in tokens.filter(|token| !token.as_str().starts_with(['\'', '"'])) {
            if is_open {
                commands
                    .last_mut()?
                    .push((index, start..offset + token.start()));
            }
            (is_open, start) = (token.as_str() == "FileCheck", offset + token.end());
            commands.extend(is_open.then(Vec::new));
        }
        if is_open {
            commands.last_mut()?.push((index, start..line.len()));
        }
    }
    // Otherwise a substitution adds a FileCheck, or `%if` hides one.
    let position = file_checks()
        .filter(|other| other.position < run.file_check.position)
        .count();
    (commands.len() == file_checks().count()).then(|| commands.swap_remove(position))
}

impl PrefixOptions {
    /// `None` unless the line itself spells out exactly the run's prefixes.
    pub fn of(test: &Test, run: &ManagedRun) -> Option<Self> {
        let spans = command_spans(test, run)?;
        let (mut options, mut spelled, mut after_file) = (Vec::new(), Vec::new(), None);
        for (line, span) in &spans {
            let text = &test.source.lines[*line][span.clone()];
            let shift = |range: Range<usize>| span.start + range.start..span.start + range.end;
            let option = regex!(
                r#"(?:^|[ \t]+)--?check-prefix((?:es)?)(?:=|[ \t]+)(?:([-\w,]+)|"([-\w,]+)"|'([-\w,]+)')"#
            );
            for found in option.captures_iter(text) {
                let list = found.iter().skip(2).flatten().next()?;
                spelled.push(list.as_str());
                let (whole, plural) = (shift(found.get(0)?.range()), shift(found.get(1)?.range()));
                options.push(PrefixOption {
                    line: *line,
                    whole,
                    plural,
                    list: shift(list.range()),
                    length: list.as_str().split(',').count(),
                });
            }
            after_file = after_file.or(regex!(r"[ \t]%s\b")
                .find(text)
                .map(|file| (*line, span.start + file.end())));
        }
        let free_place = after_file.or(spans.first().map(|(line, span)| (*line, span.start)))?;
        (spelled
            == run
                .file_check
                .command
                .values(&["check-prefix", "check-prefixes"]))
        .then_some(PrefixOptions {
            options,
            free_place,
        })
    }

    /// The replacements that spell `list`. Each option keeps its number of prefixes; the last takes the rest.
    fn replacements(
        &self,
        mut list: &[String],
        dashes: &str,
    ) -> Vec<(usize, Range<usize>, String)> {
        let mut replacements = Vec::new();
        if self.options.is_empty() {
            let ((line, column), plural) =
                (self.free_place, if list.len() > 1 { "es" } else { "" });
            replacements.push((
                line,
                column..column,
                format!(" {dashes}check-prefix{plural}={}", list.join(",")),
            ));
        }
        for (index, option) in self.options.iter().enumerate() {
            let length = if index + 1 == self.options.len() {
                list.len()
            } else {
                option.length.min(list.len())
            };
            let (own, rest) = list.split_at(length);
            list = rest;
            if own.is_empty() {
                replacements.push((option.line, option.whole.clone(), String::new()));
                continue;
            }
            replacements.push((option.line, option.list.clone(), own.join(",")));
            replacements.extend(
                (own.len() > 1).then(|| (option.line, option.plural.clone(), "es".to_owned())),
            );
        }
        replacements
    }
}

pub fn rewrite<'a>(
    test: &Test,
    lists: impl Iterator<Item = (&'a PrefixOptions, &'a [String])>,
    edit: &mut Edit,
) {
    let text = &test.script.all_text;
    let dashes = if text.contains(" -check-prefix") && !text.contains(" --check-prefix") {
        "-"
    } else {
        "--"
    };
    let mut replacements: Vec<_> = lists
        .flat_map(|(options, list)| options.replacements(list, dashes))
        .collect();
    // From the right, so that the other ranges of the line stay true.
    replacements.sort_by_key(|(_, range, _)| Reverse(range.start));
    for (index, range, text) in replacements {
        let line = edit.line(&test.source, index);
        edit.replace(
            index,
            [&line[..range.start], text.as_bytes(), &line[range.end..]].concat(),
        );
    }
}
