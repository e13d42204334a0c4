//! Reads a line that defines a symbol: the symbol, the function it stands for, and its label.

use std::borrow::Cow;
use std::ops::Range;

use super::{Finder, Found};
use crate::testfile::ir::decode_name;

/// What ELF, Mach-O, COFF, XCOFF and GOFF may put before a function's name.
const DECORATIONS: [&str; 13] = [
    "", "_", ".L", "L_", "l_", "L", ".", "@", "#", "$", ".L..", "L..", "L#",
];

/// A symbol where it is defined: `_twice` in `_twice:  ## @twice`.
pub struct Symbol<'a> {
    pub line: usize,
    /// The whole line.
    text: &'a str,
    /// The symbol's bytes in `text`.
    span: Range<usize>,
    /// Where its label ends in `text`.
    label_end: usize,
}

impl<'a> Symbol<'a> {
    /// The symbol that a line defines: by the target's `header` pattern, or else as a label.
    pub fn on_line(finder: &Finder<'a>, line: usize) -> Option<Self> {
        let text = finder.text(line);
        let (span, stated_end) = match &finder.target.header {
            Some(header) => {
                let found = header.regex().captures(text)?;
                (found.name("symbol")?.range(), found.name("end"))
            }
            None => (0..label_length(text)?, None),
        };
        // By default the label takes the `:`, or PTX's `(`, after the symbol.
        let terminator = text[span.end..].chars().next();
        let label_end = match stated_end {
            Some(end) => end.end().max(span.end),
            None => span.end + terminator.map_or(0, char::len_utf8),
        };
        Some(Symbol {
            line,
            text,
            span,
            label_end,
        })
    }

    /// The symbol as the output spells it, quotes included.
    pub fn spelling(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    /// The IR names that it may stand for, the likeliest first.
    pub fn possible_names(&self) -> Vec<Cow<'a, str>> {
        undecorated(self.spelling())
    }

    /// The function that this symbol opens.
    ///
    /// The label leaves out what decorates the name, as LLVM's script does, so that ELF and Mach-O
    /// can share a block: `_twice:` has the label `twice:` and the lead `^_`. A symbol that does
    /// not end in the name, such as `_twice@4`, is the label as a whole.
    pub fn into_function(self, name: String, start: usize, body: Range<usize>) -> Found {
        let Symbol {
            line,
            text,
            span,
            label_end,
        } = self;
        let ends_in_name = !name.is_empty() && text[span.clone()].ends_with(&name);
        let label_start = if ends_in_name {
            span.end - name.len()
        } else {
            span.start
        };
        let boundary = if span.start == 0 { "^" } else { "[[:blank:]]" };
        let decoration = regex::escape(&text[span.start..label_start]);
        Found {
            name,
            start,
            header: line,
            label: text[label_start..label_end].to_owned(),
            lead: Some(format!("{boundary}{decoration}")),
            body,
        }
    }
}

/// The IR name that llc repeats in a line's comment: `a b` for `"_a b":  ## @"a b"`.
pub fn commented_name(finder: &Finder, line: usize) -> Option<String> {
    // The symbol itself may hold the comment marker.
    let symbol_end = Symbol::on_line(finder, line).map_or(0, |symbol| symbol.span.end);
    let (_, comment) = finder.text(line)[symbol_end..].split_once(finder.comment)?;
    // Mach-O doubles x86's marker.
    let comment = comment
        .trim_start_matches(finder.comment)
        .trim_ascii_start();
    let spelled = comment.strip_prefix('@')?;
    let length = match spelled.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => spelled.find(' ').unwrap_or(spelled.len()),
    };
    Some(decode_name(&spelled[..length]))
}

/// The length of the symbol in a line that starts with `name:` or `"any name":`.
fn label_length(text: &str) -> Option<usize> {
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find("\":")? + 2,
        None => text.find([':', ' ', '\t'])?,
    };
    (length > 0 && text[length..].starts_with(':')).then_some(length)
}

/// What is left of a symbol without each decoration that it may have.
pub fn undecorated(symbol: &str) -> Vec<Cow<'_, str>> {
    let bare = symbol.trim_matches('"');
    let mut names = Vec::new();
    for stem in std::iter::once(bare).chain(without_argument_size(bare)) {
        for decoration in DECORATIONS {
            if let Some(name) = stem.strip_prefix(decoration) {
                names.push(Cow::Borrowed(name));
            }
        }
    }
    // PTX allows no dot in a name.
    names.push(Cow::Owned(bare.replace("_$_", ".")));
    names
}

/// Windows's calling conventions append the size of the arguments: `_twice@4`, `twice@@4`.
fn without_argument_size(symbol: &str) -> Option<&str> {
    let (stem, size) = symbol.rsplit_once('@')?;
    let is_number = size.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some(stem.trim_end_matches('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_starts_its_line() {
        assert_eq!(label_length("twice: # @twice"), Some(5));
        assert_eq!(label_length("\"a: b\":"), Some(6));
        assert_eq!(label_length("\tmovl %fs:0, %eax"), None);
        assert_eq!(label_length("# %bb.0:"), None);
    }

    #[test]
    fn each_object_format_leads_back_to_the_name() {
        for symbol in [
            "f.1", "_f.1", ".Lf.1", "@f.1@8", "f.1@@16", "\"#f.1\"", "f_$_1",
        ] {
            assert!(undecorated(symbol).contains(&"f.1".into()), "{symbol}");
        }
        assert_eq!(undecorated("_f")[0], "_f");
    }
}
