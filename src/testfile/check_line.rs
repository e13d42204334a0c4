//! One FileCheck directive, such as `; GFX9-NEXT: s_endpgm`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Directive {
    Plain,
    Next,
    Same,
    Empty,
    Label,
    Not,
    Dag,
    Count,
}

impl Directive {
    pub fn suffix(self) -> &'static str {
        match self {
            Directive::Plain => "",
            Directive::Next => "-NEXT",
            Directive::Same => "-SAME",
            Directive::Empty => "-EMPTY",
            Directive::Label => "-LABEL",
            Directive::Not => "-NOT",
            Directive::Dag => "-DAG",
            Directive::Count => "-COUNT",
        }
    }

    /// Splits `GFX9-NEXT` into its prefix and directive.
    pub fn split(word: &str) -> (&str, Directive) {
        let Some(dash) = word.bytes().rposition(|byte| byte == b'-') else {
            return (word, Directive::Plain);
        };
        let (prefix, last) = (&word[..dash], &word[dash + 1..]);
        let directive = match last {
            "NEXT" => Directive::Next,
            "SAME" => Directive::Same,
            "EMPTY" => Directive::Empty,
            "LABEL" => Directive::Label,
            "NOT" => Directive::Not,
            "DAG" => Directive::Dag,
            _ => {
                return match prefix.strip_suffix("-COUNT") {
                    Some(prefix) if last.parse::<u32>().is_ok() => (prefix, Directive::Count),
                    _ => (word, Directive::Plain),
                };
            }
        };
        (prefix, directive)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    pub directive: Directive,
    pub is_literal: bool,
    /// All that follows the colon, padding included.
    pub pattern: &'a str,
    /// Where the prefix starts in the line.
    pub column: usize,
}

pub fn is_prefix_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// The text of a whole-line comment.
pub fn comment_text(line: &str) -> Option<&str> {
    let line = line.trim_ascii_start();
    line.strip_prefix([';', '#'])
        .or_else(|| line.strip_prefix("//"))
        // As for LLVM's scripts, a no-break space is a blank here.
        .map(str::trim_start)
}

/// The lone `;` that stands between blocks.
pub fn is_separator(line: &str) -> bool {
    line.trim_ascii_start() == ";"
}

/// Where the parts of a check stand in its line. The limit on a test's size keeps them in range.
#[derive(Clone, Copy)]
pub struct CheckSpans {
    column: u32,
    prefix_end: u32,
    pattern_start: u32,
    directive: Directive,
    is_literal: bool,
}

impl CheckSpans {
    /// Reads a comment that starts with a directive. Only these are ever generated or replaced.
    pub fn of(line: &str) -> Option<Self> {
        Self::at(line, line.len() - comment_text(line)?.len())
    }

    fn at(line: &str, column: usize) -> Option<Self> {
        let text = &line[column..];
        let (word, rest) = text.split_at(text.bytes().position(|byte| !is_prefix_byte(byte))?);
        let literal = rest.strip_prefix("{LITERAL}");
        let pattern = literal.unwrap_or(rest).strip_prefix(':')?;
        let (prefix, directive) = Directive::split(word);
        let [column, prefix_end, pattern_start] =
            [column, column + prefix.len(), line.len() - pattern.len()].map(|at| at as u32);
        (!prefix.is_empty()).then_some(CheckSpans {
            column,
            prefix_end,
            pattern_start,
            directive,
            is_literal: literal.is_some(),
        })
    }

    pub fn read(self, line: &str) -> CheckLine<'_> {
        CheckLine {
            prefix: &line[self.column as usize..self.prefix_end as usize],
            directive: self.directive,
            is_literal: self.is_literal,
            pattern: &line[self.pattern_start as usize..],
            column: self.column as usize,
        }
    }
}

impl<'a> CheckLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        CheckSpans::of(line).map(|shape| shape.read(line))
    }

    /// Finds a directive as FileCheck does: anywhere in the line, but not after `RUN:` or `COM:`.
    pub fn find(line: &'a str, is_prefix: impl Fn(&str) -> bool) -> Option<Self> {
        let bytes = line.as_bytes();
        let starts_word =
            |&at: &usize| is_prefix_byte(bytes[at]) && (at == 0 || !is_prefix_byte(bytes[at - 1]));
        let is_comment = |check: &Self| {
            matches!(check.prefix, "RUN" | "COM") && check.directive == Directive::Plain
        };
        (0..memchr::memrchr(b':', bytes)?)
            .filter(starts_word)
            .filter_map(|at| Some(CheckSpans::at(line, at)?.read(line)))
            .find(|check| is_comment(check) || is_prefix(check.prefix))
            .filter(|check| !is_comment(check))
    }

    /// Whether this is `PREFIX: {{.*}}`, as in the list of unused prefixes.
    pub fn is_stub(&self) -> bool {
        self.directive == Directive::Plain && self.pattern.trim_ascii() == "{{.*}}"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_split_from_its_prefix() {
        assert_eq!(
            Directive::split("GFX9-SDAG-NEXT"),
            ("GFX9-SDAG", Directive::Next)
        );
        assert_eq!(Directive::split("A-COUNT-12"), ("A", Directive::Count));
        assert_eq!(Directive::split("A-12"), ("A-12", Directive::Plain));
    }

    #[test]
    fn a_check_is_found_anywhere_unless_a_comment_directive_comes_first() {
        let find = |line| CheckLine::find(line, |prefix| prefix == "A").map(|check| check.pattern);
        assert_eq!(find("ret void ; A-NEXT{LITERAL}: [[x]]"), Some(" [[x]]"));
        assert_eq!(find("; COM: A: no"), None);
        assert_eq!(find("; BA: no"), None);
    }
}
