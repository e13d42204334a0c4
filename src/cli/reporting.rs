//! The main job: select tests, run the batch, and feed the outcomes to the reporters.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressStyle};

use super::flags::Flags;
use super::interactive::{self, Questions};
use super::processor::{Delivery, Processor};
use super::select::{Selected, Selector};
use super::{batch, finish_output, thread_pool};

use crate::driver::tools;
use crate::pipeline::outcome::{Exit, Outcome};
use crate::pipeline::task::Task;
use crate::report::html::Page;
use crate::report::overview::Overview;
use crate::report::patch::Patch;
use crate::report::summary::Summary;
use crate::report::text::{self, Messages};
use crate::report::{self, Format, Reporter, Totals};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::git::history::GitRevision;

/// It draws only on a terminal.
fn progress_bar(is_quiet: bool) -> ProgressBar {
    if is_quiet {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:30} {msg} tests, {eta} left");
    ProgressBar::new(0).with_style(style.expect("a valid literal"))
}

/// Every view of the outcomes that the flags ask for.
struct Reports<'a> {
    flags: &'a Flags,
    mend_command: &'a str,
    reporter: Box<dyn Reporter>,
    stdout: Box<dyn Write>,
    /// The first failure to write the results.
    written: io::Result<()>,
    messages: Messages,
    /// The outcomes that wait for the patterns of the whole batch.
    kept: Vec<Outcome>,
    page: Option<Page>,
    totals: Totals,
}

fn prints_text(flags: &Flags) -> bool {
    flags.output.format == Format::Text && !flags.updating.diff
}

impl<'a> Reports<'a> {
    fn new(flags: &'a Flags, task: &Task, mend_command: &'a str) -> Result<Self> {
        let output = &flags.output;
        let results = text::Results {
            is_quiet: output.quiet,
            is_verbose: output.verbose,
            has_asked: flags.updating.interactive,
            shown_edits: Default::default(),
            mends: matches!(task, Task::Mend),
        };
        let reporter = if flags.updating.diff {
            Box::new(Patch { results })
        } else {
            report::reporter(output.format, results, mend_command)
        };
        // Only text may pass the colour filter: it would strip bytes from a patch.
        let stdout: Box<dyn Write> = if prints_text(flags) {
            Box::new(anstream::stdout())
        } else {
            Box::new(io::stdout())
        };
        Ok(Reports {
            flags,
            mend_command,
            reporter,
            stdout,
            written: Ok(()),
            messages: Messages::new(
                output.quiet,
                output.verbose,
                output.format.leaves_messages_to_stderr(),
            ),
            kept: Vec::new(),
            page: output.html.as_deref().map(Page::new).transpose()?,
            totals: Totals::new(task),
        })
    }

    fn add(&mut self, outcome: Outcome) -> ControlFlow<()> {
        self.totals.add(&outcome);
        self.messages.file(&outcome);
        let waits = self.reporter.waits_for_patterns();
        if self.written.is_ok() && !waits {
            self.written = self.reporter.file(&outcome, &mut self.stdout);
        }
        if waits || self.flags.shows_summary() || self.page.is_some() {
            self.kept.push(outcome);
        }
        // An update goes on without a reader, so that the tree is not left half done.
        if self.written.is_ok() || self.flags.delivery() == Delivery::Write {
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(())
    }

    /// Whether `--against` had tests, and compared none. That must not pass for "no change".
    fn has_compared_nothing(&self) -> bool {
        let Totals {
            unchanged,
            skipped,
            failed,
            ..
        } = self.totals;
        self.flags.output.against.is_some() && unchanged == 0 && skipped + failed > 0
    }

    fn write_closing(&mut self, overview: &Overview) -> io::Result<()> {
        std::mem::replace(&mut self.written, Ok(()))?;
        if self.reporter.waits_for_patterns() {
            self.reporter.review(overview);
            for outcome in &overview.outcomes {
                self.reporter.file(outcome, &mut self.stdout)?;
            }
        }
        if self.flags.shows_summary() && !self.has_compared_nothing() {
            let summary = Summary::new(overview, self.flags.output.verbose);
            // Any other format has standard output to itself.
            if prints_text(self.flags) {
                write!(self.stdout, "{summary}")?;
            } else {
                write!(io::stderr(), "{summary}")?;
            }
        }
        self.reporter.finish(&self.totals, &mut self.stdout)?;
        self.stdout.flush()
    }

    fn finish(mut self, deleted: Vec<PathBuf>) -> Result<Totals> {
        let has_compared_nothing = self.has_compared_nothing();
        if !self.flags.shows_summary() && !self.flags.output.quiet {
            for path in &deleted {
                text::print_message(Some(path), &Diagnostic::note("this test was deleted"));
            }
        }
        let overview = Overview::of(std::mem::take(&mut self.kept), deleted);
        finish_output(self.write_closing(&overview))?;
        self.messages.finish(
            self.mend_command,
            self.flags.selection_words().as_deref(),
            self.flags.reads_index(),
        );
        if let Some((page, path)) = self.page.zip(self.flags.output.html.as_ref()) {
            page.save(&overview)?;
            if !self.flags.output.quiet {
                text::print_line(&format!("wrote {}", path.display()));
            }
        }
        if has_compared_nothing && self.totals.failed == 0 {
            let error = Diagnostic::error("nothing could be compared: every test was skipped");
            return Err(error.help("choose tests that both compilers can run"));
        }
        Ok(self.totals)
    }
}

/// The revision or range of `--since`.
fn find_revision(flags: &Flags) -> Result<Option<GitRevision>> {
    let Some(name) = &flags.output.since else {
        return Ok(None);
    };
    let revision = GitRevision::find(name)?;
    let choosing = &flags.choosing;
    let has_other_source =
        choosing.staged || choosing.changed.is_some() || choosing.lit_failed.is_some();
    if revision.is_range() && (has_other_source || flags.updating.check || flags.updating.diff) {
        let message = format!("`{name}` compares two commits, not the tests as they are now");
        let help =
            "name one revision, or drop --check, --diff, --changed, --staged and --lit-failed";
        return Err(Diagnostic::error(message).help(help));
    }
    Ok(Some(revision))
}

pub fn run(
    flags: &Flags,
    matches: &ArgMatches,
    selection: &Selector,
    mend_command: &str,
) -> Result<Exit> {
    if flags.updating.interactive {
        interactive::ensure_terminal()?;
    }
    let pool = thread_pool(flags)?;
    let mut session = flags.session(matches, false);
    if let Some(old_llc) = &flags.output.against {
        tools::ensure_is_llc(&session.driver, old_llc)?;
    }
    let since = find_revision(flags)?;
    let Selected {
        mut jobs,
        remarks,
        explanation,
    } = pool.install(|| match &since {
        Some(range) if range.is_range() => selection.select_in_range(range, &session),
        _ => selection.select(&session),
    })?;
    let deleted = match &since {
        Some(since) => selection.deleted_tests(since)?,
        None => Vec::new(),
    };
    if !flags.output.quiet {
        if let Some(line) = &explanation {
            text::print_line(line);
        }
        for remark in &remarks {
            text::print_message(Some(&remark.path), &remark.message);
        }
    }
    // pre-commit passes --update-only, and as many files as the commit happens to have.
    session.settings.is_alone =
        !flags.choosing.update_only && matches!(&jobs[..], [job] if !job.needs_note);
    if let Some(shard) = flags.choosing.shard {
        jobs = pool.install(|| shard.take(jobs));
    }
    let mut reports = Reports::new(flags, &session.settings.task, mend_command)?;
    reports.messages.counts_old_warnings = jobs.len() > 1
        && !flags.output.verbose
        && !matches!(session.settings.task, Task::Review(_));
    let processor = Processor {
        session,
        delivery: flags.delivery(),
        since,
    };
    let progress = progress_bar(flags.output.quiet || flags.updating.interactive);
    let mut questions = flags
        .updating
        .interactive
        .then(|| Questions::new(&processor));
    batch::run(&processor, &pool, &jobs, &progress, |job, mut outcome| {
        if let Some(questions) = &mut questions {
            outcome = questions.settle(job, outcome);
        }
        outcome.failed_in_lit = job.failed_in_lit;
        super::git::pending::settle(flags, &outcome);
        reports.add(outcome)?;
        match &questions {
            Some(questions) if questions.has_quit => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    });
    let exit = reports.finish(deleted)?.exit;
    // Another shard may have the function, and `--since` may just have no change in it.
    let sees_all_functions = flags.choosing.shard.is_none() && processor.since.is_none();
    if exit == Exit::Success && sees_all_functions && !jobs.is_empty() {
        processor.session.ensure_named_functions_were_found()?;
    }
    Ok(exit)
}
