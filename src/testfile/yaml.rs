//! Finds the functions of a MIR test: YAML documents, and IR outside any document.

use regex::regex;

use super::outline::{Form, Function, Outline};
use super::source::Source;
use super::{ir, note};
use crate::support::ids::{LineId, Lines};

fn is_document_marker(line: &str) -> bool {
    let Some(rest) = line.strip_prefix("---") else {
        return false;
    };
    rest.is_empty() || rest.starts_with([' ', '\t', '|'])
}

/// YAML lets the first document, or one after `...`, start without `---`.
fn starts_document(line: &str) -> bool {
    is_document_marker(line) || (line.starts_with("name:") && name_in(line).is_some())
}

/// Whether the line opens the document that holds a MIR file's IR.
pub fn starts_module(line: &str) -> bool {
    line.starts_with("--- |")
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The value of a `name:` line, without YAML's quotes.
pub fn name_in(line: &str) -> Option<String> {
    let value = line.trim_ascii_start().strip_prefix("name:")?.trim_ascii();
    let scalar = regex!(r#"^(?:'((?:[^']|'')*)'|"((?:[^"\\]|\\.)*)"|([^'"].*?))(?:\s+#.*)?$"#);
    let found = scalar.captures(value)?;
    if let Some(single_quoted) = found.get(1) {
        return Some(single_quoted.as_str().replace("''", "'"));
    }
    if let Some(double_quoted) = found.get(2) {
        let escape = regex!(r"\\x01|\\(.)");
        return Some(
            escape
                .replace_all(double_quoted.as_str(), "$1")
                .into_owned(),
        );
    }
    Some(found[3].to_owned())
}

pub fn is_block_label(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with("bb.") && regex!(r"^bb\.[0-9]+[^;]*:\s*(;.*)?$").is_match(line)
}

fn opens_body(line: &str) -> bool {
    line.trim_ascii_start()
        .strip_prefix("body:")
        .is_some_and(|rest| rest.contains('|'))
}

fn function_in(source: &Source, document: Lines) -> Option<Function> {
    if starts_module(source.text(document.start)) {
        return None;
    }
    let name = source.texts(document).find_map(name_in)?;
    let header = source.find(document, opens_body)?;
    let labels = source
        .texts(header.until(document.end))
        .filter(|line| is_block_label(line));
    Some(Function {
        name,
        form: Form::Yaml {
            single_block: labels.count() == 1,
        },
        lines: document,
        header,
        signature: String::new(),
    })
}

/// The document that starts on this line. It holds its closing `...`.
fn document_at(source: &Source, start: LineId) -> Lines {
    for line in (start + 1).until(source.end()) {
        let text = source.text(line);
        if text.trim_ascii_start() == "..." {
            return start.until(line + 1);
        }
        let starts_part = text.starts_with("#--- ");
        if is_document_marker(text) || note::is_unused_list_header(text) || starts_part {
            return start.until(line);
        }
    }
    start.until(source.end())
}

pub fn outline(source: &Source) -> Outline {
    let mut outline = Outline::default();
    let mut rest = source.all();
    while let Some(start) = rest.iter().find(|&line| starts_document(source.code(line))) {
        outline
            .functions
            .extend(ir::functions(source, rest.start.until(start)));
        let document = document_at(source, start);
        match function_in(source, document) {
            Some(function) => outline.functions.push(function),
            None => outline.other_documents.push(document),
        }
        rest.start = document.end;
    }
    outline.functions.extend(ir::functions(source, rest));
    outline
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ir_of_a_mir_file_holds_no_function() {
        let text = "--- |\n  define void @f() { ret void }\n...\nname: 'f''s' # why\n\
                    body: |\n  bb.0: ; entry\n---\nname: g\nbody: |\n  bb.0:\n  bb.1:\n";
        let outline = outline(&Source::parse("a.mir".as_ref(), text.as_bytes()).unwrap());
        let found: Vec<_> = outline
            .functions
            .iter()
            .map(|f| (&*f.name, &f.form))
            .collect();
        let form = |single_block| Form::Yaml { single_block };
        assert_eq!(found, [("f's", &form(true)), ("g", &form(false))]);
        assert_eq!(outline.other_documents.len(), 1);
    }
}
