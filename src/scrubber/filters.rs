//! `--filter`, `--filter-out` and `--filter-out-after`.

use super::line::Line;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::testfile::options::FilterKind;
use regex::regex;

#[derive(Default)]
pub struct Filters(Vec<(FilterKind, fancy_regex::Regex)>);

/// A line that the filters left.
pub struct Kept<'a> {
    pub line: Line<'a>,
    /// Whether the line before it was dropped.
    pub after_gap: bool,
}

/// Respells what Python's `re` reads differently.
fn from_python(pattern: &str) -> String {
    let respell = |found: &regex::Captures| match &found[0] {
        r"\<" => "<".to_owned(),
        r"\>" => ">".to_owned(),
        r"\Z" => r"\z".to_owned(),
        // In a Python class these are plain characters, not nested classes or set operations.
        class if class.starts_with('[') => {
            let escape = |inner: &regex::Captures| match &inner[0] {
                plain @ ("[" | "&" | "~") => format!(r"\{plain}"),
                r"\<" | r"\>" => inner[0][1..].to_owned(),
                escaped => escaped.to_owned(),
            };
            format!(
                "[{}",
                regex!(r"\\.|[\[&~]").replace_all(&class[1..], escape)
            )
        }
        other => other.to_owned(),
    };
    regex!(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
        .replace_all(pattern, respell)
        .into_owned()
}

impl Filters {
    pub fn compile(filters: &[(FilterKind, String)]) -> Result<Self> {
        let compile = |(kind, pattern): &(FilterKind, String)| {
            let regex = fancy_regex::Regex::new(&from_python(pattern)).map_err(|error| {
                Diagnostic::error(format!(
                    "{} \"{pattern}\" is not a valid regex: {error}",
                    kind.flag()
                ))
                .help("correct the pattern")
            })?;
            Ok((*kind, regex))
        };
        filters
            .iter()
            .map(compile)
            .collect::<Result<_>>()
            .map(Filters)
    }

    /// Whether lines can go missing from the middle of a body.
    pub fn leaves_gaps(&self) -> bool {
        self.0
            .iter()
            .any(|(kind, _)| *kind != FilterKind::DropAfter)
    }

    /// The kind of the first filter that matches, among those that cut or those that do not.
    fn first_match(&self, cutting: bool, text: &str) -> Result<Option<FilterKind>> {
        for (kind, regex) in self
            .0
            .iter()
            .filter(|(kind, _)| (*kind == FilterKind::DropAfter) == cutting)
        {
            let is_match = regex.is_match(text).map_err(|error| {
                Diagnostic::error(format!(
                    "cannot apply {} \"{}\": {error}",
                    kind.flag(),
                    regex.as_str()
                ))
                .help("simplify the pattern")
            })?;
            if is_match {
                return Ok(Some(*kind));
            }
        }
        Ok(None)
    }

    pub fn apply<'a>(
        &self,
        lines: &[Line<'a>],
        always_keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<Kept<'a>>> {
        let keeps_others = self.0.iter().all(|(kind, _)| *kind != FilterKind::Keep);
        let (mut kept, mut after_gap) = (Vec::with_capacity(lines.len()), false);
        for &line in lines {
            let verdict = self.first_match(false, line.text)?;
            let stays = verdict.map_or(keeps_others, |kind| kind == FilterKind::Keep)
                || always_keep(line.text);
            if stays {
                kept.push(Kept { line, after_gap });
            }
            after_gap = !stays;
            if self.first_match(true, line.text)?.is_some() {
                break;
            }
        }
        Ok(kept)
    }
}
