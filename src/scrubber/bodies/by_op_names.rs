//! Finds functions in SPIR-V, which has no labels: `OpName` lines at the top give the names.
//!
//! ```text
//!     OpName %5 "twice"
//!     ...
//!     %5 = OpFunction %2 None %3      the body's first line
//!     %7 = OpLabel                    a declaration has none
//!     OpFunctionEnd                   `end-after`
//! ```

use std::collections::HashMap;
use std::ops::Range;

use super::{Finder, Found};
use crate::scrubber::line;
use crate::target::matches;
use regex::regex;

/// The functions that have a name and code, in order.
pub fn find(finder: &Finder) -> Vec<Found> {
    // For each id, the line of its `OpName` and the name.
    let mut names: HashMap<&str, (usize, &str)> = HashMap::new();
    let mut functions = Vec::new();
    for line in 0..finder.lines.len() {
        let text = finder.text(line).trim_ascii();
        if let Some(found) = regex!(r#"^OpName (%[0-9]+) "(.*)"$"#).captures(text) {
            let (_, [id, name]) = found.extract();
            names.insert(id, (line, name));
        } else if let Some((id, _)) = text.split_once(" = OpFunction ")
            && let Some((header, name)) = names.remove(id)
            && let Some(body) = definition(finder, line)
        {
            functions.push(Found {
                name: name.to_owned(),
                start: line,
                header,
                label: name.to_owned(),
                lead: None,
                body,
            });
        }
    }
    // All names precede all bodies, and FileCheck matches labels in order. So a name can only
    // label a lone function; among several, the `OpFunction` line is the label.
    if functions.len() > 1 {
        for function in &mut functions {
            function.header = function.start;
            function.label = line::squeeze(finder.text(function.start).trim_ascii());
            function.body.start += 1;
        }
    }
    functions
}

/// The lines from the `OpFunction` at `start` through its end, unless it is only a declaration.
fn definition(finder: &Finder, start: usize) -> Option<Range<usize>> {
    let limit = finder.lines.len();
    let last = (start..limit).find(|&line| matches(&finder.target.end_after, finder.text(line)));
    let lines = start..last.map_or(limit, |last| last + 1);
    let has_code = lines
        .clone()
        .any(|line| finder.text(line).ends_with("OpLabel"));
    has_code.then_some(lines)
}
