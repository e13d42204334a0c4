//! Finds the functions in assembly, and where each one's body starts and ends.

use std::collections::HashMap;
use std::ops::Range;

use super::Context;
use super::line::{self, InlineAsm, Line};
use crate::target::{Target, matches};
use crate::testfile::ir::decode_name;
use regex::regex;

const BEGIN: &str = "-- Begin function ";
const END: &str = "-- End function";

/// A function in the output. Positions are line indices.
pub struct Found {
    pub name: String,
    pub start: usize,
    pub header: usize,
    pub label: String,
    /// A regex for what stands before the label.
    pub lead: Option<String>,
    pub body: Range<usize>,
}

pub struct Finder<'a> {
    pub output: &'a str,
    pub lines: &'a [Line<'a>],
    pub target: &'a Target,
    pub comment: &'a str,
    pub context: &'a Context<'a>,
}

/// The comment marker of a target that does not state one.
pub fn guess_comment(output: &str) -> &str {
    let found = regex!(r"([^ \t\n]+) -- Begin function")
        .captures(output)
        .and_then(|found| found.get(1));
    found.map_or("#", |marker| marker.as_str())
}

/// The names that a symbol may stand for, by the decorations of ELF, Mach-O, COFF, XCOFF and PTX.
fn undecorated(symbol: &str) -> impl Iterator<Item = String> {
    let bare = symbol.trim_matches('"');
    let without_size = bare
        .rsplit_once('@')
        .filter(|(_, size)| size.bytes().all(|byte| byte.is_ascii_digit()));
    let stems = [bare]
        .into_iter()
        .chain(without_size.map(|(stem, _)| stem.trim_end_matches('@')));
    let leads = [
        "", "_", ".L", "L_", "l_", "L", ".", "@", "#", "$", ".L..", "L..",
    ];
    let stems = stems.flat_map(move |stem| {
        leads
            .into_iter()
            .filter_map(move |lead| stem.strip_prefix(lead))
    });
    stems.map(str::to_owned).chain([bare.replace("_$_", ".")])
}

impl<'a> Finder<'a> {
    /// The line and the next one, since a bound may span both.
    fn window(&self, index: usize) -> &'a str {
        let last = self.lines.get(index + 1).unwrap_or(&self.lines[index]);
        &self.output[self.lines[index].at..last.end()]
    }

    fn is_instruction(&self, index: usize) -> bool {
        line::is_instruction(line::split_comment(self.lines[index].text, self.comment).0)
    }

    /// The symbol that this line defines.
    fn symbol(&self, index: usize) -> Option<Range<usize>> {
        let text = self.lines[index].text;
        if let Some(header) = &self.target.header {
            return Some(header.regex().captures(text)?.name("symbol")?.range());
        }
        let length = match text.strip_prefix('"') {
            Some(quoted) => quoted.find("\":")? + 2,
            None => text.find([':', ' ', '\t'])?,
        };
        (length > 0 && text[length..].starts_with(':')).then_some(0..length)
    }

    /// The name in a line's `@name` comment.
    fn commented_name(&self, index: usize) -> Option<String> {
        let text = self.lines[index].text;
        let after_symbol = &text[self.symbol(index).map_or(0, |symbol| symbol.end)..];
        let comment = after_symbol
            .split_once(self.comment)?
            .1
            .trim_start_matches(self.comment)
            .trim_ascii_start();
        let spelled = comment.strip_prefix('@')?;
        let length = match spelled.strip_prefix('"') {
            Some(quoted) => quoted.find('"')? + 2,
            None => spelled.find(' ').unwrap_or(spelled.len()),
        };
        Some(decode_name(&spelled[..length]))
    }

    fn body(&self, header: usize, limit: usize, is_verbose: bool) -> Range<usize> {
        let target = self.target;
        let mut start = (header + 1).min(limit);
        // Without llc's comments, the first line that looks like a start could be deep in the code.
        let preamble = |from: usize| {
            (from..limit).take_while(move |&at| is_verbose || !self.is_instruction(at))
        };
        if let Some(pattern) = &target.start_after {
            start = (header..limit)
                .find(|&at| pattern.is_match(self.lines[at].text))
                .map_or(start, |at| at + 1);
        }
        if let Some(pattern) = &target.start_at {
            start = preamble(start)
                .find(|&at| pattern.is_match(self.lines[at].text))
                .unwrap_or(start);
        }
        while start < limit && matches(&target.skip, self.lines[start].text) {
            start += 1;
        }

        let is_section_label = |&at: &usize| {
            let symbol = self.symbol(at).map(|symbol| &self.lines[at].text[symbol]);
            symbol.is_some_and(|name| {
                name.contains(".__part.") || name.ends_with(".cold") || name.ends_with(".eh")
            })
        };
        let last_section = (start..limit).rev().find(is_section_label).unwrap_or(start);
        let mut inline = InlineAsm::default();
        let end = (start..limit).find_map(|at| {
            if inline.holds(self.lines[at].text) || at < last_section {
                return None;
            }
            let ends_after = matches(&target.end_after, self.lines[at].text).then_some(at + 1);
            ends_after.or_else(|| target.end_before.is_match(self.window(at)).then_some(at))
        });
        let after_last_instruction = || {
            (start..limit)
                .rev()
                .find(|&at| self.is_instruction(at))
                .map_or(start, |at| at + 1)
        };
        let mut end = end.unwrap_or_else(|| {
            if is_verbose {
                limit
            } else {
                after_last_instruction()
            }
        });
        let is_blank = |at: usize| line::is_blank(self.lines[at].text);
        while end > start
            && (is_blank(end - 1) || matches(&target.trim_end, self.lines[end - 1].text))
        {
            end -= 1;
        }
        (start..end).find(|&at| !is_blank(at)).unwrap_or(end)..end
    }

    fn at_symbol(
        &self,
        name: String,
        start: usize,
        header: usize,
        body: Range<usize>,
    ) -> Option<Found> {
        let (text, symbol) = (self.lines[header].text, self.symbol(header)?);
        let is_plain = text[symbol.clone()].ends_with(&name) && !name.is_empty();
        let label_start = if is_plain {
            symbol.end - name.len()
        } else {
            symbol.start
        };
        let terminator = text[symbol.end..].chars().next().map_or(0, char::len_utf8);
        let before = if symbol.start == 0 {
            "^"
        } else {
            "[[:blank:]]"
        };
        let lead = format!(
            "{before}{}",
            regex::escape(&text[symbol.start..label_start])
        );
        Some(Found {
            name,
            start,
            header,
            label: text[label_start..symbol.end + terminator].into(),
            lead: Some(lead),
            body,
        })
    }

    /// Reads the function between llc's two comments.
    fn between_comments(&self, lines: Range<usize>) -> Found {
        let begun = self.lines[lines.start]
            .text
            .split_once(BEGIN)
            .map_or("", |(_, name)| name.trim_ascii_end());
        let is_block_comment = |at: usize| self.lines[at].text.contains("%bb.");
        let opening = || lines.clone().take_while(|&at| !is_block_comment(at));
        let commented = opening().find_map(|at| Some((at, self.commented_name(at)?)));
        let mut name = commented
            .as_ref()
            .map_or(begun, |(_, name)| name)
            .to_owned();
        let is_known = |name: &str| self.context.functions.contains_key(name);
        if !is_known(&name) {
            // Arm64EC and PTX rename functions.
            let originals = [
                name.trim_start_matches('#').to_owned(),
                name.replace("_$_", "."),
            ];
            name = originals
                .into_iter()
                .find(|original| is_known(original))
                .unwrap_or(name);
        }
        let is_own_symbol = |&at: &usize| {
            self.symbol(at).is_some_and(|symbol| {
                undecorated(&self.lines[at].text[symbol]).any(|stem| stem == name)
            })
        };
        // The comment can land on a helper's label, such as PowerPC's `.L0$poff:`.
        let commented = commented
            .map(|(at, _)| at)
            .filter(|&at| self.symbol(at).is_some());
        let header = commented
            .filter(is_own_symbol)
            .or_else(|| opening().find(is_own_symbol))
            .or(commented);
        let header = header.or_else(|| {
            self.target
                .header
                .as_ref()
                .and(opening().find(|&at| self.symbol(at).is_some()))
        });
        let body = self.body(header.unwrap_or(lines.start), lines.end, true);
        header
            .and_then(|header| self.at_symbol(name.clone(), lines.start, header, body.clone()))
            .unwrap_or_else(|| Found {
                name,
                start: lines.start,
                header: lines.start,
                label: format!("{BEGIN}{begun}"),
                lead: None,
                body,
            })
    }

    fn by_comments(&self) -> Vec<Found> {
        let line_of = |offset: usize| self.lines.partition_point(|line| line.at <= offset) - 1;
        let lines_with = |text: &'static str| {
            memchr::memmem::find_iter(self.output.as_bytes(), text).map(line_of)
        };
        let mut starts = lines_with(BEGIN).peekable();
        let mut ends = lines_with(END).peekable();
        let mut functions = Vec::new();
        while let Some(start) = starts.next() {
            while ends.next_if(|&end| end <= start).is_some() {}
            let end = ends
                .peek()
                .or(starts.peek())
                .copied()
                .unwrap_or(self.lines.len())
                .max(start + 1);
            while starts.next_if(|&next| next < end).is_some() {}
            functions.push(self.between_comments(start..end));
        }
        functions
    }

    /// For `-asm-verbose=false`, and for output whose comments a filter has removed.
    fn by_symbols(&self) -> Vec<Found> {
        let mut headers: Vec<(usize, String)> = Vec::new();
        let mut typed = "";
        let mut unnamed = self
            .context
            .functions
            .keys()
            .filter_map(|name| name.parse::<u32>().ok())
            .collect::<Vec<_>>();
        unnamed.sort_unstable_by(|a, b| b.cmp(a));
        for (index, line) in self.lines.iter().enumerate() {
            if let Some((symbol, kind)) = line
                .text
                .strip_prefix("\t.type\t")
                .and_then(|rest| rest.rsplit_once(','))
            {
                typed = if kind.ends_with("function") && !symbol.ends_with("$local") {
                    symbol
                } else {
                    ""
                };
            }
            let Some(symbol) = self.symbol(index).map(|symbol| &line.text[symbol]) else {
                continue;
            };
            let known =
                undecorated(symbol).find(|name| self.context.functions.contains_key(name.as_str()));
            let name = match known.or_else(|| self.commented_name(index)) {
                None if symbol == typed && symbol.contains("__unnamed_") => {
                    unnamed.pop().map(|id| id.to_string())
                }
                None if symbol == typed && !symbol.contains(".__part.") => {
                    Some(symbol.trim_matches('"').to_owned())
                }
                name => name,
            };
            headers.extend(name.map(|name| (index, name)));
        }
        let limits = headers
            .iter()
            .skip(1)
            .map(|(index, _)| *index)
            .chain([self.lines.len()]);
        let found = |((header, name), limit): (&(usize, String), usize)| {
            self.at_symbol(
                name.clone(),
                *header,
                *header,
                self.body(*header, limit, false),
            )
        };
        headers.iter().zip(limits).filter_map(found).collect()
    }

    /// SPIR-V has no labels: `OpName` lines at the top give the names.
    fn by_op_names(&self) -> Vec<Found> {
        let mut names = HashMap::new();
        let mut functions = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let text = line.text.trim_ascii();
            if let Some(found) = regex!(r#"^OpName (%[0-9]+) "(.*)"$"#).captures(text) {
                names.insert(found[1].to_owned(), (index, found[2].to_owned()));
            } else if let Some((id, _)) = text.split_once(" = OpFunction ")
                && let Some((named_at, name)) = names.remove(id)
            {
                let end = self.body_end_from(index);
                let has_code = self.lines[index..end]
                    .iter()
                    .any(|line| line.text.ends_with("OpLabel"));
                let found = Found {
                    label: name.clone(),
                    name,
                    start: index,
                    header: named_at,
                    lead: None,
                    body: index..end,
                };
                functions.extend(has_code.then_some(found));
            }
        }
        // All names precede all bodies, so they can only label a lone function.
        if functions.len() > 1 {
            for function in &mut functions {
                function.header = function.start;
                function.label = line::squeeze(self.lines[function.start].text.trim_ascii());
                function.body.start += 1;
            }
        }
        functions
    }

    fn body_end_from(&self, start: usize) -> usize {
        let last = (start..self.lines.len())
            .find(|&at| matches(&self.target.end_after, self.lines[at].text));
        last.map_or(self.lines.len(), |last| last + 1)
    }

    pub fn functions(&self) -> Vec<Found> {
        if self.target.name == "spirv" {
            return self.by_op_names();
        }
        let functions = self.by_comments();
        if functions.is_empty() {
            self.by_symbols()
        } else {
            functions
        }
    }
}
