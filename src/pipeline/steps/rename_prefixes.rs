//! `--rename-prefix`, before and after the update of one test.
//!
//! A prefix that the test has is renamed first, so that new prefixes take after its new name. One
//! that the update adds is renamed last.

use super::{Drafts, Revision};
use crate::pipeline::draft::Draft;
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::Runner;
use crate::prefixes::rename::{Rename, Renames, is_listed};
use crate::support::diagnostic::Diagnostic;

/// Splits renames into those whose old prefix the draft has, and the others.
fn applicable<'r>(
    draft: &Draft,
    renames: impl IntoIterator<Item = &'r Rename>,
) -> OrConclusion<[Vec<&'r Rename>; 2]> {
    let [mut listed, mut missing] = [Vec::new(), Vec::new()];
    for rename in renames {
        if is_listed(draft.test()?, &rename.old) {
            listed.push(rename);
        } else {
            missing.push(rename);
        }
    }
    Ok([listed, missing])
}

fn apply(runner: &Runner, draft: &Draft, renames: Vec<&Rename>) -> OrConclusion<Option<Revision>> {
    if renames.is_empty() {
        return Ok(None);
    }
    let (renames, old) = (Renames(renames), draft.test()?);
    if draft.disputed.is_some() {
        let error = Diagnostic::error("the test has a merge conflict");
        return Err(error.help("update it first, then rename the prefix").into());
    }
    let bytes = renames.apply(old)?;
    renames.ensure_complete(old, runner.draft(&bytes).test()?)?;
    Ok(Some(Revision {
        bytes,
        ..Revision::default()
    }))
}

pub fn existing(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let [listed, _] = applicable(&drafts.first, &runner.settings().renames)?;
    apply(runner, &drafts.first, listed)
}

pub fn added(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let [_, waiting] = applicable(&drafts.first, &runner.settings().renames)?;
    let [listed, missing] = applicable(drafts.latest(), waiting)?;
    // In a batch, most tests lack the prefix.
    if let Some(rename) = missing.first().filter(|_| runner.settings().is_alone) {
        let error = Diagnostic::error(format!("no RUN line has the prefix {}", rename.old));
        let help = "check the first name given to --rename-prefix";
        return Err(error.help(help).into());
    }
    apply(runner, drafts.latest(), listed)
}
