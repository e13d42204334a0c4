//! Merges all that is not a block: the frame, and the text of each function.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;

use bstr::ByteSlice;
use regex::regex;

use super::names::Clash;
use super::pieces::{self, FUNCTION, FunctionKey, Pieces};
use super::{Unmergeable, one_sided};
use crate::driver::cleanup::Scratch;
use crate::lit::directives;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::merge_file::{self, Markers, Merged};
use crate::testfile::check_line::comment_text;
use crate::testfile::note;

/// Long enough that no line of a test is taken for a marker.
const MARKER_SIZE: usize = 101;

pub struct MergedText {
    pub frame: Vec<u8>,
    pub functions: HashMap<FunctionKey, Vec<u8>>,
}

impl MergedText {
    /// The frame, with what `write` makes of each function's key and text.
    pub fn fill(&self, write: impl Fn(&FunctionKey, &[u8]) -> Vec<u8>) -> Vec<u8> {
        let mut filled = Vec::new();
        for line in self.frame.lines_with_terminator() {
            match self.functions.get_key_value(line) {
                Some((key, text)) => filled.extend(write(key, text)),
                None => filled.extend(line),
            }
        }
        filled
    }
}

/// git's line merge of the base, ours and theirs.
pub fn merge_file(versions: [&[u8]; 3], markers: &Markers) -> Result<Merged> {
    let [base, ours, theirs] = versions;
    let scratch = Scratch::new()?;
    let base = scratch.write("base", base)?;
    let ours = scratch.write("ours", ours)?;
    let theirs = scratch.write("theirs", theirs)?;
    let tries_histogram = merge_file::suits_histogram(versions);
    merge_file::merge_file([&base, &ours, &theirs], markers, tries_histogram)
}

pub fn conflict(cause: impl Into<String>) -> Diagnostic {
    let help = "resolve that by hand; the command below then mends the conflicts in checks";
    Diagnostic::error(cause).help(help)
}

/// Whether a line can be added beside any other: a function, a one-line definition or prose.
fn is_independent(line: &&[u8]) -> bool {
    let text = line.trim_ascii().to_str_lossy();
    let is_directive = directives::keyword_in(&text).is_some()
        || note::named_script(&text).is_some()
        || text.contains("_ARGS:")
        || regex!(r"^(;|#|//)--- ").is_match(&text);
    let starts_well = regex!(r"^($|[;#@%!$]|//|declare |attributes |\.\.\.$)").is_match(&text);
    line.starts_with(FUNCTION) || (starts_well && !is_directive)
}

fn is_comment(line: &[u8]) -> bool {
    comment_text(&line.to_str_lossy()).is_some()
}

fn without_blanks<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let is_filled = |line: &&[u8]| !line.trim_ascii().is_empty();
    lines.iter().copied().filter(is_filled).collect()
}

/// Cuts lines into definitions, each with the text above it.
fn definitions<'a, 'b>(lines: &'b [&'a [u8]]) -> impl Iterator<Item = &'b [&'a [u8]]> {
    lines.split_inclusive(|line| !line.trim_ascii().is_empty() && !is_comment(line))
}

/// How closely added lines must stay above what follows them: most if they end in a comment,
/// and less if they have one below their last function.
fn tie_to_next(lines: &[&[u8]]) -> (bool, bool) {
    let lines = without_blanks(lines);
    let upwards = lines.iter().rev();
    let mut below_functions = upwards.take_while(|line| !line.starts_with(FUNCTION));
    let ends_in_comment = lines.last().is_some_and(|line| is_comment(line));
    (
        ends_in_comment,
        below_functions.any(|line| is_comment(line)),
    )
}

/// What both sides added at one place. What they share, as after a cherry-pick, comes once.
fn join_additions<'a>(ours: &[&'a [u8]], theirs: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let mut sides = [ours, theirs];
    sides.sort_by_key(|lines| tie_to_next(lines));
    let [first, second] = sides;
    let in_second: HashSet<_> = definitions(second).map(without_blanks).collect();
    let (mut joined, mut taken) = (Vec::new(), HashSet::new());
    for definition in definitions(first) {
        let lines = without_blanks(definition);
        // A closing comment is about what follows, so the later of the two stays.
        let is_closing = lines.last().is_none_or(|line| is_comment(line));
        if !is_closing {
            taken.insert(lines);
        } else if !lines.is_empty() && in_second.contains(&lines) {
            continue;
        }
        joined.extend(definition);
    }
    let is_new = |definition: &&[&[u8]]| !taken.contains(&without_blanks(definition));
    joined.extend(definitions(second).filter(is_new).flatten());
    joined
}

/// Resolves a conflict in which one side only adds independent lines around the base's.
fn join<'a>([base, ours, theirs]: [&[&'a [u8]]; 3]) -> Option<Vec<&'a [u8]>> {
    let are_independent = |lines: &[&[u8]]| lines.iter().all(is_independent);
    if base.is_empty() {
        // Additions at one place would mix with a RUN line or a part of a definition.
        let can_join = are_independent(ours) && are_independent(theirs);
        return can_join.then(|| join_additions(ours, theirs));
    }
    for (adder, other) in [(theirs, ours), (ours, theirs)] {
        if let Some(added) = adder
            .strip_prefix(base)
            .filter(|added| are_independent(added))
        {
            return Some([other, added].concat());
        }
        if let Some(added) = adder
            .strip_suffix(base)
            .filter(|added| are_independent(added))
        {
            return Some([added, other].concat());
        }
    }
    None
}

fn merge_frames(versions: &[Pieces; 3]) -> Result<Vec<u8>> {
    let frames = versions.each_ref().map(|pieces| &pieces.frame[..]);
    if let Some(frame) = one_sided(frames) {
        return Ok(frame.to_vec());
    }
    let markers = Markers {
        size: MARKER_SIZE,
        labels: ["\x01"; 3].map(OsString::from),
        shows_base: true,
    };
    let conflicted = merge_file(frames, &markers)?.bytes;
    let is_marker = |line: &[u8], sign: u8| line.starts_with(&[sign; MARKER_SIZE]);
    let (mut frame, mut lines) = (Vec::new(), conflicted.lines_with_terminator());
    while let Some(line) = lines.next() {
        if !is_marker(line, b'<') {
            frame.extend(line);
            continue;
        }
        let [ours, base, theirs] = [b'|', b'=', b'>'].map(|sign| {
            let section = lines.by_ref().take_while(|line| !is_marker(line, sign));
            section.collect::<Vec<_>>()
        });
        let joined = join([&base, &ours, &theirs])
            .ok_or_else(|| conflict("both sides changed the same text outside the functions"))?;
        frame.extend(joined.concat());
    }
    Ok(frame)
}

/// A function's merged text, or `None` if a side has deleted it.
fn merge_function(versions: &[Pieces; 3], key: &FunctionKey) -> Result<Option<Vec<u8>>> {
    let functions = versions.each_ref().map(|pieces| pieces.functions.get(key));
    let texts = functions.map(|function| function.map(|function| &function.text[..]));
    if let Some(text) = one_sided(texts) {
        return Ok(text.map(<[u8]>::to_vec));
    }
    // A side that only gave the function its first blocks has not changed its text.
    let bare = texts.map(|text| text.map(|text| pieces::with_checks(text, b"")));
    let name = functions.iter().flatten().next().map_or("", |f| &f.name);
    if let Some(merged) = one_sided(bare.each_ref()) {
        let with_place = texts.iter().zip(&bare).filter(|(_, bare)| *bare == merged);
        let text = with_place
            .filter_map(|(text, _)| *text)
            .max_by_key(|text| text.len());
        return Ok(text.map(<[u8]>::to_vec));
    }
    let [Some(base), Some(ours), Some(theirs)] = texts else {
        return Err(conflict(format!(
            "one side deleted `{name}`, and the other changed it"
        )));
    };
    let merged = merge_file([base, ours, theirs], &Markers::default())?;
    if !merged.is_clean {
        return Err(conflict(format!(
            "both sides changed the same text in `{name}`"
        )));
    }
    Ok(Some(merged.bytes))
}

/// The functions that both sides have added, with different text.
fn added_twice([base, ours, theirs]: &[Pieces; 3]) -> Vec<Clash> {
    let mut clashes = Vec::new();
    for (key, our) in &ours.functions {
        let Some(their) = theirs.functions.get(key) else {
            continue;
        };
        let texts = [our, their].map(|function| pieces::with_checks(&function.text, b""));
        if !base.functions.contains_key(key) && texts[0] != texts[1] {
            clashes.push(Clash::of_functions(&our.name, texts));
        }
    }
    clashes
}

pub fn merge(versions: &[Pieces; 3]) -> std::result::Result<MergedText, Unmergeable> {
    let clashes = added_twice(versions);
    if !clashes.is_empty() {
        return Err(Unmergeable::Clashes(clashes));
    }
    let mut functions = HashMap::new();
    let keys = versions[1..].iter().flat_map(|side| side.functions.keys());
    for key in keys.collect::<indexmap::IndexSet<_>>() {
        if let Some(text) = merge_function(versions, key)? {
            functions.insert(key.clone(), text);
        }
    }
    let (mut frame, mut placed) = (Vec::new(), HashSet::new());
    for line in merge_frames(versions)?.lines_with_terminator() {
        // Both sides may have added a function, or one moved what the other deleted.
        let is_due = functions.contains_key(line) && placed.insert(line.to_vec());
        if is_due || !line.starts_with(FUNCTION) {
            frame.extend(line);
        }
    }
    if placed.len() < functions.len() {
        return Err(conflict("the sides disagree on where a function stands").into());
    }
    Ok(MergedText { frame, functions })
}
