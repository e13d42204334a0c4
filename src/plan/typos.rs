//! Words that look like a typo for `llc`, `FileCheck` or `RUN:`.

use regex::regex;

use crate::lit::substitute::display;

/// Real tools that are one letter away from `llc`.
const NEIGHBOURS_OF_LLC: [&str; 2] = ["lli", "lld"];

/// Whether at most this many letters are wrong, missing, added or swapped, in any case.
fn is_near(word: &str, wanted: &str, most_typos: usize) -> bool {
    word.len().abs_diff(wanted.len()) <= most_typos
        && strsim::osa_distance(&word.to_ascii_lowercase(), wanted) <= most_typos
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Also true of `llc-21`, `bin/llc`, and `llc-O0` with its blank missing.
pub fn resembles_llc(program: &str) -> bool {
    let name = base_name(program);
    let is_extended = name.starts_with("llc-") || name.starts_with("llc.");
    is_extended || (is_near(name, "llc", 1) && !NEIGHBOURS_OF_LLC.contains(&name))
}

/// Also true of `FileCheck%s`, with its blank missing.
pub fn resembles_file_check(program: &str) -> bool {
    let name = base_name(program);
    is_near(name, "filecheck", 2) || name.to_ascii_lowercase().starts_with("filecheck")
}

/// Whether a word is this check prefix, but for one slip or the case of its letters.
pub fn resembles_prefix(word: &str, prefix: &str) -> bool {
    // Any two short words are alike.
    let most_typos = usize::from(word.len().max(prefix.len()) > 2);
    is_near(word, &prefix.to_ascii_lowercase(), most_typos)
}

/// The substitution that a program's name still starts with, as the RUN line spells it.
pub fn unknown_substitution(program: &str, written: &str) -> Option<String> {
    let shown = display(program);
    let name = regex!(r"^%(?:\{[^}]+\}|[\w-]{2,})").find(&shown)?.as_str();
    // `%python` starts with `%p`, which is shown as `%S`.
    match name.strip_prefix("%S") {
        Some(rest) if !written.contains(name) => Some(format!("%p{rest}")),
        _ => Some(name.to_owned()),
    }
}

/// Splits a comment that starts with nearly `RUN:` into that word and the command.
pub fn mistyped_keyword(comment: &str) -> Option<(&str, &str)> {
    let found = regex!(r"^(([A-Za-z]{2,4})(?: *[:;.]| ))(.*)").captures(comment)?;
    let (_, [keyword, letters, command]) = found.extract();
    // `XUN:` and `RUNX:` are how people turn a line off.
    let is_turned_off = letters.contains(['X', 'x']);
    (is_near(letters, "run", 1) && !is_turned_off).then_some((keyword.trim_end(), command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_tools_are_no_slips() {
        assert!(["LLC", "lcc", "lc", "llc-21", "bin/llc"].map(resembles_llc) == [true; 5]);
        assert!(["lli", "lld", "opt", "cc", "llvm-mc"].map(resembles_llc) == [false; 5]);
        assert!(["Filecheck", "FielCheck", "File-Check"].map(resembles_file_check) == [true; 3]);
        assert!(["file", "check", "count"].map(resembles_file_check) == [false; 3]);
    }
}
