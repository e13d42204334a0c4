//! The check blocks that a test already holds.

use std::collections::HashSet;

use index_vec::IndexVec;

use super::authors::{Author, BlockReader};
use crate::style::{self, StyleRef};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::note;
use crate::testfile::options::Options;
use crate::testfile::outline::{Function, Outline};
use crate::testfile::segments::replace_blocks;
use crate::testfile::source::Source;
use crate::testfile::yaml;

/// A `-LABEL` line and the checks of the same prefix that directly follow it.
#[derive(Clone, Debug)]
pub struct Block {
    pub prefix: String,
    pub function: String,
    pub lines: Lines,
    pub style: StyleRef,
    /// Whether an updater wrote all of these lines.
    pub is_generated: bool,
    /// Whether an updater's padding shows in it, whatever people have added.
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
    yaml::name_in(&replace_blocks(label, " "))
}

/// The label on this line, and the checks of its prefix that directly follow it.
fn lines_from(source: &Source, label: LineId, prefix: &str) -> Lines {
    let continues =
        |check: CheckLine| check.prefix == prefix && check.directive != Directive::Label;
    let mut below = (label + 1).until(source.end()).iter();
    let end = below.find(|&line| !source.check(line).is_some_and(continues));
    label.until(end.unwrap_or(source.end()))
}

fn label_on<'a>(source: &'a Source, line: LineId) -> Option<CheckLine<'a>> {
    let check = source.check(line);
    check.filter(|check| check.directive == Directive::Label)
}

/// The header lines of the functions that hold a label with their name.
fn labelled_by_name(source: &Source, outline: &Outline) -> HashSet<LineId> {
    let is_labelled = |function: &&Function| {
        let lines = function.lines.iter();
        let mut labels = lines.filter_map(|line| label_on(source, line));
        labels.any(|label| label.pattern.contains(&function.name))
    };
    let labelled = outline.functions.iter().filter(is_labelled);
    labelled.map(|function| function.header).collect()
}

/// Every block of the file, in order, and the author of each line's check. With `are_appended`,
/// blocks also stand outside the functions.
pub fn find(
    source: &Source,
    outline: &Outline,
    options: &Options,
    are_appended: bool,
) -> (Vec<Block>, IndexVec<LineId, Author>) {
    let mut header = source.texts(note::leading_comments(source));
    let reader = BlockReader {
        source,
        options,
        has_note: header.any(note::is_note),
    };
    let mut blocks = Vec::new();
    let mut authors = source.per_line(Author::HandWritten);
    let may_be_added = options.include_generated_funcs && !are_appended;
    let defined: HashSet<&str> = outline.functions.iter().map(|f| f.name.as_str()).collect();
    let labelled = labelled_by_name(source, outline);
    // Each function and prefix whose generated block has been seen.
    let mut has_block = HashSet::new();
    for line in source.all() {
        if source.check(line).is_some_and(|check| check.is_stub()) {
            authors[line] = Author::Generated;
        }
        let Some(label) = label_on(source, line) else {
            continue;
        };
        let style = style::of_label(label.pattern);
        let owner = outline.function_at(line);
        // A document without `...` reaches over an added block, but its own blocks are indented.
        let added = if may_be_added && source.text(line).starts_with(source.comment) {
            mir_function_named(label.pattern).filter(|name| !defined.contains(name.as_str()))
        } else {
            None
        };
        let is_added = added.is_some();
        let place = match owner {
            _ if is_added => Some(source.all()),
            None if are_appended => Some(source.all()),
            Some(function) => Some(function.lines),
            None => outline.other_document_at(line),
        };
        let mut members = place.map_or(Vec::new(), |within| reader.read(line, style, within));
        // Beside the function's own label, another one is there for its constants or the like.
        let is_for_other_text = owner.is_some_and(|function| {
            let names_other =
                labelled.contains(&function.header) && !label.pattern.contains(&function.name);
            !is_added && (names_other || has_block.contains(&(function.header, label.prefix)))
        });
        if is_for_other_text && members.first() != Some(&(line, Author::Generated)) {
            members.clear();
        }
        if members.first() == Some(&(line, Author::Generated)) {
            has_block.extend(owner.map(|function| (function.header, label.prefix)));
        }
        let generated = members.iter().filter(|it| it.1 == Author::Generated);
        let starts_as_generated = style.habits().pads_checks && generated.count() > 2;
        for (member, author) in members {
            authors[member] = author;
        }
        let lines = lines_from(source, line, label.prefix);
        blocks.push(Block {
            prefix: label.prefix.to_owned(),
            function: match (added, owner) {
                (Some(name), _) => name,
                (None, Some(function)) => function.name.clone(),
                (None, None) => function_named(label.pattern),
            },
            is_added,
            lines,
            style,
            starts_as_generated,
            is_generated: lines.iter().all(|line| authors[line] == Author::Generated),
        });
    }
    if options.filters.is_empty() {
        doubt_short_blocks(&mut blocks, &mut authors);
    }
    (blocks, authors)
}

/// Without padding to tell by, a label with one loose line is also how people write by hand.
/// Such a block counts as generated beside longer ones of its prefix, or if nothing else
/// explains the note.
fn doubt_short_blocks(blocks: &mut [Block], authors: &mut IndexVec<LineId, Author>) {
    let is_doubtful = |block: &Block| !block.style.habits().pads_checks && block.lines.len() <= 2;
    let generated = blocks.iter_mut().filter(|block| block.is_generated);
    let (doubtful, certain): (Vec<_>, Vec<_>) = generated.partition(|block| is_doubtful(block));
    let certain: HashSet<&str> = certain.iter().map(|block| &*block.prefix).collect();
    for block in doubtful {
        if !certain.is_empty() && !certain.contains(&*block.prefix) {
            block.is_generated = false;
            for line in block.lines {
                authors[line] = Author::Edited;
            }
        }
    }
}
