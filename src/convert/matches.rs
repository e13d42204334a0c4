//! Reads where each hand-written check matches from what `FileCheck -v` prints.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use regex::regex;

use crate::scrubber::line;
use crate::support::ids::LineId;

pub struct Match {
    /// The output's lines that it matched, in bytes.
    pub span: Range<usize>,
    /// The variables and expressions that it uses, with their values.
    pub values: Vec<(String, String)>,
}

/// By the check's line. A check that fails has none.
pub type Matches = BTreeMap<LineId, Match>;

/// The lines of the checks that FileCheck reports an error at.
pub fn failing_lines(trace: &[u8]) -> impl Iterator<Item = LineId> {
    let error = regex::bytes::regex!(r"(?m)^(?:[0-9]+\.)?checks:([0-9]+):[0-9]+: error: ");
    let numbers = error
        .captures_iter(trace)
        .filter_map(|found| found[1].to_str().ok()?.parse().ok());
    numbers.map(LineId::from_number)
}

/// In the trace, a remark on a check is followed by notes on the output that it matched.
pub fn read(trace: &[u8], output: &str) -> Matches {
    let output_lines = line::split(output);
    let mut matches = Matches::new();
    let mut current: Option<LineId> = None;
    let message =
        regex!(r"^(?:[0-9]+\.)?(checks|<stdin>):([0-9]+):[0-9]+: (remark|error|note): (.*)");
    for text in trace.lines().map(|line| line.to_str_lossy()) {
        let Some(found) = message.captures(&text) else {
            continue;
        };
        let (_, [file, number, level, said]) = found.extract();
        let number: usize = number.parse().unwrap_or(0);
        match (file, level, current) {
            ("checks", "remark", _) => current = Some(LineId::from_number(number)),
            ("checks", "error", _) => {
                // A `-NEXT` on the wrong line is first reported as found.
                matches.remove(&LineId::from_number(number));
                current = None;
            }
            ("<stdin>", _, Some(check)) if said == "found here" => {
                let line = output_lines
                    .get(number.saturating_sub(1))
                    .or(output_lines.last());
                let Some(line) = line else { continue };
                let first = Match {
                    span: line.at..line.end(),
                    values: Vec::new(),
                };
                matches.entry(check).or_insert(first).span.end = line.end();
            }
            ("<stdin>", _, Some(check)) => {
                if let Some(value) = regex!(r#"^with "(.*)" equal to "(.*)"$"#).captures(said)
                    && let Some(known) = matches.get_mut(&check)
                {
                    known
                        .values
                        .push((value[1].to_owned(), value[2].replace('\\', "")));
                }
            }
            _ => {}
        }
    }
    matches
}
