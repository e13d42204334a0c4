//! Runs the real binary in scratch projects, with the real llc, FileCheck, lit and git.
//! One module a feature.
#![cfg(unix)]

mod against;
mod as_lit;
mod bodies;
mod cache;
mod choosing;
mod config;
mod convert;
mod departures;
mod errors;
mod fork_server;
mod generated;
mod git;
mod git_selection;
mod intact_text;
mod interrupts;
mod lit_config;
mod lit_failed;
mod losses;
mod markers;
mod mend_blocks;
mod mend_reports;
mod mend_selection;
mod merge_driver;
mod merge_property;
mod metrics;
mod options;
mod page;
mod page_browser;
mod page_navigation;
mod patterns;
mod patterns_mutation;
mod prefixes;
mod properties;
mod register_models;
mod repairs;
mod reports;
mod review;
mod scrubbing;
mod shared_commands;
mod skipped_lines;
mod summary;
mod support;
mod verdicts;
mod writes;
