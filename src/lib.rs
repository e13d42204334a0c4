//! Regenerates the FileCheck blocks of LLVM's llc tests.
//!
//! ```text
//! bytes ──► Draft ──► steps, in order ──► verification ──► Conclusion ──► save or diff ──► reports
//! ```
//!
//! `CONTRIBUTING.md` has the code map. Each module imports only those in the groups above its own,
//! and `tests/tidy.rs` fails if one does not.
//!
//! The stable interface is the command line; [`run`] is the only public item.

mod support;

mod testfile;

mod lit;
mod target;

mod config;
mod filecheck;
mod scrubber;

mod lexer;
mod style;

mod plan;

// These see a plan, but only the driver does I/O.
mod driver;
mod mend;
mod review;
mod rewriter;

mod convert;
mod prefixes;

mod pipeline;

mod report;

mod cli;

pub use cli::run;
