//! What the search proposes for one section, and what each edit costs.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::line::Rewrite;

/// A rewrite needs this similarity to be written, and for its replacements to be learnt.
pub const LEAST_SIMILARITY: f64 = 0.6;

/// Old and new words that several lines exchange, as after an instruction is renamed.
pub type Learnt = HashSet<(String, String)>;

#[derive(Clone)]
pub enum Repair {
    /// The patterns of new lines before the check. An empty one stands for `-EMPTY`.
    Insert(Vec<String>),
    Rewrite(Rc<Rewrite>),
    Remove,
    /// This check and those after it take the texts of these entries.
    Move(Vec<usize>),
}

impl Repair {
    pub fn cost(&self, learnt: &Learnt) -> f64 {
        match self {
            Repair::Insert(lines) => 0.6 + 0.25 * lines.len() as f64,
            Repair::Move(_) => 1.2,
            Repair::Remove => 1.8,
            Repair::Rewrite(rewrite) => {
                let pairs = &rewrite.replacements;
                let is_learnt = rewrite.only_replaces
                    && !pairs.is_empty()
                    && pairs.iter().all(|pair| learnt.contains(pair));
                // The same words in a new spelling leave little doubt which line is meant.
                let (base, weight) = match (rewrite.only_respells, is_learnt) {
                    (true, _) => (0.4, 1.5),
                    (false, true) => (0.7, 0.75),
                    (false, false) => (0.7, 3.0),
                };
                base + weight * (1.0 - rewrite.similarity)
            }
        }
    }
}

#[derive(Clone)]
pub struct CheckEdit {
    /// The index of the check in its listing.
    pub entry: usize,
    pub action: Repair,
    /// The line of output that it is about; of several new ones, the first.
    pub output_line: usize,
}

/// The checks between two labels, and the output that they have to match in.
#[derive(Clone)]
pub struct LabelRange {
    pub entries: Range<usize>,
    pub within: Range<usize>,
}

/// The cheapest way to make a failing section pass.
#[derive(Clone)]
pub struct Solution {
    pub section: LabelRange,
    pub changes: Vec<CheckEdit>,
    /// The next cheapest way with other text, and how much more it costs.
    pub runner_up: Option<(f64, Vec<CheckEdit>)>,
}

impl Solution {
    /// Each rewrite, with the index of its entry and its line of output.
    pub fn rewrites(&self) -> impl Iterator<Item = (usize, &Rewrite, usize)> {
        self.changes
            .iter()
            .filter_map(|change| match &change.action {
                Repair::Rewrite(rewrite) => Some((change.entry, &**rewrite, change.output_line)),
                _ => None,
            })
    }
}
