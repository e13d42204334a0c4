//! Reads a block's checks back as code.

use std::collections::HashSet;

use crate::config::Config;
use crate::plan::planner::ManagedRun;
use crate::scrubber::line::{self, InlineAsm};
use crate::scrubber::registers::RegisterContext;
use crate::style::{self, StyleRef};
use crate::target::matches;
use crate::target::metrics::MetricRules;
use crate::target::registers::RegisterModel;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::outline::Function;
use regex::regex;

/// What it takes to read the blocks of one prefix.
pub struct Dialect<'a> {
    pub target: &'a str,
    pub triple: &'a str,
    pub style: StyleRef,
    pub comment: Option<&'a str>,
    /// `None` also if filters hide how values flow.
    pub registers: Option<&'a RegisterModel>,
    pub signature: Option<&'a str>,
    /// None if filters leave only a part of the code.
    pub metrics: Vec<&'a MetricRules>,
}

impl<'a> Dialect<'a> {
    pub fn new(
        run: Option<&'a ManagedRun>,
        function: Option<&'a Function>,
        is_filtered: bool,
        config: &'a Config,
    ) -> Self {
        let triple = run
            .and_then(|run| run.triple.as_deref())
            .unwrap_or_default();
        let style = run.map_or(style::DEFAULT, |run| run.style);
        let is_assembly = style.habits().is_target_syntax;
        let target = config.catalog().target(triple, false);
        let architecture = triple.split('-').next().unwrap_or(triple);
        let is_unknown = target.is_fallback() && !triple.is_empty();
        let registers = config.catalog().review_registers(triple);
        Dialect {
            target: if is_unknown {
                architecture
            } else {
                target.review_name.as_ref().unwrap_or(&target.name)
            },
            triple,
            style,
            comment: target.comment.as_deref().filter(|_| is_assembly),
            registers: registers.filter(|_| is_assembly && !is_filtered),
            signature: function.map(|function| function.signature.as_str()),
            metrics: if is_filtered {
                Vec::new()
            } else {
                config.catalog().metrics(triple, style.name())
            },
        }
    }

    /// How to follow registers through the code, if they have a model.
    pub fn code(&self) -> Option<RegisterContext<'a>> {
        Some(RegisterContext {
            model: self.registers?,
            comment: self.comment.unwrap_or("#"),
            triple: self.triple,
            signature: self.signature,
        })
    }

    /// The block's own opening comment knows best: Mach-O and ELF differ on one target.
    fn comment_marker(&self, shown: &'a [String]) -> Option<&'a str> {
        if !self.style.habits().is_target_syntax {
            return None;
        }
        let opening = regex!(r"^#?(#|;|//|@|!) %bb\.");
        let own = shown
            .first()
            .and_then(|first| opening.captures(first)?.get(1));
        own.map(|marker| marker.as_str()).or(self.comment)
    }

    /// AMDGPU marks the return of a shader with nothing but a comment.
    pub fn is_return(&self, line: &str) -> bool {
        self.registers
            .is_some_and(|model| matches(&model.returns, line))
    }
}

pub struct Listing {
    /// Every line, for a reader.
    pub shown: Vec<String>,
    /// Without the label, comments and blank lines.
    pub code: Vec<String>,
    pub instructions: usize,
    /// The values that comments give for operands in the constant pool.
    pub constants: HashSet<String>,
}

/// One text for each line of output that the checks describe.
fn shown_lines(checks: &[CheckLine]) -> Vec<String> {
    let mut shown: Vec<String> = Vec::with_capacity(checks.len());
    for check in checks {
        let pattern = check.pattern.trim_ascii();
        match (check.directive, shown.last_mut()) {
            (Directive::Label, _) => {}
            (Directive::Same, Some(last)) => last.push_str(pattern.trim_start_matches("{{^}}")),
            (Directive::Not, _) => shown.push(format!("NOT: {pattern}")),
            (Directive::Dag, _) => shown.push(format!("DAG: {pattern}")),
            _ => shown.push(pattern.to_owned()),
        }
    }
    shown
}

/// `[1,2]` in `vpaddd .LCPI0_0(%rip), %xmm0, %xmm0 # [1,2]`.
fn pool_constant(line: &str) -> Option<String> {
    if !line.ends_with(']') {
        return None;
    }
    Some(regex!(r"CPI.*\(%\w+\).* #+ .*?(\[.*\])$").captures(line)?[1].to_owned())
}

impl Listing {
    /// A release may add or drop the comments that show constants; only another value is a change.
    pub fn has_other_constants_than(&self, other: &Listing) -> bool {
        !self.constants.is_subset(&other.constants) && !other.constants.is_subset(&self.constants)
    }

    pub fn of(checks: &[CheckLine], dialect: &Dialect) -> Self {
        let shown = shown_lines(checks);
        let marker = dialect.comment_marker(&shown);
        // An end-of-line pattern is no code, and the `#` of a numeric variable starts no comment.
        let noise = regex!(r"\{\{(?: *|\[\[:blank:\]\]\*)\$\}\}$|(\[\[)#");
        let mut inline = InlineAsm::default();
        let mut code = Vec::with_capacity(shown.len());
        let mut instructions = 0;
        for text in &shown {
            let text = noise.replace_all(text, "$1");
            let bare = match marker {
                Some(marker) => line::split_comment(&text, marker).0.trim_ascii_end(),
                None => text.trim_ascii_end(),
            };
            if !bare.is_empty() && dialect.style.is_instruction(bare) {
                instructions += 1;
            }
            // Tests use comments in inline assembly as operands.
            let comment_matters =
                inline.holds(&text) || (bare.is_empty() && dialect.is_return(&text));
            let kept = if comment_matters { &text } else { bare };
            if !kept.is_empty() {
                code.push(kept.to_owned());
            }
        }
        let constants = shown
            .iter()
            .filter_map(|line| pool_constant(line))
            .collect();
        Listing {
            shown,
            code,
            instructions,
            constants,
        }
    }
}
