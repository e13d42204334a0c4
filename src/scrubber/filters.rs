//! `--filter`, `--filter-out` and `--filter-out-after`.

use super::line::Line;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::python_regex;
use crate::testfile::options::FilterKind;

/// A test's filters, in the order of its options.
#[derive(Default)]
pub struct Filters(Vec<Filter>);

/// A line that the filters left.
pub struct KeptLine<'a> {
    pub line: Line<'a>,
    /// Whether the line before it was dropped.
    pub after_gap: bool,
}

impl Filters {
    /// Compiles patterns that are written for Python's `re`, as LLVM's scripts take them.
    pub fn compile(filters: &[(FilterKind, String)]) -> Result<Self> {
        let mut compiled = Vec::new();
        for (kind, pattern) in filters {
            compiled.push(Filter::compile(*kind, pattern)?);
        }
        Ok(Filters(compiled))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether lines can go missing from the middle of a body.
    pub fn leaves_gaps(&self) -> bool {
        self.0.iter().any(|filter| !filter.cuts())
    }

    /// The lines that stay. `always_keep` overrules every filter but `--filter-out-after`.
    pub fn apply<'a>(
        &self,
        lines: &[Line<'a>],
        always_keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<KeptLine<'a>>> {
        let mut kept = Vec::with_capacity(lines.len());
        let mut after_gap = false;
        for &line in lines {
            let stays = self.keeps(line.text)? || always_keep(line.text);
            if stays {
                kept.push(KeptLine { line, after_gap });
            }
            after_gap = !stays;
            if self.cuts_after(line.text)? {
                break;
            }
        }
        Ok(kept)
    }

    /// The first `--filter` or `--filter-out` that matches decides. A line that none matches stays
    /// only if there is no `--filter`.
    fn keeps(&self, text: &str) -> Result<bool> {
        for filter in &self.0 {
            if !filter.cuts() && filter.is_match(text)? {
                return Ok(filter.kind == FilterKind::Keep);
            }
        }
        Ok(self.0.iter().all(|filter| filter.kind != FilterKind::Keep))
    }

    /// Whether a `--filter-out-after` makes this line the last.
    fn cuts_after(&self, text: &str) -> Result<bool> {
        for filter in &self.0 {
            if filter.cuts() && filter.is_match(text)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

struct Filter {
    kind: FilterKind,
    /// Tests use look-ahead, which the `regex` crate lacks.
    regex: fancy_regex::Regex,
}

impl Filter {
    fn compile(kind: FilterKind, pattern: &str) -> Result<Self> {
        let regex = python_regex::compile(pattern).map_err(|error| {
            let flag = kind.flag();
            Diagnostic::error(format!(
                "{flag} \"{pattern}\" is not a valid regex: {error}"
            ))
            .help("correct the pattern")
        })?;
        Ok(Filter { kind, regex })
    }

    /// Whether it ends the body, rather than judging single lines.
    fn cuts(&self) -> bool {
        self.kind == FilterKind::DropAfter
    }

    /// Fails if the pattern backtracks too much.
    fn is_match(&self, text: &str) -> Result<bool> {
        self.regex.is_match(text).map_err(|error| {
            let flag = self.kind.flag();
            let pattern = self.regex.as_str();
            Diagnostic::error(format!("cannot apply {flag} \"{pattern}\": {error}"))
                .help("simplify the pattern")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scrubber::line;

    #[test]
    fn a_cut_keeps_its_own_line_and_gaps_are_marked() {
        let filters = [
            (FilterKind::DropAfter, "ret".into()),
            (FilterKind::Keep, "e".into()),
        ];
        let filters = Filters::compile(&filters).unwrap();
        let kept = filters
            .apply(&line::split("lea\nadd\nret\nneg"), |_| false)
            .unwrap();
        let kept: Vec<_> = kept
            .iter()
            .map(|kept| (kept.line.text, kept.after_gap))
            .collect();
        assert_eq!(kept, [("lea", false), ("ret", true)]);
    }
}
