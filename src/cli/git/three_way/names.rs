//! Finds the names that a merge defines twice. llc would accept some, such as `attributes #0`,
//! and compile other code than either side meant.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use bstr::ByteSlice;
use indexmap::IndexMap;
use regex::regex;

use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, quoted_list};
use crate::support::merge_file::Markers;
use crate::testfile::source::Source;
use crate::testfile::{ir, yaml};

/// A name with one definition too many.
pub struct Clash {
    name: String,
    /// The line that opens each definition, without blanks at its ends.
    lines: Vec<Vec<u8>>,
    is_plain_repeat: bool,
}

impl Clash {
    /// `texts` are the two definitions.
    pub fn of_functions(name: &str, texts: [Vec<u8>; 2]) -> Self {
        let heading = |text: &Vec<u8>| {
            let line = text.lines().find(|line| !line.starts_with(b"---"));
            line.unwrap_or_default().trim_ascii().to_vec()
        };
        Clash {
            name: name.to_owned(),
            lines: texts.iter().map(heading).collect(),
            is_plain_repeat: false,
        }
    }

    /// Whether it is the same one-line definition each time, so that one can go.
    pub fn is_plain_repeat(&self) -> bool {
        self.is_plain_repeat
    }

    pub fn error(&self) -> Diagnostic {
        Diagnostic::error(format!("both sides define `{}`, differently", self.name))
            .help("keep one definition, or rename one and its uses")
    }

    pub fn warning(&self) -> Diagnostic {
        let name = &self.name;
        Diagnostic::warning(format!("git's merge is clean, but defines `{name}` twice"))
            .help("keep one definition, or rename one and its uses")
    }
}

/// The name that a line of IR defines outside a function, or that a MIR document has.
pub fn defined_name(code: &str) -> Option<String> {
    if code.starts_with("name:") {
        return yaml::name_in(code);
    }
    let code = code.trim_ascii_start();
    let named = regex!(
        r#"(?x)^(?:
            (?:declare|define)\b[^@]*(@)("[^"]*"|[-\w$.]+)
            | ([@!$])("[^"]*"|[-\w$.\\]+)\s*=\s*[^\s]
            | (%)("[^"]*"|[-\w$.]+)\s*=\s*type\b
            | attributes\s*(\#)([0-9]+)
            | (target\s)\s*(triple|datalayout)
        )"#
    );
    let (_, [sigil, name]) = named.captures(code)?.extract();
    // In a MIR body, `$eax = ...` sets a register.
    if sigil == "$" && !code.contains("comdat") {
        return None;
    }
    Some(format!("{sigil}{}", ir::decode_name(name)))
}

/// The opening lines of each name's definitions, by the part of a split file and the name.
type Definitions = IndexMap<(String, String), Vec<Vec<u8>>>;

fn definitions(path: &Path, bytes: &[u8]) -> Result<Definitions> {
    let source = Source::parse(path, bytes)?;
    let mut parts = source.split_parts().into_iter().peekable();
    let mut part = String::new();
    let mut found: IndexMap<_, Vec<_>> = IndexMap::new();
    for line in source.all() {
        while let Some((name, _)) = parts.next_if(|(_, lines)| lines.start <= line) {
            part = name;
        }
        if let Some(name) = defined_name(source.code(line)) {
            let text = source.raw(line).trim_ascii().to_vec();
            found.entry((part.clone(), name)).or_default().push(text);
        }
    }
    Ok(found)
}

fn is_whole_definition(line: &[u8]) -> bool {
    let times = |signs: &[u8]| line.iter().filter(|byte| signs.contains(byte)).count();
    let is_function = line.starts_with(b"define") || line.starts_with(b"name:");
    !is_function && times(b"([{") == times(b")]}") && !line.ends_with(b",")
}

/// The names that `merged` defines more often than ours and than theirs.
pub fn clashes(path: &Path, [_, ours, theirs]: [&[u8]; 3], merged: &[u8]) -> Result<Vec<Clash>> {
    let sides = [definitions(path, ours)?, definitions(path, theirs)?];
    let all = definitions(path, merged)?;
    let mut uses_of_line: HashMap<&[u8], usize> = HashMap::new();
    for line in all.values().flatten() {
        *uses_of_line.entry(line).or_default() += 1;
    }
    let mut clashes = Vec::new();
    for (key, lines) in &all {
        let is_more = |side: &Definitions| lines.len() > side.get(key).map_or(1, Vec::len);
        if sides.iter().all(is_more) {
            // Repeats are dropped by their text, so no other part may have the line.
            let is_plain_repeat = lines.iter().all(|line| *line == lines[0])
                && uses_of_line[&lines[0][..]] == lines.len()
                && is_whole_definition(&lines[0]);
            clashes.push(Clash {
                name: key.1.clone(),
                lines: lines.clone(),
                is_plain_repeat,
            });
        }
    }
    Ok(clashes)
}

/// The attribute groups that code uses and nothing defines. llc takes those for empty.
fn undefined_attributes(test: &Test) -> BTreeSet<String> {
    let (mut used, mut defined) = (BTreeSet::new(), HashSet::new());
    for line in test.source.all() {
        let code = test.source.code(line);
        if code.trim_ascii_start().starts_with("attributes") {
            defined.extend(defined_name(code));
        } else if let Some((_, after_arguments)) = code.rsplit_once(')') {
            let groups = regex!(r"\s(#[0-9]+)\b").captures_iter(after_arguments);
            used.extend(groups.map(|group| group[1].to_owned()));
        }
    }
    used.retain(|group| !defined.contains(group));
    used
}

/// Refuses a merge in which one side uses attributes that the other has removed.
pub fn require_attributes([_, ours, theirs]: &[Test; 3], merged: &Test) -> Result<()> {
    let undefined_before = [ours, theirs].map(undefined_attributes);
    let mut lost = undefined_attributes(merged);
    lost.retain(|group| !undefined_before.iter().any(|side| side.contains(group)));
    if lost.is_empty() {
        return Ok(());
    }
    let groups = quoted_list(&lost);
    let error = Diagnostic::error(format!(
        "one side uses {groups}, which the other has removed"
    ));
    Err(error.help("bring the attributes back, or correct the use"))
}

/// Keeps the first of each repeated definition.
pub fn without_repeats(text: &[u8], repeats: &[Clash]) -> Vec<u8> {
    let repeated: HashSet<&[u8]> = repeats.iter().map(|clash| &clash.lines[0][..]).collect();
    let (mut kept, mut seen) = (Vec::new(), HashSet::new());
    for line in text.lines_with_terminator() {
        if !repeated.contains(line.trim_ascii()) || seen.insert(line.trim_ascii()) {
            kept.extend(line);
        }
    }
    kept
}

/// Puts markers around each definition that git's merge has twice, outside its own markers.
/// Otherwise the clash would outlive the conflicts that git shows.
pub fn mark(conflicted: &[u8], clashes: &[Clash], markers: &Markers) -> Vec<u8> {
    let mut times: HashMap<&[u8], usize> = HashMap::new();
    for line in conflicted.lines() {
        *times.entry(line.trim_ascii()).or_default() += 1;
    }
    let mut wanted = HashSet::new();
    for clash in clashes {
        let lines: HashSet<&[u8]> = clash.lines.iter().map(Vec::as_slice).collect();
        // One heading for both means that git has merged the two, and marks where they differ.
        if lines
            .iter()
            .filter_map(|line| times.get(line))
            .sum::<usize>()
            > 1
        {
            wanted.extend(lines);
        }
    }
    let [opener, divider, closer] = [b'<', b'=', b'>'].map(|sign| vec![sign; markers.size]);
    let [_, ours, theirs] = markers
        .labels
        .each_ref()
        .map(|label| label.as_encoded_bytes());
    let (mut marked, mut is_in_conflict) = (Vec::new(), false);
    for line in conflicted.lines_with_terminator() {
        is_in_conflict =
            line.starts_with(&opener) || (is_in_conflict && !line.starts_with(&closer));
        if is_in_conflict || !wanted.contains(line.trim_ascii()) {
            marked.extend(line);
            continue;
        }
        let newline: &[u8] = if line.ends_with(b"\r\n") {
            b"\r\n"
        } else {
            b"\n"
        };
        marked.extend([&opener[..], b" ", ours, newline].concat());
        marked.extend([line.trim_ascii_end(), newline, &divider, newline].concat());
        marked.extend([&closer[..], b" ", theirs, newline].concat());
    }
    marked
}
