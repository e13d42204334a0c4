//! `--convert`: drops the hand-written checks that blocks replace, and moves the others to where they still match.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::fate::{Fate, Landmarks};
use super::matches::{self, Match};
use crate::driver::execute::Executor;
use crate::driver::verify::Checker;
use crate::plan::test::Test;
use crate::rewriter::table::Table;
use crate::scrubber::filters::Filters;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::testfile::blocks;
use crate::testfile::check_line::{CheckLine, Directive, is_separator};
use crate::testfile::edit::Edit;
use crate::testfile::outline::Form;
use regex::regex;

/// A hand-written check, and what the runs that read it have found.
struct Finding<'a> {
    check: CheckLine<'a>,
    fate: Option<Fate>,
    /// For each such run, the check before it.
    predecessors: Vec<usize>,
    values: Vec<(String, String)>,
}

fn hand_written<'a>(test: &'a Test) -> BTreeMap<usize, Finding<'a>> {
    let generated = test
        .blocks
        .iter()
        .filter(|block| block.is_generated && test.ownership.style().is_some());
    let skipped: HashSet<usize> = generated
        .map(|block| block.lines.clone())
        .chain(blocks::unused_lists(&test.source))
        .flatten()
        .collect();
    let lines =
        (0..test.source.len()).filter(|index| test.enabled[*index] && !skipped.contains(index));
    let checks = lines.filter_map(|index| {
        Some((
            index,
            CheckLine::find(&test.source.lines[index], |prefix| {
                test.manages(prefix, index)
            })?,
        ))
    });
    checks
        .map(|(index, check)| {
            (
                index,
                Finding {
                    check,
                    fate: None,
                    predecessors: Vec::new(),
                    values: Vec::new(),
                },
            )
        })
        .collect()
}

/// Adds what one run's FileCheck found.
fn record(
    test: &Test,
    landmarks: &Landmarks,
    run: usize,
    matches: &HashMap<usize, Match>,
    findings: &mut BTreeMap<usize, Finding>,
) {
    let file_check = &test.plan.runs[run].file_check;
    let mut positions: Vec<(usize, &Range<usize>)> = matches
        .iter()
        .filter(|(index, _)| **index < test.source.len())
        .map(|(index, found)| (*index, &found.span))
        .collect();
    positions.sort_by_key(|(index, _)| *index);
    let mut previous = None;
    for (&index, finding) in findings.iter_mut().filter(|(index, finding)| {
        file_check.sees(**index) && file_check.lists(finding.check.prefix)
    }) {
        let directive = finding.check.directive;
        let fate = match matches.get(&index) {
            _ if test.appends_blocks() && directive == Directive::Not => {
                Fate::Lost("--include-generated-funcs keeps no other checks")
            }
            _ if directive == Directive::Not => {
                let (earlier, later) =
                    positions.split_at(positions.partition_point(|(other, _)| *other < index));
                let start = earlier.last().map_or(0, |(_, span)| span.end);
                landmarks.fate(
                    &(start
                        ..later
                            .first()
                            .map_or(landmarks.output.len(), |(_, span)| span.start)
                            .max(start)),
                    &finding.check,
                )
            }
            Some(found) => {
                finding.values.extend(found.values.iter().cloned());
                match landmarks.fate(&found.span, &finding.check) {
                    Fate::Kept(_) if test.appends_blocks() => {
                        Fate::Lost("--include-generated-funcs keeps no other checks")
                    }
                    fate => fate,
                }
            }
            None => Fate::Lost("it, or a check before it, does not match llc's output"),
        };
        finding.fate = Some(
            finding
                .fate
                .take()
                .map_or(fate.clone(), |known| known.and(fate)),
        );
        finding
            .predecessors
            .push(previous.replace(index).unwrap_or(usize::MAX));
    }
}

fn variables_defined(pattern: &str) -> impl Iterator<Item = &str> {
    let definitions =
        regex!(r"\[\[(?:#(?:%[^,\]]*,)? *)?(\$?[A-Za-z_]\w*):").captures_iter(pattern);
    definitions.filter_map(|found| Some(found.get(1)?.as_str()))
}

/// The pattern with values in place of the `orphans`, the variables whose definitions are dropped.
fn without_orphans(finding: &Finding, orphans: &HashSet<&str>) -> Option<String> {
    let (pattern, mut is_known) = (finding.check.pattern, true);
    let own: HashSet<&str> = variables_defined(pattern).collect();
    let replaced = regex!(r"\[\[(?:#(?:%[^,\]]*,)? *)?([^\[\]:]+)\]\]").replace_all(
        pattern,
        |found: &regex::Captures| {
            let mut names = regex!(r"\$?[A-Za-z_]\w*")
                .find_iter(&found[1])
                .map(|name| name.as_str());
            if finding.check.is_literal
                || !names.any(|name| orphans.contains(name) && !own.contains(name))
            {
                return found[0].to_owned();
            }
            let values: HashSet<&String> = finding
                .values
                .iter()
                .filter(|(name, _)| name == &found[1])
                .map(|(_, value)| value)
                .collect();
            is_known &= values.len() == 1;
            values.into_iter().next().cloned().unwrap_or_default()
        },
    );
    is_known.then(|| replaced.into_owned())
}

/// The check, from its prefix on, as it must read without the dropped ones. `None` if it needs them.
fn standalone(
    line: &str,
    finding: &Finding,
    kept: &HashSet<usize>,
    orphans: &HashSet<&str>,
) -> Option<String> {
    let check = finding.check;
    let head = &line[check.column..line.len() - check.pattern.len()];
    let head = match check.directive {
        _ if finding
            .predecessors
            .iter()
            .all(|previous| kept.contains(previous)) =>
        {
            head.to_owned()
        }
        Directive::Empty => return None,
        Directive::Next | Directive::Same => format!(
            "{}{}",
            check.prefix,
            &head[check.prefix.len() + "-NEXT".len()..]
        ),
        _ => head.to_owned(),
    };
    Some(head + &without_orphans(finding, orphans)?)
}

/// The line before which a check goes: its own, if that lies in `room` and outside all functions.
fn place_in(test: &Test, index: usize, room: &RangeInclusive<usize>) -> usize {
    let wanted = index.clamp(*room.start(), *room.end());
    let document = test
        .outline
        .other_documents
        .iter()
        .find(|lines| lines.contains(&wanted));
    let around = test
        .outline
        .function_at(wanted)
        .map(|function| &function.lines)
        .or(document);
    around
        .filter(|lines| lines.start < wanted)
        .map_or(wanted, |lines| lines.end.min(*room.end()))
}

/// Takes the check out of its line, and keeps any code or prose before it.
fn cut(test: &Test, index: usize, check: &CheckLine, edit: &mut Edit) {
    let raw = test.source.raw[index];
    let before = &raw[..raw
        .find(&test.source.lines[index][check.column..])
        .unwrap_or(0)];
    let before = before.trim_end_with(|c| " \t;#/".contains(c));
    edit.drop(index);
    if !before.is_empty() {
        edit.insert(index, [before, b"\n"].concat());
    }
}

fn keep(test: &Test, index: usize, check: &CheckLine, text: &str, place: usize, edit: &mut Edit) {
    let line = &test.source.lines[index];
    if place == index && line[check.column..] == *text && test.outline.function_at(index).is_none()
    {
        return;
    }
    // Among the IR functions of a MIR file, comments are the IR's.
    let functions = &test.outline.functions;
    let neighbour = functions
        .get(functions.partition_point(|function| function.lines.start < place))
        .or(functions.last());
    let is_embedded = test.source.is_mir
        && neighbour.is_some_and(|function| !matches!(function.form, Form::Yaml { .. }));
    let lead = if is_embedded && place != index {
        "  ;"
    } else {
        test.source.comment
    };
    cut(test, index, check, edit);
    edit.relocate(index, place, format!("{lead} {text}").as_bytes());
}

/// Drops the lone `;` lines and the doubled blank lines that the dropped checks leave outside functions.
fn close_holes(test: &Test, edit: &mut Edit) {
    let (mut follows_hole, mut follows_blank) = (false, false);
    for (index, line) in test.source.lines.iter().enumerate() {
        let is_left_over = is_separator(line) || (line.is_empty() && follows_blank);
        if follows_hole && is_left_over && test.outline.function_at(index).is_none() {
            edit.drop(index);
        }
        follows_hole = edit.is_dropped(index);
        follows_blank = if follows_hole {
            follows_blank && !edit.inserts_before(index)
        } else {
            line.is_empty()
        };
    }
}

/// Returns a warning that lists the dropped checks which the new blocks do not cover.
pub fn convert(
    test: &Test,
    table: &Table,
    executor: &Executor,
    edit: &mut Edit,
) -> Result<Option<Diagnostic>> {
    let mut findings = hand_written(test);
    let is_shared = |index: usize, prefix: &str| {
        test.plan
            .others
            .iter()
            .find(|file_check| file_check.sees(index) && file_check.lists(prefix))
    };
    if let Some(file_check) = findings
        .iter()
        .find_map(|(&index, finding)| is_shared(index, finding.check.prefix))
    {
        let error = Diagnostic::error(
            "this RUN line shares its checks with llc's assembly or MIR, but reads something else",
        );
        return Err(error
            .at(file_check.number)
            .help("give it a prefix and checks of its own, then convert again"));
    }
    if findings.is_empty() {
        return Ok(None);
    }
    let checker = Checker::new(executor, executor.bytes.bytes())?;
    let checker = checker.ok_or_else(|| {
        Diagnostic::error("--convert cannot find FileCheck").help("build FileCheck beside llc")
    })?;
    let runs = test.plan.runs.par_iter().zip(&table.outputs);
    let found = runs
        .map(|(run, output)| matches::find(&checker, run, &output.text))
        .collect::<Result<Vec<_>>>()?;
    let filters = Filters::compile(&test.options.filters)?;
    for (run, matches) in found.iter().enumerate() {
        record(
            test,
            &Landmarks::of(test, table, run, &filters)?,
            run,
            matches,
            &mut findings,
        );
    }

    let (mut kept, mut orphans, mut lost) = (HashSet::new(), HashSet::new(), Vec::new());
    for (&index, finding) in &findings {
        let line = &test.source.lines[index];
        match (
            finding.fate.as_ref().unwrap_or(&Fate::Covered),
            standalone(line, finding, &kept, &orphans),
        ) {
            (Fate::Kept(room), Some(text)) => {
                keep(
                    test,
                    index,
                    &finding.check,
                    &text,
                    place_in(test, index, room),
                    edit,
                );
                kept.insert(index);
                variables_defined(finding.check.pattern).for_each(|name| _ = orphans.remove(name));
                continue;
            }
            (Fate::Kept(_), None) => lost.push((index, "it depends on a dropped check")),
            (Fate::Lost(reason), _) => lost.push((index, reason)),
            (Fate::Covered, _) => {}
        }
        orphans.extend(variables_defined(finding.check.pattern));
        cut(test, index, &finding.check, edit);
    }
    close_holes(test, edit);
    Ok(lost.first().map(|(first, _)| {
        let details = lost.iter().map(|(index, reason)| {
            format!(
                "line {}: {} ({reason})",
                index + 1,
                test.source.lines[*index].trim()
            )
        });
        let warning = Diagnostic::warning(format!(
            "the new blocks do not cover {}",
            count(lost.len(), "dropped check")
        ));
        warning
            .at(first + 1)
            .details(details)
            .help("to keep such checks, give them a prefix and a RUN line of their own")
    }))
}
