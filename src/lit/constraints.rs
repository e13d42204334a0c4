//! `REQUIRES:`, `UNSUPPORTED:` and `XFAIL:`, kept as text until their answer is needed.

use super::condition::Features;
use super::directives::Keyword;
use crate::support::diagnostic::Result;

/// The conditions of a test, each with its keyword, in order.
#[derive(Default)]
pub struct Constraints(Vec<(Keyword, String)>);

/// Each condition was read once when it was added, so none fails here.
fn holds(condition: &str, features: &Features) -> bool {
    condition == "*" || features.evaluate(condition).unwrap_or(false)
}

impl Constraints {
    /// Adds the comma-separated conditions of one directive.
    ///
    /// One that cannot be read is an error, as under lit. Taken for false, it would excuse llc.
    pub fn add(&mut self, keyword: Keyword, text: &str) -> Result<()> {
        for condition in text
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            if condition != "*" {
                Features::default().evaluate(condition)?;
            }
            self.0.push((keyword, condition.to_owned()));
        }
        Ok(())
    }

    /// The first `REQUIRES:` that fails or `UNSUPPORTED:` that holds, with its keyword.
    pub fn ruling_out(&self, features: &Features) -> Option<String> {
        self.0.iter().find_map(|(keyword, text)| match keyword {
            Keyword::Requires if !holds(text, features) => Some(format!("REQUIRES: {text}")),
            Keyword::Unsupported if holds(text, features) => Some(format!("UNSUPPORTED: {text}")),
            _ => None,
        })
    }

    /// Whether the condition of an `XFAIL:` holds.
    pub fn expects_failure(&self, features: &Features) -> bool {
        let mut conditions = self.0.iter();
        conditions
            .any(|(keyword, text)| *keyword == Keyword::ExpectedFailure && holds(text, features))
    }
}
