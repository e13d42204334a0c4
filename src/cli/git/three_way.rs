//! Three-way merges: git's own, and one by function that ignores generated checks.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use crate::driver::cleanup::Scratch;
use crate::lit::directives;
use crate::plan::test::Test;
use crate::support::diagnostic::Result;
use crate::support::ids::Lines;
use crate::support::merge_file::{self, Merged};
use crate::testfile::check_line::is_separator;
use crate::testfile::note;
use regex::regex;

/// Lines that stand for a function, and for its checks. No test holds these control characters.
const FUNCTION: &[u8] = b"\x01function ";
const CHECKS: &[u8] = b"\x01checks\n";

/// `git merge-file` on the base, ours and theirs.
pub fn merge_file([base, ours, theirs]: [&[u8]; 3], shows_base: bool) -> Result<Merged> {
    let scratch = Scratch::new()?;
    let base = scratch.write("base", base)?;
    let ours = scratch.write("ours", ours)?;
    let theirs = scratch.write("theirs", theirs)?;
    merge_file::merge_file([&base, &ours, &theirs], shows_base)
}

#[derive(Default)]
struct Piece {
    /// With one `CHECKS` line in place of the generated checks.
    text: Vec<u8>,
    checks: Vec<u8>,
}

/// A test taken apart.
#[derive(Default)]
struct Pieces {
    /// What stands outside functions, with a `FUNCTION` line for each.
    frame: Piece,
    functions: HashMap<Vec<u8>, Piece>,
}

impl Piece {
    fn push(&mut self, test: &Test, lines: Lines, is_function: bool) {
        for line in lines {
            let is_block =
                || test.managed_check(line).is_some() || is_separator(test.source.text(line));
            let is_generated = test.regenerates(line) && is_block();
            if is_generated && is_function && self.checks.is_empty() {
                self.text.extend(CHECKS);
            }
            let sink = if is_generated {
                &mut self.checks
            } else {
                &mut self.text
            };
            sink.extend(test.source.raw(line).iter().chain(b"\n"));
        }
    }
}

impl Pieces {
    fn of(test: &Test) -> Self {
        let mut spans: Vec<(Lines, Option<&str>)> = Vec::new();
        for function in &test.outline.functions {
            spans.push((function.lines, Some(&function.name)));
        }
        // The list of unused prefixes is written afresh, and must not stand between functions.
        spans.extend(
            note::unused_lists(&test.source)
                .into_iter()
                .map(|list| (list, None)),
        );
        spans.sort_by_key(|(lines, _)| lines.start);

        let mut pieces = Pieces::default();
        let mut rest = test.source.all();
        let mut occurrences = HashMap::new();
        for (lines, name) in spans {
            pieces
                .frame
                .push(test, rest.start.until(lines.start), false);
            rest.start = rest.start.max(lines.end);
            let Some(name) = name else { continue };
            let occurrence = occurrences
                .entry(name)
                .and_modify(|count| *count += 1)
                .or_insert(0);
            let key = [FUNCTION, format!("{name:?} {occurrence}\n").as_bytes()].concat();
            pieces.frame.text.extend(&key);
            pieces
                .functions
                .entry(key)
                .or_default()
                .push(test, lines, true);
        }
        pieces.frame.push(test, rest, false);
        pieces
    }
}

/// Whether a line can be added beside any other: a function, a declaration, a global or prose.
fn is_independent(line: &[u8]) -> bool {
    let text = line.trim_ascii().to_str_lossy();
    let is_directive = directives::keyword_in(&text).is_some()
        || note::named_script(&text).is_some()
        || text.contains("_ARGS:");
    line.starts_with(FUNCTION)
        || (regex!(r"^($|[;#@%]|declare |attributes |\.\.\.$)").is_match(&text) && !is_directive)
}

/// Resolves each conflict in which both sides only add independent lines at one place.
fn join_additions(conflicted: &[u8]) -> Option<Vec<u8>> {
    let (mut joined, mut lines) = (Vec::new(), conflicted.lines_with_terminator());
    while let Some(line) = lines.next() {
        if line != b"<<<<<<< ours\n" {
            joined.extend(line);
            continue;
        }
        let [ours, base, theirs] =
            [&b"||||||| base\n"[..], b"=======\n", b">>>>>>> theirs\n"].map(|marker| {
                lines
                    .by_ref()
                    .take_while(|line| *line != marker)
                    .collect::<Vec<_>>()
            });
        if !base.is_empty() || !ours.iter().chain(&theirs).all(|line| is_independent(line)) {
            return None;
        }
        let is_definition =
            |line: &&[u8]| !matches!(line.trim_ascii().first(), None | Some(b';' | b'#' | b'.'));
        let defined: HashSet<&[u8]> = ours.iter().copied().filter(is_definition).collect();
        joined.extend(ours.concat());
        theirs
            .iter()
            .filter(|line| !defined.contains(*line))
            .for_each(|line| joined.extend(*line));
    }
    Some(joined)
}

fn merge_text(versions: [Option<&Piece>; 3]) -> Result<Option<Vec<u8>>> {
    Ok(
        match versions.map(|piece| piece.map(|piece| &piece.text[..])) {
            [_, only, None] | [_, None, only] => only.map(<[u8]>::to_vec),
            [base, ours, theirs] if base == theirs || ours == theirs => ours.map(<[u8]>::to_vec),
            [base, ours, theirs] if base == ours => theirs.map(<[u8]>::to_vec),
            texts => Some(merge_file(texts.map(Option::unwrap_or_default), false)?)
                .filter(|merged| merged.is_clean)
                .map(|merged| merged.bytes),
        },
    )
}

/// The merged test, or `None` for a true conflict. It keeps both sides' old checks, so that the
/// update that replaces them can tell if any would be lost.
pub fn by_function(tests: &[Test; 3]) -> Result<Option<Vec<u8>>> {
    let versions = tests.each_ref().map(Pieces::of);
    let [base, ours, theirs] = &versions;
    let frame = merge_file(
        versions.each_ref().map(|pieces| &pieces.frame.text[..]),
        true,
    )?;
    let Some(frame) = join_additions(&frame.bytes) else {
        return Ok(None);
    };
    let (mut merged, mut placed) = (Vec::new(), HashSet::new());
    for line in frame.lines_with_terminator() {
        if !line.starts_with(FUNCTION) {
            merged.extend(line);
            continue;
        }
        let pieces = versions.each_ref().map(|pieces| pieces.functions.get(line));
        let Some(text) = merge_text(pieces)?.filter(|_| placed.insert(line)) else {
            return Ok(None);
        };
        merged.extend(text.replace(
            CHECKS,
            bstr::concat(pieces[1..].iter().flatten().map(|piece| &piece.checks)),
        ));
    }
    let was_edited = |(line, piece): (&Vec<u8>, &Piece)| {
        !placed.contains(&line[..])
            && base
                .functions
                .get(line)
                .is_none_or(|old| old.text != piece.text)
    };
    // One side has deleted a function that the other has edited.
    if ours
        .functions
        .iter()
        .chain(&theirs.functions)
        .any(was_edited)
    {
        return Ok(None);
    }
    merged.extend(&ours.frame.checks);
    Ok(Some(merged.replace("\n", tests[1].source.newline)))
}
