//! Finds the functions of a MIR-style test: YAML documents, and IR outside any document.

use std::ops::Range;

use super::outline::{Form, Function, Outline};
use super::source::Source;
use super::{ir, note};
use regex::regex;

fn starts_document(line: &str) -> bool {
    line.strip_prefix("---")
        .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '|']))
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
    let found = regex!(r#"^(?:'((?:[^']|'')*)'|"((?:[^"\\]|\\.)*)"|([^'"].*?))(?:\s+#.*)?$"#)
        .captures(value)?;
    let name = match (found.get(1), found.get(2)) {
        (Some(single), _) => single.as_str().replace("''", "'"),
        (_, Some(double)) => regex!(r"\\x01|\\(.)")
            .replace_all(double.as_str(), "$1")
            .into_owned(),
        _ => found[3].to_owned(),
    };
    Some(name)
}

fn function_in(source: &Source, document: Range<usize>) -> Option<Function> {
    if starts_module(&source.lines[document.start]) {
        return None;
    }
    let name = source.lines[document.clone()]
        .iter()
        .find_map(|line| name_in(line))?;
    let is_body = |line: &str| {
        line.trim_ascii_start()
            .strip_prefix("body:")
            .is_some_and(|rest| rest.contains('|'))
    };
    let header = document
        .clone()
        .find(|&index| is_body(&source.lines[index]))?;
    let blocks = source.lines[header..document.end]
        .iter()
        .filter(|line| is_block_label(line))
        .count();
    let form = Form::Yaml {
        single_block: blocks == 1,
    };
    Some(Function {
        name,
        form,
        lines: document,
        header,
        signature: String::new(),
    })
}

pub fn is_block_label(line: &str) -> bool {
    let line = line.trim_ascii_start();
    line.starts_with("bb.") && regex!(r"^bb\.[0-9]+[^;]*:\s*(;.*)?$").is_match(line)
}

pub fn outline(source: &Source) -> Outline {
    let mut outline = Outline::default();
    let (mut index, mut outside_since) = (0, 0);
    while index < source.len() {
        let line = &source.lines[index];
        let names_function = line.starts_with("name:") && name_in(line).is_some();
        if !starts_document(line) && !names_function {
            index += 1;
            continue;
        }
        outline
            .functions
            .extend(ir::functions(source, outside_since..index));
        let end = (index + 1..source.len()).find_map(|next| {
            let line = &source.lines[next];
            let starts_other = starts_document(line)
                || note::is_unused_list_header(line)
                || line.starts_with("#--- ");
            if line.trim_ascii_start() == "..." {
                Some(next + 1)
            } else {
                starts_other.then_some(next)
            }
        });
        let document = index..end.unwrap_or(source.len());
        (index, outside_since) = (document.end, document.end);
        match function_in(source, document.clone()) {
            Some(function) => outline.functions.push(function),
            None => outline.other_documents.push(document),
        }
    }
    outline
        .functions
        .extend(ir::functions(source, outside_since..source.len()));
    outline
}
