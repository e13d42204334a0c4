//! A label like `.LBB2_1` holds its function's place in the file, which a merge can change.

use std::collections::HashMap;

use regex::regex;

use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};

fn places<'t>(test: &'t Test) -> HashMap<&'t str, usize> {
    let functions = test.outline.functions.iter().enumerate();
    functions.map(|(place, it)| (&*it.name, place)).collect()
}

/// For a merge that cannot be run: refuses it if a block is known to have the wrong numbers.
pub fn require_same_numbers([_, ours, theirs]: &[Test; 3], merged: &Test) -> Result<()> {
    let (before, after) = ([ours, theirs].map(places), places(merged));
    let numbered = regex!(r"(BB|CPI|JTI)[0-9]+_[0-9]");
    for block in &merged.blocks {
        let name = block.function.as_str();
        let has_moved = before.iter().all(|side| side.get(name) != after.get(name));
        if has_moved
            && merged
                .source
                .texts(block.lines)
                .any(|it| numbered.is_match(it))
        {
            let cause =
                format!("the labels of `{name}` get other numbers, and the test cannot run here");
            let help = "install the driver with --llc-binary, with FileCheck beside that llc";
            return Err(Diagnostic::error(cause).help(help));
        }
    }
    Ok(())
}
