//! Remembers which tests failed, so that the next run can start with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::driver::cache::Record;
use crate::pipeline::Session;
use crate::pipeline::outcome::Outcome;

pub struct LastFailures<'a> {
    /// `None` without a cache, and for a task that gives no verdicts.
    record: Option<Record<'a>>,
    /// Absolute.
    tests: BTreeSet<PathBuf>,
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_default()
}

impl<'a> LastFailures<'a> {
    pub fn load(session: &'a Session) -> Self {
        let cache = session.driver.cache.as_ref();
        let cache = cache.filter(|_| session.settings.task.judges_first());
        let record = cache.and_then(|cache| cache.record([&b"last failures"[..]].into_iter()));
        let json = record.as_ref().and_then(Record::load).unwrap_or_default();
        LastFailures {
            record,
            tests: serde_json::from_slice(&json).unwrap_or_default(),
        }
    }

    pub fn contains(&self, test: &Path) -> bool {
        !self.tests.is_empty() && self.tests.contains(&absolute(test))
    }

    /// A test that had to be mended counts: the next attempt at the change will reach it again.
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome.passed {
            Some(false) => self.tests.insert(absolute(&outcome.path)),
            Some(true) => self.tests.remove(&absolute(&outcome.path)),
            None => false,
        };
    }

    pub fn store(mut self) {
        self.tests.retain(|test| test.exists());
        if let (Some(record), Ok(json)) = (self.record, serde_json::to_vec(&self.tests)) {
            record.store(&json);
        }
    }
}
