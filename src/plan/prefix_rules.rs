//! The prefixes that FileCheck, lit or an updater would not take as prefixes.

use std::collections::HashSet;

use super::file_check::FileCheck;
use crate::lit::directives::keyword_ending;
use crate::lit::substitute::display;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::target::release::Release;
use crate::testfile::check_line::is_prefix_byte;
use crate::testfile::note;

const DEFAULT_CHECK_PREFIXES: [&str; 1] = ["CHECK"];
const DEFAULT_COMMENT_PREFIXES: [&str; 2] = ["COM", "RUN"];

/// The check prefixes and then the comment prefixes, as FileCheck splits them.
fn all_prefixes(file_check: &FileCheck, release: Release) -> Vec<&str> {
    let command = &file_check.command;
    let lists = |name| command.values(&[name]).into_iter();
    let mut checks = command.values(&["check-prefix"]);
    if release.takes_list_after_check_prefix() {
        checks = checks.iter().flat_map(|list| list.split(',')).collect();
    }
    checks.extend(lists("check-prefixes").flat_map(|list| list.split(',')));
    if checks.is_empty() {
        checks.extend(DEFAULT_CHECK_PREFIXES);
    }
    let mut comments: Vec<&str> = lists("comment-prefixes")
        .flat_map(|list| list.split(','))
        .collect();
    if comments.is_empty() {
        comments.extend(DEFAULT_COMMENT_PREFIXES);
    }
    [checks, comments].concat()
}

fn bad_characters(prefix: &str) -> Diagnostic {
    let prefix = display(prefix);
    let help = if prefix.contains('%') {
        "define the substitution in lit's config, or under [substitutions] in \
         .update-llc-checks.toml"
    } else if prefix.contains(',') {
        "a list needs --check-prefixes"
    } else {
        "use only letters, digits, `-` and `_`"
    };
    Diagnostic::error(format!("FileCheck rejects the prefix `{prefix}`")).help(help)
}

/// FileCheck's message also demands a letter first, but it does not enforce that.
fn ensure_accepted(file_check: &FileCheck, release: Release) -> Result<()> {
    let mut seen = HashSet::new();
    for prefix in all_prefixes(file_check, release) {
        if prefix.is_empty() {
            return Err(Diagnostic::error("FileCheck rejects an empty prefix")
                .help("name the prefix, or remove the stray comma"));
        }
        if !prefix.bytes().all(is_prefix_byte) {
            return Err(bad_characters(prefix));
        }
        if !seen.insert(prefix) {
            let cause = format!(
                "FileCheck rejects the prefix `{prefix}`, which it has twice among its check and \
                 comment prefixes"
            );
            return Err(Diagnostic::error(cause).help("list it once, or rename it"));
        }
    }
    Ok(())
}

/// lit finds `RUN:` inside `DRY-RUN:`, and would execute llc's output.
fn ensure_inert(prefix: &str) -> Result<()> {
    let cause = if let Some(keyword) = keyword_ending(prefix) {
        format!("lit would read checks of the prefix {prefix} as `{keyword}:` lines")
    } else if note::is_misread_before_colon(prefix) || prefix == note::OWN_ARGS_WORD {
        format!("the next update would read checks of the prefix {prefix} as options")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(cause).help("rename the prefix"))
}

/// Refuses a FileCheck for whose prefixes no checks can be written.
pub fn ensure_usable(file_check: &FileCheck, release: Release) -> Result<()> {
    let mut prefixes = file_check.prefixes.iter();
    prefixes
        .try_for_each(|prefix| ensure_inert(prefix))
        .and_then(|()| ensure_accepted(file_check, release))
        .map_err(|error| error.at(file_check.line))
}
