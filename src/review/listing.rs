//! Reads a block's checks back as code.

use std::collections::HashSet;

use crate::config::Config;
use crate::plan::planner::ManagedRun;
use crate::scrubber::Kind;
use crate::scrubber::line::{self, InlineAsm};
use crate::target::matches;
use crate::target::registers::RegisterModel;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::outline::Function;
use regex::regex;

/// What it takes to read the blocks of one prefix.
pub struct Dialect<'a> {
    pub target: &'a str,
    pub triple: &'a str,
    pub kind: Kind,
    pub comment: Option<&'a str>,
    /// `None` also if filters hide how values flow.
    pub registers: Option<&'a RegisterModel>,
    pub signature: Option<&'a str>,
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
        let (target, kind) = (
            config.catalog().target(triple, false),
            run.map_or(Kind::Asm, |run| run.kind),
        );
        Dialect {
            target: if target.is_fallback() && !triple.is_empty() {
                triple.split('-').next().unwrap_or(triple)
            } else {
                &target.name
            },
            triple,
            kind,
            comment: target.comment.as_deref().filter(|_| kind == Kind::Asm),
            registers: config
                .catalog()
                .review_registers(triple)
                .filter(|_| kind == Kind::Asm && !is_filtered),
            signature: function.map(|function| function.signature.as_str()),
        }
    }

    pub fn is_instruction(&self, code: &str) -> bool {
        match self.kind {
            Kind::Mir => !regex!(r"^(%?bb\.|\.[0-9]|[a-zA-Z]+:|- |[{}]$)").is_match(code),
            _ => line::is_instruction(code) && !matches!(code, "{" | "}"),
        }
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

/// The block's own opening comment knows best: Mach-O and ELF differ on one target.
fn comment_marker<'a>(shown: &'a [String], dialect: &Dialect<'a>) -> Option<&'a str> {
    let own = shown
        .first()
        .and_then(|first| regex!(r"^#?(#|;|//|@|!) %bb\.").captures(first)?.get(1));
    own.map(|marker| marker.as_str())
        .or(dialect.comment)
        .filter(|_| dialect.kind == Kind::Asm)
}

impl Listing {
    pub fn of(checks: &[CheckLine], dialect: &Dialect) -> Self {
        let mut shown: Vec<String> = Vec::with_capacity(checks.len());
        for check in checks
            .iter()
            .filter(|check| check.directive != Directive::Label)
        {
            let pattern = check.pattern.trim_ascii();
            match (check.directive, shown.last_mut()) {
                (Directive::Same, Some(last)) => last.push_str(pattern.trim_start_matches("{{^}}")),
                (Directive::Not | Directive::Dag, _) => {
                    shown.push(format!("{}: {pattern}", &check.directive.suffix()[1..]))
                }
                _ => shown.push(pattern.to_owned()),
            }
        }
        let (marker, mut inline) = (comment_marker(&shown, dialect), InlineAsm::default());
        let (mut code, mut instructions) = (Vec::with_capacity(shown.len()), 0);
        for text in &shown {
            // The `#` of a numeric variable starts no comment.
            let text =
                regex!(r"\{\{(?: *|\[\[:blank:\]\]\*)\$\}\}$|(\[\[)#").replace_all(text, "$1");
            let bare = marker
                .map_or(&*text, |marker| line::split_comment(&text, marker).0)
                .trim_ascii_end();
            instructions += usize::from(!bare.is_empty() && dialect.is_instruction(bare));
            // Tests use comments in inline assembly as operands, and AMDGPU marks a return with one.
            let matters = inline.holds(&text)
                || dialect
                    .registers
                    .is_some_and(|model| bare.is_empty() && matches(&model.returns, &text));
            code.extend(
                Some(if matters { &*text } else { bare })
                    .filter(|kept| !kept.is_empty())
                    .map(str::to_owned),
            );
        }
        let constant = |text: &String| {
            Some(regex!(r"CPI.*\(%\w+\).* #+ .*?(\[.*\])$").captures(text)?[1].to_owned())
        };
        let constants = shown
            .iter()
            .filter(|text| text.ends_with(']'))
            .filter_map(constant)
            .collect();
        Listing {
            shown,
            code,
            instructions,
            constants,
        }
    }
}
