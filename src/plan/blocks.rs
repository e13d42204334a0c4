//! The check blocks that a test already holds.

use std::collections::HashSet;

use regex::regex;

use crate::style::{self, StyleRef};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::note;
use crate::testfile::options::Options;
use crate::testfile::outline::Outline;
use crate::testfile::source::Source;
use crate::testfile::yaml;

/// A `-LABEL` line and the checks of the same prefix that directly follow it.
#[derive(Clone, Debug)]
pub struct Block {
    pub prefix: String,
    pub function: String,
    pub lines: Lines,
    pub style: StyleRef,
    /// Whether it has exactly the place and the layout that an updater gives it.
    pub is_generated: bool,
    /// Whether its first lines are padded as by an updater, whatever follows them.
    pub starts_as_generated: bool,
    /// Whether it stands between the test's functions, for one that only llc's MIR has.
    pub is_added: bool,
}

/// The function that a label names, for blocks that stand outside functions.
fn function_named(label: &str) -> String {
    let name = label
        .trim_ascii()
        .trim_start_matches("{{^}}")
        .trim_end_matches("{{.*}}");
    let symbol = name.strip_suffix(" DS 0H").unwrap_or(name);
    symbol.trim_end_matches([':', '(']).to_owned()
}

/// The function in a MIR label, such as `name: f{{$}}`.
fn mir_function_named(label: &str) -> Option<String> {
    yaml::name_in(&regex!(r"\{\{.*?\}\}").replace_all(label, " "))
}

/// The checks that continue the block of the label on this line.
fn checks_below<'a>(source: &'a Source, line: LineId, prefix: &str) -> Vec<CheckLine<'a>> {
    let continues =
        |check: &CheckLine| check.prefix == prefix && check.directive != Directive::Label;
    let below = (line + 1).until(source.end());
    below
        .iter()
        .map_while(|next| source.check(next).filter(continues))
        .collect()
}

/// Every block of the file, in order. With `are_appended`, generated ones are outside functions.
pub fn find(
    source: &Source,
    outline: &Outline,
    options: &Options,
    are_appended: bool,
) -> Vec<Block> {
    let mut blocks = Vec::new();
    let may_be_added = options.include_generated_funcs && !are_appended;
    let defined: HashSet<&str> = outline.functions.iter().map(|f| f.name.as_str()).collect();
    for line in source.all() {
        let Some(label) = source.check(line) else {
            continue;
        };
        if label.directive != Directive::Label {
            continue;
        }
        let checks = checks_below(source, line, label.prefix);
        let style = style::of_label(label.pattern);
        let owner = outline.function_at(line);
        // A document without `...` reaches over an added block, but its own blocks are indented.
        let added = if may_be_added && source.text(line).starts_with(source.comment) {
            mir_function_named(label.pattern).filter(|name| !defined.contains(name.as_str()))
        } else {
            None
        };
        let is_added = added.is_some();
        let is_in_place = if are_appended {
            owner.is_none()
        } else {
            owner.is_some() || is_added
        };
        blocks.push(Block {
            prefix: label.prefix.to_owned(),
            function: match (added, owner) {
                (Some(name), _) => name,
                (None, Some(function)) => function.name.clone(),
                (None, None) => function_named(label.pattern),
            },
            is_added,
            lines: line.until(line + 1 + checks.len()),
            style,
            starts_as_generated: is_in_place
                && style.habits().pads_checks
                && checks
                    .get(..2)
                    .is_some_and(|first| style.has_generated_layout(first, options)),
            is_generated: is_in_place
                && style.has_generated_layout(&checks, options)
                && !checks.iter().any(|check| check.is_literal),
        });
    }
    if options.filters.is_empty() {
        let has_note = source
            .texts(note::leading_comments(source))
            .any(note::is_note);
        doubt_short_blocks(&mut blocks, has_note);
    }
    blocks
}

/// Without padding to tell by, a label with one loose line is also how people write by hand.
/// Such a block counts as generated beside longer ones of its prefix, or if nothing else
/// explains the note.
fn doubt_short_blocks(blocks: &mut [Block], has_note: bool) {
    let is_doubtful = |block: &Block| !block.style.habits().pads_checks && block.lines.len() <= 2;
    let mut certain: HashSet<String> = HashSet::new();
    for block in blocks
        .iter()
        .filter(|block| block.is_generated && !is_doubtful(block))
    {
        certain.insert(block.prefix.clone());
    }
    for block in blocks.iter_mut().filter(|block| is_doubtful(block)) {
        block.is_generated &= certain.contains(&block.prefix) || (has_note && certain.is_empty());
    }
}
