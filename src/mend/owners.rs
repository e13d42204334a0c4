//! Which of the test's functions each check stands for.

use std::collections::HashMap;

use index_vec::IndexVec;
use regex::regex;

use crate::plan::test::Test;
use crate::scrubber::bodies::undecorated;
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::Directive;
use crate::testfile::segments::replace_blocks;

/// The function that each check stands for: by its place in or above a function, or by its
/// `-LABEL`.
pub struct CheckOwners {
    names: Vec<String>,
    /// For each line, an index into `names`.
    owners: IndexVec<LineId, Option<usize>>,
}

/// A check that opens a section, and the function that it names, if any.
type SectionStart = (LineId, Option<usize>);

/// The `-LABEL`s among these lines, and the plain checks of a function's label.
fn headings(test: &Test, lines: Lines, by_name: &HashMap<&str, usize>) -> Vec<SectionStart> {
    let heading = |line| {
        let check = test.source.check(line)?;
        let text = replace_blocks(check.pattern, " ");
        let is_label = check.directive == Directive::Label;
        let defines_symbol =
            regex!(r"^\s*(\S+:(\s+[#;/@].*)?|name:\s+\S+|define .*)\s*$").is_match(&text);
        if !(is_label || (check.directive == Directive::Plain && defines_symbol)) {
            return None;
        }
        let words = regex!(r"[\w.$?@-]+").find_iter(&text);
        let names = words.flat_map(|word| undecorated(word.as_str()));
        let named = names.filter_map(|name| by_name.get(&*name).copied()).last();
        (is_label || named.is_some()).then_some((line, named))
    };
    lines.iter().filter_map(heading).collect()
}

impl CheckOwners {
    pub fn of(test: &Test) -> Self {
        let (source, functions) = (&test.source, &test.outline.functions);
        let names = functions.iter().map(|function| function.name.as_str());
        let by_name: HashMap<&str, usize> = names.clone().zip(0..).collect();
        let mut owners = source.per_line(None);
        let mut assign = |from: LineId, to: LineId, owner| owners[from..to].raw.fill(owner);
        let first_blank = |lines: Lines| source.find(lines, str::is_empty);

        let mut gap_start = LineId::FIRST;
        for index in 0..=functions.len() {
            let function = functions.get(index);
            let body = function.map_or(source.end().until(source.end()), |it| it.lines);
            let gap = gap_start.min(body.start).until(body.start);
            let (above, inside) = (
                headings(test, gap, &by_name),
                headings(test, body, &by_name),
            );
            let (previous, own) = (index.checked_sub(1), function.map(|_| index));

            // Checks that are set apart at the top or the end of the file may be about anything.
            let opens_later = !(above.is_empty() && inside.is_empty());
            let stands_apart = previous.is_none() && functions.len() > 1;
            if !opens_later {
                let last_blank = gap.iter().rfind(|&it| source.text(it).is_empty());
                let start = last_blank.filter(|_| stands_apart).unwrap_or(gap.start);
                assign(start, gap.end, own);
            }
            // Those that touch the end of a function stand below it.
            if let Some(blank) = first_blank(gap).or(own.is_none().then_some(gap.end)) {
                assign(gap.start, blank, previous);
            }
            let ends = above.iter().skip(1).map(|&(line, _)| line).chain([gap.end]);
            for (&(line, named), end) in above.iter().zip(ends) {
                // The label `f` also matches the function `f2` that it stands above.
                let starts_own = |&named: &usize| {
                    function.is_some_and(|it| it.name.starts_with(&functions[named].name))
                };
                assign(
                    line,
                    end,
                    if named.as_ref().is_some_and(starts_own) {
                        own
                    } else {
                        named
                    },
                );
            }
            assign(body.start, body.end, own);
            let ends = inside.iter().skip(1).map(|&(line, _)| line);
            for (&(line, named), end) in inside.iter().zip(ends.chain([body.end])) {
                assign(line, end, named.or(own));
            }
            gap_start = body.end;
        }
        CheckOwners {
            names: names.map(str::to_owned).collect(),
            owners,
        }
    }

    pub fn function_at(&self, line: LineId) -> Option<&str> {
        let index = (*self.owners.get(line)?)?;
        Some(&self.names[index])
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}
