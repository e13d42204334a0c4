//! Reads what llc prints between its passes, as the history of each function.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use regex::regex;

/// Makes llc print the IR that instruction selection gets, and then name each machine pass, with
/// the function if it changed. Unlike `-print-after-all`, it covers passes that have no name.
pub const MACHINE_FLAGS: [&str; 2] = ["-print-isel-input", "-print-changed"];
/// The same for the passes on IR. One that has no name shows as a change between two others.
pub const IR_FLAGS: [&str; 2] = ["-print-before-all", "-print-after-all"];

/// Both are empty where the dumps do not tell the pass.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DumpedPass<'a> {
    /// As in `Machine Copy Propagation Pass`.
    pub title: &'a str,
    /// As in `machine-cp`. Some passes have only a title.
    pub name: &'a str,
}

/// One run of one pass on one function.
#[derive(Clone, Copy, Default)]
pub struct PassRun<'a> {
    pub pass: DumpedPass<'a>,
    /// The function afterwards, or the loop after a loop pass.
    pub text: &'a str,
    /// Stands for the function afterwards.
    pub digest: u64,
}

/// The first entry is the function before any pass. Its text is empty if llc does not print it.
pub type PassHistory<'a> = Vec<PassRun<'a>>;

/// A dump without what differs between two runs, or says nothing of the code.
pub fn essence(dump: &str) -> String {
    let noise = regex!(
        r"(?mx)
        ^[0-9]+B                   # slot indexes
        | ^\#\ .*                  # the properties of a machine function
        | successors:.* | ;.*
        | <0x[0-9a-f]+>            # heap addresses
        | (?-u:\b)(?:killed|dead|undef|renamable)\x20
        | \x20?[!\#][0-9]+         # the numbers of metadata and attributes"
    );
    let mut text = String::new();
    for line in noise.replace_all(dump, "").lines().map(str::trim) {
        if !line.is_empty() {
            text.push_str(line);
            text.push('\n');
        }
    }
    text
}

fn digest_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a> PassRun<'a> {
    fn printing(pass: DumpedPass<'a>, text: &'a str) -> Self {
        let digest = digest_of(essence(text));
        PassRun { pass, text, digest }
    }
}

/// Each `*** HEADER ***` with the text up to the next one.
fn sections(output: &str) -> Vec<(&str, &str)> {
    let mut starts: Vec<usize> = memchr::memmem::find_iter(output.as_bytes(), "*** ").collect();
    starts.retain(|&at| at == 0 || output.as_bytes()[at - 1] == b'\n');
    let ends = starts.iter().copied().skip(1).chain([output.len()]);
    let section = |(&start, end): (&usize, usize)| output[start + 4..end].split_once(" ***");
    starts.iter().zip(ends).filter_map(section).collect()
}

/// The name and text of each function that an IR dump defines.
fn definitions(dump: &str) -> impl Iterator<Item = (&str, &str)> {
    let headers = regex!(r#"(?m)^define [^@\n]*@(?:"([^"\n]*)"|([^("\n]+))\("#);
    headers.captures_iter(dump).filter_map(move |header| {
        let name = header.get(1).or(header.get(2))?.as_str();
        let (body, _) = dump[header.get(0)?.start()..].split_once("\n}")?;
        Some((name, body))
    })
}

/// From `Title (name)`, `Title ()` or `Title`. A title may end in brackets too.
fn pass_in(words: &str) -> DumpedPass<'_> {
    let split = words.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
    let (title, name) = split
        .filter(|(_, name)| !name.contains(' '))
        .unwrap_or((words, ""));
    DumpedPass { title, name }
}

/// From `Title (name) on function`. The title and the function may both hold an ` on `.
fn pass_and_function(header: &str) -> Option<(&str, &str)> {
    match header.find(") on ") {
        Some(at) => Some((&header[..=at], &header[at + ") on ".len()..])),
        None => header.rsplit_once(" on "),
    }
}

/// Reads the output of [`MACHINE_FLAGS`].
pub fn of_machine_passes(output: &str) -> HashMap<&str, PassHistory<'_>> {
    let mut histories: HashMap<&str, PassHistory> = HashMap::new();
    for (header, dump) in sections(output) {
        let Some(header) = header.strip_prefix("IR Dump After ") else {
            for (function, text) in definitions(dump) {
                let input = PassRun::printing(DumpedPass::default(), text);
                histories.insert(function, vec![input]);
            }
            continue;
        };
        let unchanged = header.strip_suffix(" omitted because no change");
        let Some((pass, function)) = pass_and_function(unchanged.unwrap_or(header)) else {
            continue;
        };
        let pass = pass_in(pass);
        let history = histories
            .entry(function)
            .or_insert_with(|| vec![PassRun::default()]);
        let before = history[history.len() - 1];
        history.push(match dump.split_once("\n# End machine code") {
            Some((text, _)) => PassRun::printing(pass, text),
            None => PassRun { pass, ..before },
        });
    }
    histories
}

/// Reads the output of [`IR_FLAGS`].
pub fn of_ir_passes(output: &str) -> HashMap<&str, PassHistory<'_>> {
    let mut histories: HashMap<&str, PassHistory> = HashMap::new();
    // The dump of a loop does not name its function, which is the one printed last.
    let mut current = "";
    let mut loop_before = "";
    for (header, dump) in sections(output) {
        let after = header.strip_prefix("IR Dump After ").map(pass_in);
        let mut is_loop = true;
        for (function, text) in definitions(dump) {
            (current, is_loop) = (function, false);
            let history = histories.entry(function).or_default();
            let pass = after.unwrap_or_default();
            let run = match history.last() {
                Some(&last) if last.text == text => PassRun { pass, ..last },
                _ => PassRun::printing(pass, text),
            };
            if after.is_some() || history.last().is_none_or(|last| last.digest != run.digest) {
                history.push(run);
            }
        }
        let Some(history) = histories.get_mut(current).filter(|_| is_loop) else {
            continue;
        };
        let Some(pass) = after else {
            loop_before = dump;
            continue;
        };
        let mut run = history[history.len() - 1];
        run.pass = pass;
        if essence(dump) != essence(loop_before) {
            run.digest = digest_of((run.digest, essence(dump)));
            run.text = dump;
        }
        history.push(run);
    }
    histories
}
