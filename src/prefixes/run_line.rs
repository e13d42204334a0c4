//! Edits the prefix options of a RUN line, and nothing else of it.

use std::cmp::Reverse;
use std::ops::Range;

use regex::regex;

use crate::lit::{continuations, directives, tokens};
use crate::plan::file_check::FileCheck;
use crate::plan::flow::is_file_check_name;
use crate::plan::test::Test;
use crate::support::ids::{LineId, Lines};
use crate::testfile::edit::Edit;
use crate::testfile::source::Source;

/// Some bytes of one line of the test.
#[derive(Clone)]
struct LineSpan {
    line: LineId,
    bytes: Range<usize>,
}

impl LineSpan {
    fn text<'a>(&self, source: &'a Source) -> &'a str {
        &source.text(self.line)[self.bytes.clone()]
    }

    /// The bytes at these offsets from its start.
    fn part(&self, offsets: Range<usize>) -> LineSpan {
        let start = self.bytes.start;
        LineSpan {
            line: self.line,
            bytes: start + offsets.start..start + offsets.end,
        }
    }
}

/// One `--check-prefixes=A,B`.
struct PrefixOption {
    /// With the blanks before it.
    whole: LineSpan,
    /// The `es` of the plural, or where it would go.
    plural: LineSpan,
    list: LineSpan,
    length: usize,
}

/// Where one FileCheck's prefixes are spelled.
pub struct PrefixOptions {
    options: Vec<PrefixOption>,
    /// Where a first option can go.
    free_place: LineSpan,
}

/// The words of each FileCheck that a RUN line spells out, its name included.
fn spelled_file_checks(source: &Source, lines: Lines) -> Option<Vec<Vec<LineSpan>>> {
    let mut commands: Vec<Vec<LineSpan>> = Vec::new();
    let mut is_open = false;
    for line in lines {
        let text = str::from_utf8(source.raw(line)).ok()?;
        let Some((directives::Keyword::Run, start)) = directives::keyword_in(text) else {
            continue;
        };
        let command_text = LineSpan {
            line,
            bytes: start..text.trim_end_matches('\\').len(),
        };
        for token in tokens::split(command_text.text(source)) {
            let word = token.word().unwrap_or_default();
            if !is_open && is_file_check_name(word.trim_start_matches("%{")) {
                commands.push(Vec::new());
                is_open = true;
            }
            is_open &= !token.is_separator();
            if is_open {
                commands
                    .last_mut()?
                    .push(command_text.part(token.span.clone()));
            }
            is_open &= !word.contains("%}");
        }
    }
    Some(commands)
}

/// The words of this FileCheck, if the RUN line spells out just the FileChecks that run.
fn words_of(test: &Test, own: &FileCheck) -> Option<Vec<LineSpan>> {
    let mut spelled = spelled_file_checks(&test.source, test.script.run_lines[own.run_line].lines)?;
    let on_line = || {
        test.plan
            .file_checks()
            .filter(|other| other.run_line == own.run_line)
    };
    // Otherwise a substitution adds a FileCheck, or `%if` hides one.
    if spelled.len() != on_line().count() {
        return None;
    }
    Some(
        spelled.swap_remove(
            on_line()
                .filter(|other| other.position < own.position)
                .count(),
        ),
    )
}

impl PrefixOption {
    /// Reads the option that starts with this word. `next` is the word after it.
    fn at(source: &Source, word: &LineSpan, next: Option<&LineSpan>) -> Option<Self> {
        let name = regex!(r"^--?check-prefix((?:es)?)(=|$)").captures(word.text(source))?;
        let value = match &name[2] {
            "=" => word.part(name[0].len()..word.bytes.len()),
            _ => next.filter(|next| next.line == word.line)?.clone(),
        };
        let list =
            regex!(r#"^(?:([-\w,]+)|"([-\w,]+)"|'([-\w,]+)')"#).captures(value.text(source))?;
        let names = list.iter().skip(1).flatten().next()?;
        let blanks_start = source.text(word.line)[..word.bytes.start]
            .trim_ascii_end()
            .len();
        Some(PrefixOption {
            whole: LineSpan {
                line: word.line,
                bytes: blanks_start..value.bytes.start + list[0].len(),
            },
            plural: word.part(name.get(1)?.range()),
            list: value.part(names.range()),
            length: names.as_str().split(',').count(),
        })
    }
}

impl PrefixOptions {
    /// `None` unless the line itself spells out exactly the FileCheck's prefixes.
    pub fn of(test: &Test, file_check: &FileCheck) -> Option<Self> {
        let source = &test.source;
        let words = words_of(test, file_check)?;
        let option_at =
            |index: usize| PrefixOption::at(source, &words[index], words.get(index + 1));
        let options: Vec<PrefixOption> = (0..words.len()).filter_map(option_at).collect();
        let spelled: Vec<&str> = options
            .iter()
            .map(|option| option.list.text(source))
            .collect();
        if spelled
            != file_check
                .command
                .values(&["check-prefix", "check-prefixes"])
        {
            return None;
        }
        let check_file = words
            .iter()
            .find(|word| word.text(source).trim_end_matches("%}") == "%s");
        let before = check_file.or(words.first())?;
        let end = before.text(source).trim_end_matches("%}").len();
        Some(PrefixOptions {
            options,
            free_place: before.part(end..end),
        })
    }

    /// The replacements that spell `list`. Each option keeps its length; the last takes the rest.
    fn replacements(&self, mut list: &[String], dashes: &str) -> Vec<(LineSpan, String)> {
        if self.options.is_empty() {
            let plural = if list.len() > 1 { "es" } else { "" };
            let option = format!(" {dashes}check-prefix{plural}={}", list.join(","));
            return vec![(self.free_place.clone(), option)];
        }
        let mut replacements = Vec::new();
        for (index, option) in self.options.iter().enumerate() {
            let is_last = index + 1 == self.options.len();
            let length = if is_last {
                list.len()
            } else {
                option.length.min(list.len())
            };
            let (own, rest) = list.split_at(length);
            list = rest;
            if own.is_empty() {
                replacements.push((option.whole.clone(), String::new()));
                continue;
            }
            replacements.push((option.list.clone(), own.join(",")));
            if own.len() > 1 {
                replacements.push((option.plural.clone(), "es".to_owned()));
            }
        }
        replacements
    }
}

/// Writes each list in the place of the old one, with as many dashes as the test likes to use.
pub fn rewrite<'a>(
    test: &Test,
    lists: impl Iterator<Item = (&'a PrefixOptions, &'a [String])>,
    edit: &mut Edit,
) {
    let text = &test.script.all_text;
    let likes_one_dash = text.contains(" -check-prefix") && !text.contains(" --check-prefix");
    let dashes = if likes_one_dash { "-" } else { "--" };
    let mut replacements: Vec<_> = lists
        .flat_map(|(options, list)| options.replacements(list, dashes))
        .collect();
    // From the right, so that the other spots of the line stay true.
    replacements.sort_by_key(|(span, _)| Reverse(span.bytes.start));
    for (span, text) in replacements {
        let mut line = edit.line(&test.source, span.line).to_vec();
        line.splice(span.bytes, text.bytes());
        edit.replace(span.line, line);
    }
    for run_line in &test.script.run_lines {
        continuations::drop_emptied(&test.source, run_line.lines, edit);
    }
}

/// A line less its prefix options, and the list that they give, however they are spelled.
pub fn meaning(line: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let option = regex::bytes::regex!(r#"\s+--?check-prefix(?:es)?(?:=|\s+)["']?([-\w,]+)["']?"#);
    let lists = option.captures_iter(line).map(|found| found[1].to_vec());
    let mut list = Vec::from_iter(lists).join(&b',');
    if list.is_empty() {
        list.extend(b"CHECK");
    }
    (option.replace_all(line, b"").into_owned(), list)
}
