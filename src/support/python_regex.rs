//! Regexes that are written for Python's `re`, as filters and lit's substitutions are.

use regex::{Captures, regex};

pub fn compile(pattern: &str) -> Result<fancy_regex::Regex, fancy_regex::Error> {
    fancy_regex::Regex::new(&translate(pattern))
}

/// Respells what Python reads differently.
fn translate(pattern: &str) -> String {
    let part = regex!(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{[0-9]*,[0-9]*\}|\{[0-9]+\}|[{}]");
    part.replace_all(pattern, respell).into_owned()
}

fn respell(found: &Captures) -> String {
    match &found[0] {
        // Word boundaries here, but plain characters in Python.
        r"\<" | r"\>" => found[0][1..].to_owned(),
        r"\Z" => r"\z".to_owned(),
        // So are a brace that starts no count, and the set operations inside a class.
        plain @ ("{" | "}" | "[" | "&" | "~") => format!(r"\{plain}"),
        other => match other.strip_prefix('[') {
            Some(class) => format!("[{}", regex!(r"\\.|[\[&~]").replace_all(class, respell)),
            None => other.to_owned(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_patterns_keep_their_meaning() {
        assert_eq!(translate(r"\<a\>\Z\\Z"), r"<a>\z\\Z");
        assert_eq!(translate(r"[[&~\<]&"), r"[\[\&\~<]&");
    }
}
