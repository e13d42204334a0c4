//! Runs many tests on the pool: the costly ones first, with the outcomes in input order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use indicatif::ProgressBar;

use crate::cli::select::Job;
use crate::pipeline::Session;
use crate::pipeline::outcome::{Outcome, Status};
use crate::support::diagnostic::Diagnostic;

/// Tests are reordered only within stretches of this many, which bounds the outcomes that wait their turn.
const WINDOW: usize = 512;

fn process(session: &Session, job: &Job) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| session.process(job))).unwrap_or_else(|_| {
        let mut outcome = Outcome {
            status: Status::Failed,
            ..Outcome::new(job.path.clone())
        };
        outcome.stop(Diagnostic::error("internal error").help("please report it, with this test"));
        outcome
    })
}

/// `report` runs on the calling thread. Once it breaks, no further test starts.
pub fn run(
    session: &Session,
    pool: &rayon::ThreadPool,
    jobs: &[Job],
    progress: &ProgressBar,
    mut report: impl FnMut(Outcome) -> ControlFlow<()>,
) {
    // A generated test grows with its functions and its RUN lines, so its size is a fair guess at its time.
    let cost = |job: &Job| job.path.metadata().map_or(0, |metadata| metadata.len()) + 10_000;
    let costs: Vec<u64> = jobs.iter().map(cost).collect();
    let mut order: Vec<usize> = (0..jobs.len()).collect();
    order
        .chunks_mut(WINDOW)
        .for_each(|window| window.sort_by_key(|&index| std::cmp::Reverse(costs[index])));
    progress.set_length(costs.iter().sum());

    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::sync_channel(WINDOW));
    // Each thread takes one test at a time. Once none is left, it steals the RUN lines of the others.
    pool.in_place_scope(|scope| {
        let (order, next) = (&order, &next);
        scope.spawn_broadcast(move |_, _| {
            while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                let _ = sender.send((index, process(session, &jobs[index])));
            }
        });
        let (mut waiting, mut due) = (BTreeMap::new(), 0);
        for (done, (index, outcome)) in (1..).zip(receiver.iter().take(jobs.len())) {
            progress.inc(costs[index]);
            progress.set_message(format!("{done}/{}", jobs.len()));
            waiting.insert(index, outcome);
            while let Some(outcome) = waiting.remove(&due) {
                if progress.suspend(|| report(outcome)).is_break() {
                    next.store(jobs.len(), Ordering::Relaxed);
                }
                due += 1;
            }
        }
    });
    progress.finish_and_clear();
}
