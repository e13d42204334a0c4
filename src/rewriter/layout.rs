//! Writes one block as lines of checks.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::merge::{Chosen, Lists};
use super::table::Table;
use crate::plan::test::Test;
use crate::scrubber::escape;
use crate::testfile::check_line::Directive;
use regex::regex;

/// The FileCheck flags that change what a pattern must look like.
#[derive(Clone, Copy, Default)]
struct Matching {
    full_lines: bool,
    strict_whitespace: bool,
}

/// The variables for `-asm-show-inst` numbers, which last across functions.
#[derive(Default)]
struct InstructionNumbers {
    /// For instructions and for registers.
    by_number: [HashMap<String, usize>; 2],
    defined: HashSet<(usize, usize, usize)>,
}

pub struct Layout<'a> {
    test: &'a Test<'a>,
    table: &'a Table<'a>,
    lists: &'a Lists<'a>,
    anchored: HashSet<(usize, usize)>,
    matching: Vec<Matching>,
    numbers: InstructionNumbers,
}

impl InstructionNumbers {
    fn capture<'t>(&mut self, prefix: usize, text: &'t str) -> Cow<'t, str> {
        regex!(r"(<MCInst #|<MCOperand Reg:)([0-9]+)").replace_all(
            text,
            |found: &regex::Captures| {
                let kind = usize::from(found[1].ends_with(':'));
                let next = self.by_number[kind].len() + 1;
                let variable = *self.by_number[kind]
                    .entry(found[2].to_owned())
                    .or_insert(next);
                let colon = if self.defined.insert((prefix, kind, variable)) {
                    ":"
                } else {
                    ""
                };
                format!(
                    "{}[[#{}{variable}{colon}]]",
                    &found[1],
                    ["MCINST", "MCREG"][kind]
                )
            },
        )
    }
}

impl Matching {
    /// Makes a pattern hold whatever blanks the output has.
    fn adapt(self, text: &str) -> Cow<'_, str> {
        let pattern = text.trim_ascii_start();
        if !self.strict_whitespace || pattern.is_empty() {
            return Cow::Borrowed(text);
        }
        // A brace directly before `{{` would be read as part of it.
        let loosen =
            |found: &regex::Captures| format!("{{{{{}[[:blank:]]+}}}}", regex::escape(&found[1]));
        let loose = escape::map_literal_parts(pattern, |part| {
            regex!(r"(\{?)[ \t]+")
                .replace_all(part, loosen)
                .into_owned()
        });
        Cow::Owned(match self.full_lines {
            true => format!("{{{{[[:blank:]]*}}}}{loose}{{{{[[:blank:]]*}}}}")
                .replace("{{{", r"{{\{}}{{"),
            false => format!("{}{loose}", &text[..text.len() - pattern.len()]),
        })
    }
}

impl<'a> Layout<'a> {
    pub fn new(
        test: &'a Test,
        table: &'a Table,
        lists: &'a Lists,
        anchored: HashSet<(usize, usize)>,
    ) -> Self {
        let matching = test.plan.runs.iter().map(|run| Matching {
            full_lines: run.file_check.has_flag("match-full-lines"),
            strict_whitespace: run.file_check.has_flag("strict-whitespace"),
        });
        Layout {
            test,
            table,
            lists,
            anchored,
            matching: matching.collect(),
            numbers: InstructionNumbers::default(),
        }
    }

    fn label(
        &self,
        row_index: usize,
        block: Chosen,
        viewers: &[usize],
        matching: Matching,
    ) -> String {
        let row = &self.table.rows[row_index];
        let all = || viewers.iter().map(|&run| self.table.emitted(row, run));
        let label = &self.table.emitted(row, block.run).body.label;
        let is_anchored = self.anchored.contains(&(row_index, block.prefix));
        let leads: Option<BTreeSet<&str>> =
            all().map(|emitted| emitted.label_lead.as_deref()).collect();
        let (before, after) = match (leads, matching.full_lines) {
            (_, true) if self.test.plan.runs[block.run].kind.is_mir_like() => (String::new(), ""),
            (Some(leads), true) if leads.iter().all(|lead| lead.starts_with('^')) => {
                let decorations: Vec<&str> = leads
                    .iter()
                    .map(|lead| &lead[1..])
                    .filter(|rest| !rest.is_empty())
                    .collect();
                (
                    if decorations.is_empty() {
                        String::new()
                    } else {
                        format!("{{{{({})?}}}}", decorations.join("|"))
                    },
                    "{{.*}}",
                )
            }
            (_, true) => ("{{.*}}".to_owned(), "{{.*}}"),
            _ if !is_anchored => (String::new(), ""),
            (Some(leads), _) => (
                format!(
                    "{{{{{}}}}}",
                    leads.into_iter().collect::<Vec<_>>().join("|")
                ),
                "",
            ),
            (None, _) => (String::new(), "{{$}}"),
        };
        format!(" {before}{label}{after}")
    }

    /// The indentation of a block's lines.
    pub fn indent(&self, row_index: usize, block: Chosen) -> usize {
        self.table
            .emitted(&self.table.rows[row_index], block.run)
            .body
            .indent
    }

    /// Appends a block. `lead` is the indentation and the comment marker.
    pub fn write(&mut self, row_index: usize, block: Chosen, lead: &str, lines: &mut String) {
        let row = &self.table.rows[row_index];
        let viewers: Vec<usize> = self.lists.viewers(block.prefix, &row.views).collect();
        let matching = Matching {
            full_lines: viewers.iter().any(|&run| self.matching[run].full_lines),
            strict_whitespace: viewers
                .iter()
                .any(|&run| self.matching[run].strict_whitespace),
        };
        let head = format!("{lead} {}", self.lists.names[block.prefix]);
        let next = format!("{head}{}:", Directive::Next.suffix());
        let mut push = |directive: Directive, text: &str| {
            match directive {
                Directive::Next => lines.push_str(&next),
                _ => lines.extend([&head, directive.suffix(), ":"]),
            }
            lines.push_str(&matching.adapt(text));
            lines.push('\n');
        };
        push(
            Directive::Label,
            &self.label(row_index, block, &viewers, matching),
        );

        let emitted = self.table.emitted(row, block.run);
        let is_exact = viewers
            .iter()
            .all(|&run| self.table.emitted(row, run).exact == emitted.exact);
        let mut exact = emitted.exact.iter().filter(|_| is_exact).peekable();
        let shows_instructions = self.test.plan.runs[block.run].llc.has_flag("asm-show-inst");
        for (index, check) in emitted.body.checks.iter().enumerate() {
            let text = exact
                .next_if(|(at, _)| *at == index)
                .map_or(&check.text, |(_, text)| text);
            match shows_instructions {
                true => push(check.directive, &self.numbers.capture(block.prefix, text)),
                false => push(check.directive, text),
            }
        }
    }
}
