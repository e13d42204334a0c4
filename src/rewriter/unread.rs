//! Finds the checks that nothing reads.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::lit::tokens;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, comma_list};
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::Directive;
use crate::testfile::edit::Edit;

/// Which checks some RUN line may read.
pub struct Readers<'a> {
    test: &'a Test<'a>,
    /// For each prefix that a FileCheck lists, the lines where it may be read.
    listed: HashMap<&'a str, HashSet<Lines>>,
    /// A command that we cannot follow may take any of these words for a prefix.
    mentioned: HashSet<String>,
}

impl<'a> Readers<'a> {
    pub fn of(test: &'a Test) -> Self {
        let mut listed: HashMap<&str, HashSet<Lines>> = HashMap::new();
        for file_check in test.plan.file_checks() {
            let lines = file_check
                .check_file
                .map_or(test.source.all(), |it| it.lines);
            for prefix in &file_check.prefixes {
                listed.entry(prefix).or_default().insert(lines);
            }
        }
        let mentioned = HashSet::from_iter(tokens::names(&test.script.all_text));
        Readers {
            test,
            listed,
            mentioned,
        }
    }

    pub fn read(&self, prefix: &str, line: LineId) -> bool {
        let is_read = match self.listed.get(prefix) {
            Some(check_files) => check_files.iter().any(|lines| lines.contains(line)),
            None => self.mentioned.contains(prefix),
        };
        is_read || self.test.script.hidden_words.contains(prefix)
    }
}

/// Checks whose prefix no RUN line uses.
pub fn unknown_prefixes(test: &Test, edit: &Edit) -> Option<Diagnostic> {
    let readers = Readers::of(test);
    let mut unknown: IndexMap<&str, LineId> = IndexMap::new();
    for line in test
        .source
        .all()
        .iter()
        .filter(|&line| !edit.is_dropped(line))
    {
        let Some(check) = test.source.check(line) else {
            continue;
        };
        // `PREFIX:` alone could be prose, so it takes a suffix to tell.
        let is_surely_check = check.directive != Directive::Plain || check.prefix == "CHECK";
        if is_surely_check
            && !readers.listed.contains_key(check.prefix)
            && !readers.read(check.prefix, line)
        {
            unknown.entry(check.prefix).or_insert(line);
        }
    }
    let (_, &first) = unknown.first()?;
    let message = format!(
        "no RUN line uses the checks of {}",
        comma_list(unknown.keys())
    );
    let help = "add the prefix to a RUN line, or delete them; --prune deletes generated ones";
    Some(Diagnostic::warning(message).at(first).help(help))
}
