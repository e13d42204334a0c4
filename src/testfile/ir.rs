//! Finds the function definitions in LLVM IR.

use regex::regex;

use super::check_line::{comment_text, is_separator};
use super::outline::{Form, Function};
use super::source::Source;
use crate::support::ids::{LineId, Lines};

fn is_define(line: &str) -> bool {
    let Some(rest) = line.trim_ascii_start().strip_prefix("define") else {
        return false;
    };
    rest.is_empty() || rest.starts_with([' ', '\t', '<', '{', '[', '%'])
}

/// Removes the quotes and `\XX` escapes from a name as IR spells it.
pub fn decode_name(spelled: &str) -> String {
    let Some(quoted) = spelled
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    else {
        return spelled.to_owned();
    };
    let unescape = |found: &regex::bytes::Captures| {
        let digits = String::from_utf8_lossy(&found[1]);
        [u8::from_str_radix(&digits, 16).unwrap_or(b'\\')]
    };
    let escape = regex::bytes::regex!(r"\\([0-9A-Fa-f]{2}|\\)");
    let bytes = escape.replace_all(quoted.as_bytes(), unescape);
    // A leading \01 only tells llc not to decorate the name.
    String::from_utf8_lossy(bytes.strip_prefix(&[1]).unwrap_or(&bytes)).into_owned()
}

/// The value of the first `target triple = "..."` among these lines.
pub fn target_triple<'a>(source: &'a Source, lines: Lines) -> Option<&'a str> {
    for line in lines.iter().map(|line| source.code(line)) {
        if line.trim_ascii_start().starts_with("target")
            && let Some(found) = regex!(r#"triple\s*=\s*"([^"]+)""#).captures(line)
        {
            return found.get(1).map(|triple| triple.as_str());
        }
    }
    None
}

/// Follows the brackets of a definition, outside strings and comments.
#[derive(Default)]
struct Brackets {
    depth: i64,
}

impl Brackets {
    /// Whether this line, the next in order, ends the definition.
    fn closes(&mut self, line: &str) -> bool {
        let mut in_string = false;
        let mut last = b' ';
        for byte in line.bytes() {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b';' => break,
                b' ' | b'\t' => continue,
                b'{' | b'(' => self.depth += 1,
                b'}' | b')' => self.depth -= 1,
                _ => {}
            }
            last = byte;
        }
        last == b'}' && self.depth <= 0
    }
}

/// The part of a definition from `define` to the function's name, which may span lines.
struct Heading<'a> {
    name: String,
    signature: String,
    /// The line with the name.
    line: LineId,
    after_name: &'a str,
}

fn code_lines(source: &Source, lines: Lines) -> impl Iterator<Item = LineId> {
    lines
        .iter()
        .filter(|&line| source.is_data(line) || comment_text(source.text(line)).is_none())
}

fn heading<'a>(source: &'a Source, lines: Lines) -> Option<Heading<'a>> {
    let mut signature = String::new();
    for line in code_lines(source, lines) {
        let text = source.code(line);
        let Some(name) = regex!(r#"@(?:"[^"]*"|[-a-zA-Z0-9$._]+)"#).find(text) else {
            signature.extend([text, " "]);
            continue;
        };
        signature.extend([&text[..name.start()], " "]);
        return Some(Heading {
            name: decode_name(&name.as_str()[1..]),
            signature,
            line,
            after_name: &text[name.end()..],
        });
    }
    None
}

/// Reads the definition that starts on the first of these lines and ends among them.
fn function_in(source: &Source, lines: Lines) -> Option<Function> {
    let heading = heading(source, lines)?;
    // A string or a block comment may carry the heading's line on.
    let after = |line: LineId| source.outside_data(line + 1).min(lines.end);
    let below = after(heading.line).until(lines.end);
    let mut brackets = Brackets::default();
    let mut carried_on = (heading.line + 1).until(below.start).iter();
    let is_one_line = brackets.closes(heading.after_name)
        || carried_on.any(|line| brackets.closes(source.code(line)));
    let (form, end) = if is_one_line {
        let is_check = |line| source.check(line).is_some() || is_separator(source.text(line));
        (Form::OneLineIr, below.iter().find(|&line| !is_check(line)))
    } else {
        let last = code_lines(source, below).find(|&line| brackets.closes(source.code(line)));
        (Form::Ir, last.map(after))
    };
    Some(Function {
        name: heading.name,
        form,
        lines: lines.start.until(end.unwrap_or(lines.end)),
        header: below.start.previous(),
        signature: heading.signature,
    })
}

/// The definitions among these lines. One that is never closed ends where the next starts.
pub fn functions(source: &Source, lines: Lines) -> Vec<Function> {
    let mut bounds: Vec<_> = lines
        .iter()
        .filter(|&line| is_define(source.code(line)))
        .collect();
    bounds.push(lines.end);
    bounds
        .windows(2)
        .filter_map(|pair| function_in(source, pair[0].until(pair[1])))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_ends_at_its_own_brace() {
        let text = "define { i8 }\n@\"\\01a\\5Cb\"() {\n  ; }\n  call asm \"}\"()\n}\n\
                    define void @g() { ret void }\n; CHECK: g\n\n";
        let source = Source::parse("a.ll".as_ref(), text.as_bytes()).unwrap();
        let found: Vec<_> = functions(&source, source.all())
            .into_iter()
            .map(|function| {
                (
                    function.name,
                    function.header.number(),
                    function.lines.len(),
                )
            })
            .collect();
        assert_eq!(found, [(r"a\b".to_owned(), 2, 5), ("g".to_owned(), 6, 2)]);
    }
}
