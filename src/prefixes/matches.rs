//! Asks the real FileCheck where each hand-written check matches.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

use crate::driver::verify::Checker;
use crate::plan::planner::ManagedRun;
use crate::scrubber::line;
use crate::support::diagnostic::Result;
use regex::regex;

pub struct Match {
    /// The output's lines that it matched, in bytes.
    pub span: Range<usize>,
    /// The variables and expressions that it uses, with their values.
    pub values: Vec<(String, String)>,
}

/// The matches, by the index of the check's line. A check that fails has none.
pub fn find(checker: &Checker, run: &ManagedRun, output: &str) -> Result<HashMap<usize, Match>> {
    let finished = checker.run(run, output.as_bytes(), &["-v"])?;
    let lines = line::split(output);
    let (mut matches, mut current) = (HashMap::<usize, Match>::new(), None);
    let message =
        regex!(r"^(?:[0-9]+\.)?(checks|<stdin>):([0-9]+):[0-9]+: (remark|error|note): (.*)");
    for text in finished.stderr.lines().map(|line| line.to_str_lossy()) {
        let Some(found) = message.captures(&text) else {
            continue;
        };
        let index = found[2].parse::<usize>().unwrap_or(0).saturating_sub(1);
        match (&found[1], &found[3], current) {
            ("checks", "remark", _) => current = Some(index),
            ("checks", "error", _) => {
                // A `-NEXT` on the wrong line is first reported as found.
                matches.remove(&index);
                current = None;
            }
            ("<stdin>", _, Some(check)) if &found[4] == "found here" => {
                let Some(line) = lines.get(index).or(lines.last()) else {
                    continue;
                };
                let known = matches.entry(check).or_insert(Match {
                    span: line.at..line.end(),
                    values: Vec::new(),
                });
                known.span.end = line.end();
            }
            ("<stdin>", _, Some(check)) => {
                let value = regex!(r#"^with "(.*)" equal to "(.*)"$"#).captures(&found[4]);
                if let Some((value, known)) = value.zip(matches.get_mut(&check)) {
                    known
                        .values
                        .push((value[1].to_owned(), value[2].replace('\\', "")));
                }
            }
            _ => {}
        }
    }
    Ok(matches)
}
