//! Turns names as lit prints them, such as `FAIL: LLVM :: CodeGen/X86/add.ll`, into paths.

use std::path::{Path, PathBuf};

use regex::regex;

use super::lit_failed;
use crate::support::diagnostic::Result;

/// The arguments, with a path in place of each name. A name may be one argument, or several.
pub fn resolve(arguments: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let name = regex!(r"^\s*(?:[A-Z]+: )?(.+?) :: (.+?)(?: \([0-9]+ of [0-9]+.*\))?\s*$");
    let mut suite = None;
    let mut paths = Vec::new();
    for argument in with_names_joined(arguments) {
        let text = argument.to_str().filter(|text| text.contains(" :: "));
        match text.and_then(|text| name.captures(text)) {
            Some(found) if !argument.exists() => {
                let suite = suite.get_or_insert_with(lit_failed::RootSuite::of_current_folder);
                paths.push(suite.path_of(&found[1], Path::new(&found[2]))?);
            }
            _ => paths.push(argument),
        }
    }
    Ok(paths)
}

/// Makes one argument of a name that the shell has split into words.
fn with_names_joined(arguments: Vec<PathBuf>) -> Vec<PathBuf> {
    let is_result = |word: &mut PathBuf| regex!(r"^[A-Z]+:$").is_match(&word.to_string_lossy());
    let mut joined: Vec<PathBuf> = Vec::new();
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        if argument.as_os_str() == "::"
            && !joined.is_empty()
            && let Some(path) = arguments.next()
        {
            let suite = joined.pop().unwrap_or_default();
            joined.pop_if(is_result);
            joined.push(format!("{} :: {}", suite.display(), path.display()).into());
        } else {
            joined.push(argument);
        }
    }
    joined
}
