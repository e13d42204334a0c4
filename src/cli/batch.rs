//! Runs many tests on the pool: the last failures and the costly ones first,
//! with the outcomes in input order.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use indicatif::ProgressBar;

use super::last_failures::LastFailures;
use super::processor::Processor;
use super::select::Job;
use crate::pipeline::outcome::Outcome;
use crate::report::text;
use crate::support::diagnostic::Diagnostic;

/// Tests are reordered only within stretches of this many, which bounds the outcomes that wait.
const WINDOW: usize = 512;
/// Starting llc takes about as long as a test of this many bytes does.
const START_COST: u64 = 10_000;

/// A bug of ours fails one test, not the batch.
fn process(processor: &Processor, job: &Job) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| processor.process(job))).unwrap_or_else(|_| {
        let error = Diagnostic::error("internal error").help("please report it, with this test");
        Outcome::new(job.path.clone(), error.into())
    })
}

/// A generated test grows with its functions and RUN lines, so its size tells its time fairly.
fn cost(job: &Job) -> u64 {
    START_COST + job.path.metadata().map_or(0, |metadata| metadata.len())
}

/// The indices of the tests in the order in which they start.
fn starting_order(costs: &[u64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    for window in order.chunks_mut(WINDOW) {
        window.sort_by_key(|&index| Reverse(costs[index]));
    }
    order
}

/// `report` runs on the calling thread. Once it breaks, no further test starts.
pub fn run(
    processor: &Processor,
    pool: &rayon::ThreadPool,
    jobs: &[Job],
    progress: &ProgressBar,
    mut report: impl FnMut(&Job, Outcome) -> ControlFlow<()>,
) {
    let costs: Vec<u64> = jobs.iter().map(cost).collect();
    let mut last_failures = LastFailures::load(&processor.session);
    let mut order = starting_order(&costs);
    order.sort_by_cached_key(|&index| !last_failures.contains(&jobs[index].path));
    let order = &order;
    progress.set_length(costs.iter().sum());

    let next = &AtomicUsize::new(0);
    let (sender, receiver) = mpsc::sync_channel(WINDOW);
    pool.in_place_scope(|scope| {
        // Each thread takes one test at a time. Once none is left, it steals the others' RUN lines.
        scope.spawn_broadcast(move |_, _| {
            loop {
                let place = next.fetch_add(1, Ordering::Relaxed);
                let Some(&index) = order.get(place) else {
                    break;
                };
                let started = place + 1;
                processor
                    .session
                    .driver
                    .note_progress(started, jobs.len() - started);
                let _ = sender.send((index, process(processor, &jobs[index])));
            }
        });
        let mut waiting = BTreeMap::new();
        let mut due = 0;
        for (done, (index, outcome)) in (1..).zip(receiver.iter().take(jobs.len())) {
            progress.inc(costs[index]);
            progress.set_message(format!("{done}/{}", jobs.len()));
            last_failures.add(&outcome);
            // Its report waits for the earlier tests. This shows only on a terminal.
            if outcome.passed == Some(false) {
                progress.println(text::failure_notice(&outcome));
            }
            waiting.insert(index, outcome);
            while let Some(outcome) = waiting.remove(&due) {
                if progress.suspend(|| report(&jobs[due], outcome)).is_break() {
                    next.store(jobs.len(), Ordering::Relaxed);
                }
                due += 1;
            }
        }
    });
    progress.finish_and_clear();
    last_failures.store();
}
