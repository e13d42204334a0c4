//! The review of a whole batch, which the summary, the comment and the page all tell.

use std::path::PathBuf;

use crate::pipeline::outcome::Outcome;
use crate::review::patterns::{self, ChangedBlock, EditPattern, Explanation};

pub struct Overview {
    /// In input order. Each change knows whether it is explained.
    pub outcomes: Vec<Outcome>,
    pub patterns: Vec<EditPattern>,
    /// The tests that are gone since the revision of `--since`.
    pub deleted: Vec<PathBuf>,
}

impl Overview {
    pub fn of(mut outcomes: Vec<Outcome>, deleted: Vec<PathBuf>) -> Self {
        let Explanation { patterns, findings } = explain(&outcomes);
        let changes = outcomes.iter_mut().flat_map(|outcome| &mut outcome.changes);
        for (change, finding) in changes.zip(findings) {
            change.explained = finding.standing.is_explained();
            change.finding = finding;
        }
        Overview {
            outcomes,
            patterns,
            deleted,
        }
    }
}

fn explain(outcomes: &[Outcome]) -> Explanation {
    let paths: Vec<_> = outcomes
        .iter()
        .map(|outcome| outcome.path.to_string_lossy())
        .collect();
    let mut blocks = Vec::new();
    for (outcome, path) in outcomes.iter().zip(&paths) {
        blocks.extend(outcome.changes.iter().map(|change| ChangedBlock {
            path,
            function: &change.function,
            line: change.line,
            edits: &change.edits,
        }));
    }
    patterns::explain(&blocks)
}
