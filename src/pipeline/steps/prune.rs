//! `--prune`, before and after the update of one test, and what `--mend` clears away unasked.

use super::{Drafts, Revision};
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::Runner;
use crate::pipeline::task::Task;
use crate::prefixes::prune;
use crate::prefixes::rename::is_listed;
use crate::support::diagnostic::{Diagnostic, comma_list, count};
use crate::support::git::history;

pub fn dead_blocks(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    if !runner.settings().prunes {
        return Ok(None);
    }
    if drafts.latest().disputed.is_some() {
        let error = Diagnostic::error("the test has a merge conflict");
        return Err(error.help("update it first, then prune it").into());
    }
    let (bytes, warnings) = prune::without_dead_blocks(drafts.latest().test()?);
    Ok(Some(Revision {
        bytes,
        warnings,
        ..Revision::default()
    }))
}

/// Only the update shows which prefixes get no block.
pub fn unused_prefixes(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    if !runner.settings().prunes {
        return Ok(None);
    }
    let test = drafts.latest().test()?;
    Ok(Some(Revision {
        bytes: prune::without_prefixes(test, &prune::spare_prefixes(test), None),
        ..Revision::default()
    }))
}

/// Takes off the prefixes that an earlier `--mend` needed. Those in HEAD may be a person's.
pub fn abandoned_prefixes(runner: &Runner, drafts: &Drafts) -> Option<Revision> {
    // The other side of a merge brings prefixes that HEAD lacks.
    if !matches!(runner.settings().task, Task::Mend) || drafts.first.disputed.is_some() {
        return None;
    }
    let test = drafts.latest().test().ok()?;
    let mut spare = prune::spare_prefixes(test);
    spare.retain(|prefix| !test.is_read_elsewhere(prefix));
    if spare.is_empty() {
        return None;
    }
    let committed = history::bytes_at_head(&runner.site.path)?;
    if committed.is_empty() {
        // A prefix of ours once had blocks, and follows the author's.
        let never_used = prune::spare_prefixes(drafts.first.test().ok()?);
        let opens_list = |prefix: &str| {
            let mut firsts = test.plan.file_checks().filter_map(|it| it.prefixes.first());
            firsts.any(|first| first == prefix)
        };
        spare.retain(|prefix| !never_used.contains(prefix) && !opens_list(prefix));
    }
    let committed = runner.draft(&committed);
    let committed = committed.test().ok()?;
    spare.retain(|prefix| !is_listed(committed, prefix));
    let lists_one = |prefixes: &[String]| prefixes.iter().any(|it| spare.contains(it.as_str()));
    let first = test
        .plan
        .runs
        .iter()
        .find(|run| lists_one(run.prefixes()))?;
    let (prefixes, names) = (count(spare.len(), "prefix"), comma_list(&spare));
    let note = Diagnostic::note(format!(
        "taking off {prefixes} that no check needs: {names}"
    ));
    Some(Revision {
        bytes: prune::without_prefixes(test, &spare, Some(committed)),
        warnings: vec![note.at(first.line())],
        ..Revision::default()
    })
}
