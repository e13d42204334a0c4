//! Makes sure that a merge has every hand-written check that a line merge would keep.

use indexmap::IndexMap;

use super::one_sided;
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result, count};
use crate::testfile::check_line::Directive;

/// A check's function, directive and pattern. Its prefix may have been renamed.
type Content<'a> = (&'a str, Directive, &'a str);

/// The lines of the hand-written checks.
fn by_content<'a>(test: &'a Test) -> IndexMap<Content<'a>, Vec<&'a str>> {
    let mut checks: IndexMap<_, Vec<_>> = IndexMap::new();
    for line in test.source.all() {
        let check = test.managed_check(line).filter(|check| !check.is_stub());
        if let Some(check) = check.filter(|_| test.author(line) == Author::HandWritten) {
            let function = test.outline.function_at(line).map_or("", |f| &f.name);
            let content = (function, check.directive, check.pattern.trim_ascii());
            checks
                .entry(content)
                .or_default()
                .push(test.source.text(line).trim());
        }
    }
    checks
}

/// `versions` are the base, ours and theirs.
pub fn require_kept(versions: &[Test; 3], merged: &Test) -> Result<()> {
    let (versions, kept) = (versions.each_ref().map(by_content), by_content(merged));
    let mut lost = indexmap::IndexSet::new();
    for (content, lines) in versions[1..].iter().flatten() {
        let times_in = |checks: &IndexMap<Content, Vec<_>>| checks.get(content).map_or(0, Vec::len);
        let times = versions.each_ref().map(times_in);
        if times_in(&kept) < one_sided(times).unwrap_or(times[1].max(times[2])) {
            lost.extend(lines.iter().map(|line| match content.0 {
                "" => line.to_string(),
                function => format!("in `{function}`: {line}"),
            }));
        }
    }
    if lost.is_empty() {
        return Ok(());
    }
    let checks = count(lost.len(), "hand-written check");
    let error = Diagnostic::error(format!("the merge would lose {checks}"));
    Err(error.details(lost).help("resolve the conflicts by hand"))
}
