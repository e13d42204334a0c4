//! Where a check matches in llc's output, and what becomes of it then.

use regex::regex;

use crate::support::ids::RowId;

/// A place that no block checks.
#[derive(Clone, Copy, PartialEq)]
pub enum Spot {
    /// Between a function's label and the first line of its block.
    Head(RowId),
    /// Between two blocks, or at either end of the output.
    Between {
        above: Option<RowId>,
        below: Option<RowId>,
    },
}

impl Spot {
    /// The function whose label stands above this place.
    pub fn function(self) -> Option<RowId> {
        match self {
            Spot::Head(row) => Some(row),
            Spot::Between { above, .. } => above,
        }
    }

    /// The place that serves both, if there is one.
    fn shared_with(self, other: Spot) -> Option<Spot> {
        let (
            Spot::Between { above, below },
            Spot::Between {
                above: other_above,
                below: other_below,
            },
        ) = (self, other)
        else {
            return (self == other).then_some(self);
        };
        Some(Spot::Between {
            above: above.max(other_above),
            below: below.into_iter().chain(other_below).min(),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    /// It matches a label or a body, and the new block rejects all that it rejects.
    Covered,
    /// It applies to a body, where the new block has a wildcard or no line.
    Uncovered,
    At(Spot),
    /// It matches the name of the next function above its label, as in `.globl f`.
    NamesFunction(Spot),
    /// A `-NOT` that applies to a body, whose new block rules its text out. It can stand there.
    RuledOut(Spot),
    /// A `-NOT` that finds its text in a function.
    Forbidden,
    Fails,
    /// Its matches are in places that no one position in the test serves.
    Scattered,
}

impl Finding {
    /// The finding for a check that matches twice, as under two RUN lines.
    pub fn and(self, other: Finding) -> Finding {
        use Finding::*;
        let is_either = |finding: &Finding| self == *finding || other == *finding;
        let worst = [Forbidden, Fails, Uncovered, Scattered];
        if let Some(worst) = worst.into_iter().find(is_either) {
            return worst;
        }
        match (self, other) {
            (NamesFunction(a), NamesFunction(b)) => a.shared_with(b).map_or(Covered, NamesFunction),
            (Covered | NamesFunction(_), Covered | NamesFunction(_)) => Covered,
            (At(a) | NamesFunction(a), At(b) | NamesFunction(b)) => {
                a.shared_with(b).map_or(Scattered, At)
            }
            (RuledOut(Spot::Head(_)), RuledOut(spot)) | (RuledOut(spot), RuledOut(_)) => {
                RuledOut(spot)
            }
            (At(spot), RuledOut(_)) | (RuledOut(_), At(spot)) => At(spot),
            _ => Scattered,
        }
    }
}

/// The columns of the table in [`fate`].
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// An update, a merge or `--mend` of a test with a note.
    Update,
    FirstUpdate,
    Conversion,
}

pub enum Fate {
    Goes,
    /// It goes, and a warning gives this reason.
    IsListed(&'static str),
    /// `None` is where it stands now.
    Stays(Option<Spot>),
    /// The file is refused for this reason, unless the user allows the loss.
    IsLost(&'static str),
}

/// A `-NOT` gets no more copies than this, beside the new blocks that would cut its reach short.
pub const MOST_COPIES: usize = 8;

const UNCOVERED: &str = "the new block has a wildcard there, or leaves the line out";

/// Whether a `-NOT` is for a directive or a key, which may also stand outside a body.
pub fn forbids_directive(pattern: &str) -> bool {
    regex!(r"^\s*(\{\{\^\}\})?[;#]?\s*(\.[a-z]|\w+( ?=|:))").is_match(pattern)
}

/// What becomes of a hand-written check with this pattern.
pub fn fate(finding: Finding, pattern: &str, occasion: Occasion) -> Fate {
    use Occasion::{Conversion, Update};
    match (finding, occasion) {
        (Finding::Covered, Update) => {
            Fate::IsLost("it matches a line of the new block, so the two cannot both stand")
        }
        (Finding::NamesFunction(spot), Update) => Fate::Stays(Some(spot)),
        (Finding::Covered | Finding::NamesFunction(_), _) => Fate::Goes,
        (Finding::RuledOut(_), Conversion) if !forbids_directive(pattern) => {
            Fate::IsListed("the new block rules its text out, but a later update could let it in")
        }
        (Finding::RuledOut(spot) | Finding::At(spot), _) => Fate::Stays(Some(spot)),
        (Finding::Fails, Conversion) => {
            Fate::IsLost("it does not match llc's output, and has no safe repair")
        }
        (Finding::Fails, _) => Fate::Stays(None),
        (Finding::Uncovered, _) => Fate::IsLost(UNCOVERED),
        (Finding::Forbidden, _) => {
            Fate::IsLost("llc's output has what it forbids, which may be a regression")
        }
        (Finding::Scattered, _) => Fate::IsLost("its matches would need it in different places"),
    }
}

/// What becomes of a line of a block that a person may have edited.
pub fn fate_in_block(finding: Finding, block_fails: bool) -> Fate {
    match finding {
        Finding::At(spot) => Fate::Stays(Some(spot)),
        Finding::Uncovered | Finding::Scattered if !block_fails => Fate::IsLost(UNCOVERED),
        _ => Fate::Goes,
    }
}
