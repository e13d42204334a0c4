//! The check blocks that a test already holds.

use std::collections::HashSet;
use std::ops::Range;

use super::check_line::{CheckLine, Directive};
use super::note;
use super::options::Options;
use super::outline::{Function, Outline};
use super::source::Source;

/// A `-LABEL` line and the checks of the same prefix that directly follow it.
#[derive(Clone, Debug)]
pub struct Block {
    pub prefix: String,
    pub function: String,
    pub lines: Range<usize>,
    pub is_mir: bool,
    /// Whether it has exactly the layout that an updater writes.
    pub is_generated: bool,
}

/// The function that a label names, for blocks that stand outside functions.
fn function_named(label: &str) -> String {
    let name = label
        .trim_ascii()
        .trim_start_matches("{{^}}")
        .trim_end_matches("{{.*}}");
    name.trim_end_matches([':', '(']).to_owned()
}

fn has_generated_layout(checks: &[CheckLine], is_mir: bool, options: &Options) -> bool {
    let filtered = !options.filters.is_empty();
    let Some((first, rest)) = checks.split_first() else {
        return filtered;
    };
    // Checks for --strict-whitespace with --match-full-lines start with a regex, not padding.
    let padded = |check: &CheckLine, width: usize| {
        is_mir || check.pattern.starts_with(&"       "[..width]) || check.pattern.starts_with("{{")
    };
    let starts_well = match first.directive {
        Directive::Plain => padded(first, if filtered { 2 } else { 7 }),
        Directive::Next => is_mir,
        _ => false,
    };
    let continues_well = |check: &CheckLine| match check.directive {
        Directive::Next => padded(check, 2),
        Directive::Empty => !is_mir,
        Directive::Same => options.scrub_registers,
        Directive::Plain => {
            (filtered && padded(check, 2)) || (is_mir && check.pattern.starts_with(" bb."))
        }
        _ => false,
    };
    starts_well && rest.iter().all(continues_well) && !checks.iter().any(|check| check.is_literal)
}

/// Every block of the file, in order.
pub fn find(source: &Source, outline: &Outline, options: &Options) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut index = 0;
    while index < source.len() {
        let Some(label) = source
            .check(index)
            .filter(|check| check.directive == Directive::Label)
        else {
            index += 1;
            continue;
        };
        let continues =
            |check: &CheckLine| check.prefix == label.prefix && check.directive != Directive::Label;
        let checks: Vec<_> = (index + 1..source.len())
            .map_while(|next| source.check(next).filter(continues))
            .collect();
        let owner: Option<&Function> = outline.function_at(index);
        let is_mir = label
            .pattern
            .trim_ascii_start()
            .trim_start_matches("{{^}}")
            .starts_with("name:");
        let is_in_place = owner.is_some() != options.include_generated_funcs;
        blocks.push(Block {
            prefix: label.prefix.to_owned(),
            function: owner.map_or_else(
                || function_named(label.pattern),
                |function| function.name.clone(),
            ),
            lines: index..index + 1 + checks.len(),
            is_mir,
            is_generated: is_in_place && has_generated_layout(&checks, is_mir, options),
        });
        index += 1 + checks.len();
    }
    if options.filters.is_empty() {
        doubt_short_mir_blocks(
            &mut blocks,
            source.lines.first().is_some_and(|line| note::is_note(line)),
        );
    }
    blocks
}

/// MIR has no padding to tell by, and a label with one loose line is also how people write by hand.
/// Such a block counts as generated beside longer ones of its prefix, or if nothing else explains the note.
fn doubt_short_mir_blocks(blocks: &mut [Block], has_note: bool) {
    let is_short = |block: &Block| block.is_mir && block.lines.len() <= 2;
    let certain = blocks
        .iter()
        .filter(|block| block.is_generated && !is_short(block));
    let certain: HashSet<String> = certain.map(|block| block.prefix.clone()).collect();
    for block in blocks.iter_mut().filter(|block| is_short(block)) {
        block.is_generated &= certain.contains(&block.prefix) || (has_note && certain.is_empty());
    }
}

/// Each list of unused prefixes: its header and the stubs below it.
pub fn unused_lists(source: &Source) -> Vec<Range<usize>> {
    let headers =
        (0..source.len()).filter(|&index| note::is_unused_list_header(&source.lines[index]));
    let is_stub = |index: usize| source.check(index).is_some_and(|check| check.is_stub());
    headers
        .map(|start| {
            start
                ..(start + 1..source.len())
                    .find(|&index| !is_stub(index))
                    .unwrap_or(source.len())
        })
        .collect()
}
