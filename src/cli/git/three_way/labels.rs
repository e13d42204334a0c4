//! A label like `.LBB2_1` counts the functions above its own, and a merge can add to those.

use std::collections::{BTreeMap, HashMap};

use regex::regex;

use crate::plan::test::Test;
use crate::support::diagnostic::{Diagnostic, Result};

/// For each function with such a label, how far its number is from the function's place.
fn offsets<'t>(test: &'t Test) -> BTreeMap<&'t str, i64> {
    let functions = test.outline.functions.iter().map(|it| it.name.as_str());
    let places: HashMap<&str, i64> = functions.zip(0..).collect();
    let number_in = |text: &str| {
        let found = regex!(r"(?:BB|CPI|JTI)([0-9]+)_[0-9]").captures(text)?;
        found[1].parse::<i64>().ok()
    };
    let mut offsets = BTreeMap::new();
    for block in &test.blocks {
        let number = test.source.texts(block.lines).find_map(number_in);
        if let Some((number, place)) = number.zip(places.get(block.function.as_str())) {
            offsets.insert(block.function.as_str(), number - place);
        }
    }
    offsets
}

/// For a merge that cannot be run: refuses it if a block is known to have the wrong numbers.
pub fn require_right_numbers([_, ours, theirs]: &[Test; 3], merged: &Test) -> Result<()> {
    let sides = [ours, theirs].map(offsets);
    for (name, offset) in offsets(merged) {
        let before: Vec<i64> = sides
            .iter()
            .filter_map(|it| it.get(name).copied())
            .collect();
        if !before.is_empty() && !before.contains(&offset) {
            let cause =
                format!("the labels of `{name}` get other numbers, and the test cannot run here");
            let help = "the driver needs an llc that can run it, with FileCheck; see --llc-binary";
            return Err(Diagnostic::error(cause).help(help));
        }
    }
    Ok(())
}
