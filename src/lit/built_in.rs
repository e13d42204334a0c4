//! The last step of expanding a RUN line: lit's own substitutions, and the names that are left.

use std::collections::HashSet;

use regex::regex;

use super::substitute::{SCRATCH, TEMP, TEST, TEST_DIR, TEST_NAME, TEST_STEM};

/// A line in which only `%{readfile:...}` and unknown names are left to replace.
#[derive(Default)]
pub struct Filled {
    pub text: String,
    /// Each as it is written, and as it still stands in the text.
    pub unknown: Vec<String>,
}

/// The names such as `%tmp` that these RUN lines make a file or folder of.
pub fn temporary_names(script: &str) -> HashSet<String> {
    let name = regex!(r"%[tT][A-Za-z]\w*(?:-\w+)*");
    if !name.is_match(script) {
        return HashSet::new();
    }
    let writing = regex!(
        r#"(?x) (?: > | \s--?o[=\s] | -(?:output|file|dir)[-a-z]*[=\s] ) [\s"']* %[-\w]+
              | \b (?: mkdir | split-file | tee | cp | mv | rm | touch ) \s [^|;&\n]*
              | %[-\w]+ \. \w"#
    );
    let places = writing.find_iter(script);
    let names = places.flat_map(|place| name.find_iter(place.as_str()));
    names.map(|name| name.as_str().to_owned()).collect()
}

/// Replaces lit's own substitutions.
///
/// lit would read `%python` as `%p` and `ython`. That only ever ends in a puzzling failure, so
/// such a name stays whole, unless it is one of the test's `temporary_names`.
pub fn fill(mut text: &str, temporary_names: &HashSet<String>) -> Filled {
    let mut filled = Filled::default();
    while let Some(start) = text.find('%') {
        filled.text.push_str(&text[..start]);
        text = &text[start..];
        let name = whole_name(text);
        let own = own_substitution(text);
        let rest = own.and_then(|(length, _)| name.get(length..));
        let rest = rest.unwrap_or_default();
        // Nobody defines `%t1` or `%s-old`, but `%t_flags` and `%s390` are possible.
        let is_numbered = name.starts_with("%t") && rest.starts_with(|c: char| c.is_ascii_digit());
        let is_plainly_own = rest.is_empty() || rest.starts_with('-') || is_numbered;
        let is_own = is_plainly_own || rest.starts_with('_') || temporary_names.contains(name);
        let (length, value) = match own {
            Some(own) if is_own => own,
            _ if name.is_empty() => (1, "%"),
            _ => {
                filled.unknown.push(name.to_owned());
                (name.len(), name)
            }
        };
        filled.text.push_str(value);
        text = &text[length..];
    }
    filled.text.push_str(text);
    filled
}

/// The `%name` or `%{name}` that `text` starts with; empty if there is none.
fn whole_name(text: &str) -> &str {
    let name = regex!(r"^%(?:[A-Za-z_]\w*(?:-\w+)*|\{[A-Za-z_][-:\w]*\})");
    let name = name.find(text).map_or("", |name| name.as_str());
    if name.starts_with(READ_FILE) {
        ""
    } else {
        name
    }
}

/// It is replaced only when its command runs.
const READ_FILE: &str = "%{readfile:";

/// The length and value of the substitution of lit's own that `text` starts with.
fn own_substitution(text: &str) -> Option<(usize, &'static str)> {
    let fixed = [
        ("%%", "%"),
        ("%{pathsep}", if cfg!(windows) { "';'" } else { ":" }),
        ("%{fs-sep}", "/"),
        ("%{fs-src-root}", "/"),
        ("%{fs-tmp-root}", "/"),
        ("%basename_t", TEST_NAME),
        ("%{s:basename}", TEST_NAME),
        ("%{s:stem}", TEST_STEM),
        ("%{t:stem}", TEST_NAME),
        ("%/et", TEMP),
        ("%T", SCRATCH),
    ];
    if let Some((name, value)) = fixed.into_iter().find(|(name, _)| text.starts_with(name)) {
        return Some((name.len(), value));
    }
    let name = regex!(r"^%(?:/?[sSpt]|\{/?[sSpt]:(?:real|regex_replacement)\})")
        .find(text)?
        .as_str();
    let value = match name.trim_start_matches(['%', '{', '/']).as_bytes()[0] {
        b's' => TEST,
        b't' => TEMP,
        _ => TEST_DIR,
    };
    Some((name.len(), value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(script: &str) -> Filled {
        fill(script, &temporary_names(script))
    }

    #[test]
    fn a_name_that_begins_like_one_of_lits_is_read_whole() {
        let line = "%python %topdown %spirv-val %{flags} %my_llc";
        assert_eq!(filled(line).text, line);
        assert_eq!(filled(line).unknown.join(" "), line);
    }

    #[test]
    fn everyday_spellings_raise_no_question() {
        let line = filled("%t1 %t.s %t-a %s 5% %%d %{readfile:%t} %{readfile:a}");
        let wanted =
            format!("{TEMP}1 {TEMP}.s {TEMP}-a {TEST} 5% %d %{{readfile:{TEMP}}} %{{readfile:a}}");
        assert_eq!(line.text, wanted);
        assert!(line.unknown.is_empty());
    }

    #[test]
    fn a_file_that_the_test_writes_is_temporary() {
        let line = filled("llc -o %tout; cat %tout");
        assert_eq!(line.text, format!("llc -o {TEMP}out; cat {TEMP}out"));
        assert!(line.unknown.is_empty());
    }
}
