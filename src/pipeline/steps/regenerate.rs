//! Writes fresh blocks: run llc, scrub its output, and rewrite the test.

use super::freshness::Freshness;
use super::inspect::inspect;
use super::{Drafts, Revision};
use crate::pipeline::draft::Draft;
use crate::pipeline::leftover::{self, Cause};
use crate::pipeline::outcome::{Conclusion, OrConclusion};
use crate::pipeline::runner::{Judgement, Printed, Reach, Runner, inactive_run_lines};
use crate::plan::ownership::Ownership;
use crate::plan::test::Test;
use crate::rewriter::keeping;
use crate::rewriter::losses::LossPolicy;
use crate::rewriter::table::Table;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::ids::LineId;
use crate::testfile::note;
use crate::testfile::source::Source;
use crate::{convert, prefixes, rewriter};

/// The step of an update.
pub fn all_blocks(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let (settings, draft) = (runner.settings(), drafts.latest());
    // Renaming or pruning in a hand-written test does not ask for generated checks.
    let only_tidies = (!settings.renames.is_empty() || settings.prunes)
        && !settings.prefixes.edits_run_lines()
        && Ownership::of_bytes(draft.bytes) == Ownership::New;
    if only_tidies || settings.task.delegate_for(drafts.first.bytes).is_some() {
        return Ok(None);
    }
    let revision = regenerate(runner, draft, &settings.prefixes)?;
    if settings.requested.converts && revision.bytes != draft.bytes {
        return Ok(Some(without_unused_list(runner, draft, revision)));
    }
    Ok(Some(revision))
}

/// What an update without prefix flags makes of a draft.
pub fn plainly(runner: &Runner, draft: &Draft) -> OrConclusion<Revision> {
    regenerate(runner, draft, &prefixes::PrefixFlags::default())
}

/// LLVM's script calls a prefix unused even if it has kept checks, unless the note says not to.
fn without_unused_list(runner: &Runner, draft: &Draft, converted: Revision) -> Revision {
    let source = Source::parse(&runner.site.path, &converted.bytes);
    if !source.is_ok_and(|source| !note::unused_lists(&source).is_empty()) {
        return converted;
    }
    let mut requested = runner.requested.clone();
    requested.options.no_unused_list = true;
    let mut again = Draft::new(runner.session, runner.site, draft.bytes, &requested);
    again.disputed = draft.disputed;
    regenerate(runner, &again, &runner.settings().prefixes).unwrap_or(converted)
}

/// The step of `--mend`. It adds prefixes only if a function would otherwise lose its checks.
pub fn failing_blocks(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let draft = drafts.latest();
    let test = draft.test()?;
    let mut only_hand_written_fail = false;
    if draft.disputed.is_none() {
        let judgement = runner.judge(draft, Reach::All)?;
        if !judgement.has_failing_checks() || !has_our_blocks(test) {
            return Ok(None);
        }
        only_hand_written_fail = !fails_in_a_block(test, &judgement);
    }
    let asked = &runner.settings().prefixes;
    let with_new_prefixes = prefixes::PrefixFlags {
        fixes: true,
        ..*asked
    };
    match regenerate(runner, draft, asked)
        .or_else(|_| regenerate(runner, draft, &with_new_prefixes))
    {
        Ok(revision) => Ok(Some(revision)),
        Err(_) if only_hand_written_fail => Ok(None),
        Err(conclusion) => Err(leftover::instead_of(&conclusion, Cause::Other).into()),
    }
}

/// Whether the test has blocks that are ours to regenerate.
fn has_our_blocks(test: &Test) -> bool {
    let mut blocks = test
        .blocks
        .iter()
        .filter(|block| block.is_generated || block.starts_as_generated);
    match test.ownership {
        Ownership::Ours { .. } => true,
        Ownership::Foreign(_) => blocks.any(|block| test.manages(&block.prefix, block.lines.start)),
        Ownership::New | Ownership::DoNotGenerate => false,
    }
}

fn fails_in_a_block(test: &Test, judgement: &Judgement) -> bool {
    let numbers = judgement
        .complaints()
        .filter_map(|complaint| complaint.line);
    numbers.map(LineId::from_number).any(|line| {
        test.generated_blocks()
            .any(|block| block.lines.contains(line))
    })
}

fn regenerate(
    runner: &Runner,
    draft: &Draft,
    prefixes: &prefixes::PrefixFlags,
) -> OrConclusion<Revision> {
    let warnings = inspect(runner, draft)?;
    let mut printed = runner.outputs(draft)?;
    let said = std::mem::take(&mut printed.messages);
    match recall_or_rewrite(runner, draft, prefixes, printed) {
        Ok(mut revision) => {
            // What llc says may be new, unlike what follows from the test's text.
            let said = said.into_iter().map(Diagnostic::news).collect();
            revision.warnings = [warnings, said, revision.warnings].concat();
            Ok(revision)
        }
        // What llc said may well be the cause.
        Err(error) => Err(Conclusion::Error([said, vec![error]].concat())),
    }
}

fn recall_or_rewrite(
    runner: &Runner,
    draft: &Draft,
    prefixes: &prefixes::PrefixFlags,
    printed: Printed,
) -> Result<Revision> {
    let can_recall =
        draft.disputed.is_none() && !prefixes.edits_run_lines() && !runner.settings().prunes;
    let freshness = can_recall.then(|| Freshness::of(runner, draft, &printed));
    let Some(freshness) = freshness.flatten() else {
        return rewrite(runner, draft, prefixes, printed);
    };
    if let Some(warnings) = freshness.recall() {
        return Ok(Revision {
            bytes: draft.bytes.to_vec(),
            warnings,
            ..Revision::default()
        });
    }
    let revision = rewrite(runner, draft, prefixes, printed)?;
    if revision.bytes == draft.bytes {
        freshness.remember(&revision.warnings);
    }
    Ok(revision)
}

/// Converts, revises the prefixes and writes the blocks, as far as each is asked for.
fn rewrite(
    runner: &Runner,
    draft: &Draft,
    prefixes: &prefixes::PrefixFlags,
    printed: Printed,
) -> Result<Revision> {
    let (settings, test) = (runner.settings(), draft.test()?);
    let outputs = printed.scrub(runner, draft)?;
    let table = Table::new(test, outputs.by_run());
    runner.ensure_functions(draft, &table)?;

    let policy = keeping::Policy {
        converts: settings.requested.converts,
        mends: settings.requested.keeps_hand_written,
        allows_loss: settings.allows_loss,
    };
    let (sorted, repairs) = convert::run(test, &runner.site.config, &table, policy)?;
    let fixes_unasked =
        !prefixes.edits_run_lines() && prefixes::is_new_and_needs_more(test, &table);
    let prefixes = &prefixes::PrefixFlags {
        fixes: prefixes.fixes || fixes_unasked,
        ..*prefixes
    };
    let mut revised = prefixes::revise(prefixes, &settings.renames, test, &table, sorted.edit);
    if fixes_unasked || policy.mends {
        let note = prefixes::describe_added(test, &revised.lists);
        revised.warnings.splice(..0, note);
    }
    let terms = rewriter::Terms {
        release: runner.release(),
        kept: &sorted.kept,
        losses: LossPolicy {
            allows_loss: settings.allows_loss,
            has_tried_repair: prefixes.edits_run_lines(),
        },
        disputed: draft.disputed.unwrap_or_default(),
        is_pruned: settings.prunes,
    };
    let rewritten = rewriter::rewrite(test, &table, &revised.lists, &revised.edit, &terms)?;
    if !outputs.not_run.is_empty() {
        let new = runner.draft(&rewritten.bytes);
        for &run in &outputs.not_run {
            inactive_run_lines::ensure_kept(test, new.test()?, &test.plan.runs[run])?;
        }
    }
    Ok(Revision {
        bytes: rewritten.bytes,
        warnings: [sorted.warnings, revised.warnings, rewritten.warnings].concat(),
        repairs,
        lines_saved: revised.lines_saved,
        ..Revision::default()
    })
}
