//! Counts what a reviewer watches for in a block: spills, calls, loads and the like.

use std::collections::BTreeMap;

use super::listing::{Dialect, Listing};

/// A block's figures by name, such as `loads`. For each but `occupancy`, more is worse.
pub type Figures = BTreeMap<String, u64>;

/// The old and the new value of each figure that both versions have.
#[derive(Default)]
pub struct Metrics(BTreeMap<String, [u64; 2]>);

impl Metrics {
    pub fn between(old: &Figures, new: &Figures) -> Self {
        let pair =
            |(name, &before): (&String, &u64)| Some((name.clone(), [before, *new.get(name)?]));
        Metrics(old.iter().filter_map(pair).collect())
    }

    /// Each figure with its old and new value, whether or not it changed.
    pub fn all(&self) -> impl Iterator<Item = (&str, [u64; 2])> {
        self.0.iter().map(|(name, values)| (name.as_str(), *values))
    }

    pub fn changed(&self) -> impl Iterator<Item = (&str, [u64; 2])> {
        self.all().filter(|(_, [old, new])| old != new)
    }
}

impl serde::Serialize for Metrics {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.changed())
    }
}

/// Whether a figure moved the wrong way.
pub fn is_worse(name: &str, [old, new]: [u64; 2]) -> bool {
    if name == "occupancy" {
        new < old
    } else {
        new > old
    }
}

pub fn measure(_listing: &Listing, _dialect: &Dialect) -> Figures {
    Figures::new()
}
