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
pub enum Action {
    /// The patterns of new lines before the check. An empty one stands for `-EMPTY`.
    Insert(Vec<String>),
    Rewrite {
        rewrite: Rc<Rewrite>,
        output_line: usize,
    },
    Remove,
    /// This check and those after it take the texts of these entries.
    Move(Vec<usize>),
}

impl Action {
    pub fn cost(&self, learnt: &Learnt) -> f64 {
        match self {
            Action::Insert(lines) => 0.6 + 0.25 * lines.len() as f64,
            Action::Move(_) => 1.2,
            Action::Remove => 1.8,
            Action::Rewrite { rewrite, .. } => {
                let pairs = &rewrite.replacements;
                let is_learnt = rewrite.only_replaces
                    && !pairs.is_empty()
                    && pairs.iter().all(|pair| learnt.contains(pair));
                let weight = if is_learnt { 0.75 } else { 3.0 };
                0.7 + weight * (1.0 - rewrite.similarity)
            }
        }
    }
}

#[derive(Clone)]
pub struct Change {
    /// The index of the check in its listing.
    pub entry: usize,
    pub action: Action,
}

/// The checks between two labels, and the output that they have to match in.
#[derive(Clone)]
pub struct Section {
    pub entries: Range<usize>,
    pub within: Range<usize>,
}

/// The cheapest way to make a failing section pass.
pub struct Answer {
    pub section: Section,
    pub changes: Vec<Change>,
    /// The next cheapest way with other text, and how much more it costs.
    pub runner_up: Option<(f64, Vec<Change>)>,
}

impl Answer {
    /// Each rewrite, with the index of its entry and its line of output.
    pub fn rewrites(&self) -> impl Iterator<Item = (usize, &Rewrite, usize)> {
        self.changes
            .iter()
            .filter_map(|change| match &change.action {
                Action::Rewrite {
                    rewrite,
                    output_line,
                } => Some((change.entry, &**rewrite, *output_line)),
                _ => None,
            })
    }
}
