use std::path::Path;

use super::*;
use crate::config::Config;
use crate::lit::condition::Features;
use crate::lit::suite::Answer;
use crate::plan::test::{Requested, Test};

/// Each row has a triple, an old line, a new line, and why that is held. `mir` marks the syntax.
const ROWS: &str = include_str!("../../../testdata/held-lines.txt");

fn why(target: &str, old: &str, new: &str) -> String {
    let (triple, output) = match target.strip_suffix(" mir") {
        Some(triple) => (triple, "body: |"),
        None => (target, ""),
    };
    let text =
        format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\ndeclare void @renamed()\n");
    let (config, features) = (Config::default(), Features::default());
    let (path, requested) = (Path::new("a.ll"), Requested::default());
    let test = Test::parse(
        path,
        text.as_bytes(),
        &requested,
        &config,
        &features,
        Answer::NotAsked,
    );
    let test = test.unwrap();
    let file_check = test.plan.file_checks().next().unwrap();
    let dialect = OutputDialect::of(&test, &config, file_check, output.as_bytes());
    let hold = rewrites::hold(&dialect, &format!(" {old}"), &format!(" {new}"));
    hold.map_or(String::new(), |hold| hold.why)
}

#[test]
fn a_change_of_the_code_is_held_and_a_new_spelling_is_not() {
    let mut wrong = Vec::new();
    for row in ROWS.lines() {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let found = why(cells[0], cells[1], cells[2]);
        if found != cells[3] {
            wrong.push(format!("{row}, but found `{found}`"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
