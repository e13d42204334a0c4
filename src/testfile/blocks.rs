//! The check blocks that a test already holds.

use std::ops::Range;

use super::check_line::{CheckLine, Directive, is_separator};
use super::note;
use super::options::Options;
use super::outline::{Function, Outline};
use super::source::Source;

/// A `-LABEL` line and the checks of the same prefix that directly follow it.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub prefix: &'a str,
    pub function: String,
    pub lines: Range<usize>,
    pub is_mir: bool,
    /// Whether it has exactly the layout that an updater writes.
    pub is_generated: bool,
}

/// The function that a label names, for blocks that stand outside functions.
fn function_named(label: &str) -> String {
    let name = label.trim_ascii().trim_start_matches("{{^}}").trim_end_matches("{{.*}}");
    name.trim_end_matches([':', '(']).to_owned()
}

fn has_generated_layout(checks: &[CheckLine], is_mir: bool, options: &Options) -> bool {
    let filtered = !options.filters.is_empty();
    let Some((first, rest)) = checks.split_first() else { return filtered };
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
        Directive::Plain => (filtered && padded(check, 2)) || (is_mir && check.pattern.starts_with(" bb.")),
        _ => false,
    };
    // MIR has no padding to tell by, and a label with one loose line is how people write by hand.
    let is_whole = !is_mir || filtered || !rest.is_empty();
    starts_well && is_whole && rest.iter().all(continues_well) && !checks.iter().any(|check| check.is_literal)
}

/// Every block of the file, in order.
pub fn find<'a>(source: &'a Source, outline: &Outline, options: &Options) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    let mut index = 0;
    while index < source.len() {
        let Some(label) = source.check(index).filter(|check| check.directive == Directive::Label) else {
            index += 1;
            continue;
        };
        let continues = |check: &CheckLine| check.prefix == label.prefix && check.directive != Directive::Label;
        let checks: Vec<_> = (index + 1..source.len()).map_while(|next| source.check(next).filter(continues)).collect();
        let owner: Option<&Function> = outline.function_at(index);
        let is_mir = label.pattern.trim_ascii_start().trim_start_matches("{{^}}").starts_with("name:");
        let is_in_place = owner.is_some() != options.include_generated_funcs;
        blocks.push(Block {
            prefix: label.prefix,
            function: owner.map_or_else(|| function_named(label.pattern), |function| function.name.clone()),
            lines: index..index + 1 + checks.len(),
            is_mir,
            is_generated: is_in_place && has_generated_layout(&checks, is_mir, options),
        });
        index += 1 + checks.len();
    }
    blocks
}

/// Each list of unused prefixes: its header and the stubs below it.
pub fn unused_lists(source: &Source) -> Vec<Range<usize>> {
    let headers = (0..source.len()).filter(|&index| note::is_unused_list_header(&source.lines[index]));
    let is_stub = |index: usize| source.check(index).is_some_and(|check| check.is_stub());
    headers
        .map(|start| start..(start + 1..source.len()).find(|&index| !is_stub(index)).unwrap_or(source.len()))
        .collect()
}

/// For each line, whether an updater wrote it: those of the generated blocks whose prefix is
/// wanted, the separators after them, and the unused lists.
pub fn generated_lines(source: &Source, blocks: &[Block], is_wanted: impl Fn(&str) -> bool) -> Vec<bool> {
    let mut generated = vec![false; source.len()];
    for block in blocks.iter().filter(|block| block.is_generated && is_wanted(block.prefix)) {
        let separators = source.lines[block.lines.end..].iter().take_while(|line| is_separator(line)).count();
        generated[block.lines.start..block.lines.end + separators].fill(true);
    }
    for list in unused_lists(source) {
        for index in list.clone().skip(1) {
            generated[index] = source.check(index).is_some_and(|stub| is_wanted(stub.prefix));
        }
        generated[list.start] = generated[list.start + 1..list.end].iter().all(|&is| is);
    }
    generated
}
