//! Targets, register models and LLVM releases, all as data.
//!
//! The built-in ones are in `targets.toml`, `registers.toml` and `metrics.toml`. A config file adds
//! more, and a [`Catalog`] picks among them by triple. `names.toml` has the words for prefixes,
//! and `spellings.toml` what a repair may follow unasked.

mod att;
mod catalog;
mod lazy_regex;
pub mod metrics;
pub mod names;
pub mod registers;
pub mod release;
mod rules;
pub mod spellings;

pub use catalog::Catalog;
pub use lazy_regex::{Anywhere, matches};
pub use rules::{ScrubStep, Switch, Target};
