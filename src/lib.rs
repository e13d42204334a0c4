//! Regenerates the FileCheck blocks of LLVM's llc tests.
//!
//! A test passes through these modules once, in one direction:
//!
//! | Stage | Module | Job |
//! |---|---|---|
//! | choose | `cli`, `select` | flags become settings; paths, git and lit become a list of tests |
//! | read | `testfile`, `lit`, `parsed` | the note, RUN lines, functions and old checks |
//! | run | `driver` | the commands that feed each FileCheck, cached and forked where that is safe |
//! | scrub | `scrubber` | each function's body as check text; targets are data |
//! | rewrite | `prefixes`, `rewriter` | prefixes are merged, and the blocks replace the old ones |
//! | finish | `pipeline` | FileCheck verifies the result, which is written, diffed or only judged |
//! | tell | `review`, `report` | outcomes become text, JSON, JUnit, annotations or a page |
//!
//! `batch` runs that pipeline for many tests on one pool. `workflow` holds git's hook and merge driver.
//! Workers return outcomes and never print. The scrubber and the rewriter do no I/O.
//!
//! The stable interface is the command line; [`run`] is the only public item.

mod cli;
mod config;
mod driver;
mod lit;
mod pipeline;
mod plan;
mod prefixes;
mod report;
mod review;
mod rewriter;
mod scrubber;
mod support;
mod target;
mod testfile;

pub use cli::run;
