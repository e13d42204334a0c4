//! The main job: select tests, run the batch, and feed the outcomes to the reporters.

use std::io::{self, Write};
use std::ops::ControlFlow;

use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressStyle};

use super::flags::Flags;
use super::{Exit, finish_output, thread_pool};
use crate::cli::batch;
use crate::cli::select::Selection;
use crate::config::Configs;
use crate::pipeline::settings::Mode;
use crate::report::html::Page;
use crate::report::patch::Patch;
use crate::report::summary::Summary;
use crate::report::text::Messages;
use crate::report::{self, Format, Reporter, Totals};
use crate::support::diagnostic::Result;
use crate::support::git;

/// It draws only on a terminal.
fn progress_bar(is_quiet: bool) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{bar:30} {msg} tests, {eta} left").expect("a valid literal");
    if is_quiet {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(0).with_style(style)
    }
}

/// Only text may pass the colour filter: it would strip bytes from a patch.
fn results(flags: &Flags, mend_command: &str) -> (Box<dyn Reporter>, Box<dyn Write>) {
    let is_quiet = flags.output.quiet;
    match flags.output.format {
        _ if flags.action.diff => (Box::new(Patch { is_quiet }), Box::new(io::stdout())),
        Format::Text => (
            report::reporter(Format::Text, is_quiet, mend_command),
            Box::new(anstream::stdout()),
        ),
        format => (
            report::reporter(format, is_quiet, mend_command),
            Box::new(io::stdout()),
        ),
    }
}

pub fn run(
    flags: &Flags,
    matches: &ArgMatches,
    selection: &Selection,
    mend_command: &str,
) -> Result<Exit> {
    let (pool, configs, output) = (thread_pool(flags)?, Configs::default(), &flags.output);
    output
        .since
        .as_deref()
        .map(git::ensure_revision)
        .transpose()?;
    let mut jobs = pool.install(|| selection.jobs(&configs))?;
    let is_alone = matches!(&jobs[..], [job] if !job.needs_note);
    if let Some(shard) = flags.choosing.shard {
        jobs = pool.install(|| shard.take(jobs));
    }
    let mut page = output.html.as_deref().map(Page::new).transpose()?;
    let session = flags.session(matches, configs, is_alone);

    let (mut reporter, mut out) = results(flags, mend_command);
    let mut messages = Messages::new(output.quiet, output.format == Format::Text);
    let mut totals = Totals {
        is_review: flags.mode() == Mode::Review,
        ..Totals::default()
    };
    let (mut summary, mut written) = (Summary::default(), Ok(()));
    batch::run(
        &session,
        &pool,
        &jobs,
        &progress_bar(output.quiet),
        |outcome| {
            totals.add(&outcome);
            messages.file(&outcome);
            summary.add(&outcome);
            page.iter_mut().for_each(|page| page.add(&outcome));
            if written.is_ok() {
                written = reporter.file(&outcome, &mut out);
            }
            // An update goes on without a reader, so that the tree is not left half done.
            if written.is_ok() || flags.mode() == Mode::Write {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        },
    );
    if flags.shows_summary() {
        let owns_stdout = output.format == Format::Text && !flags.action.diff;
        let text = summary.to_string();
        written = written.and_then(|()| {
            if owns_stdout {
                write!(out, "{text}")
            } else {
                write!(io::stderr(), "{text}")
            }
        });
    }
    finish_output(
        written
            .and_then(|()| reporter.finish(&totals, &mut out))
            .and_then(|()| out.flush()),
    )?;
    messages.finish(mend_command, flags.reads_index());
    page.map(Page::save).transpose()?;
    if let Some(path) = output.html.as_ref().filter(|_| !output.quiet) {
        report::text::print_line(&format!("wrote {}", path.display()));
    }
    Ok(match () {
        () if totals.failed > 0 => Exit::Error,
        () if totals.stale + totals.fail_verification > 0 => Exit::NeedsAttention,
        () => Exit::Success,
    })
}
