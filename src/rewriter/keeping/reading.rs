//! Tells, among the checks that one run reads for one function, the old block from the rest.
//!
//! Layout alone cannot: people pad their checks too. So each check is located in llc's output.

use super::stretches::{Read, Stretches, first_stem};
use crate::filecheck::{self, Options};
use crate::plan::authors::Author;
use crate::plan::test::Test;
use crate::rewriter::leftovers::words;
use crate::scrubber::asm::FIRST_PADDING;
use crate::style::StyleRef;
use crate::support::ids::LineId;
use crate::testfile::check_line::Directive;

/// How many lines below the body a chain of `-NEXT` checks is recognised by.
const LINES_THAT_OPEN_A_TAIL: usize = 3;

/// A run's old block for a function, and its other checks there.
#[derive(Clone)]
pub struct OldBlock<'a> {
    pub label: Read<'a>,
    /// Whether the label holds, and is worded otherwise than an updater would word it.
    pub has_own_label: bool,
    /// Where the checks of the body start.
    pub body_start: LineId,
    /// All that the new block replaces, in order, with the label.
    pub replaced: Vec<LineId>,
    /// Those of them that are hand-written and do not come back word for word.
    pub reworded: Vec<LineId>,
    pub kept: Vec<LineId>,
    /// Whether all these checks hold, and reach to the end of the body.
    pub passes: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Label,
    Body,
    /// A hand-written check beside the block that only restates a line of the body.
    Covered,
    Kept,
}

pub struct Reader<'a> {
    pub test: &'a Test<'a>,
    pub style: StyleRef,
    pub options: &'a Options,
    pub stretches: Stretches<'a>,
}

impl Reader<'_> {
    fn is_padded_style(&self) -> bool {
        self.style.habits().pads_checks
    }

    fn is_filtered(&self) -> bool {
        !self.test.options.filters.is_empty()
    }

    fn has_updaters_layout(&self, read: &Read) -> bool {
        let pattern = read.check.pattern;
        let is_padded = pattern.starts_with("  ") || pattern.starts_with("{{");
        match read.check.directive {
            _ if read.check.is_literal => false,
            Directive::Plain | Directive::Next => is_padded || !self.is_padded_style(),
            Directive::Same => self.test.options.scrub_registers,
            Directive::Label | Directive::Empty => true,
            Directive::Not | Directive::Dag | Directive::Count => false,
        }
    }

    fn is_instruction(&self, read: &Read) -> bool {
        let code = read.check.pattern.trim_ascii();
        let is_comment = code.starts_with([';', '#', '@', '/', '!']);
        first_stem(code).is_some() && !is_comment && self.style.is_instruction(code)
    }

    fn starts_generated_block(&self, read: &Read) -> bool {
        let blocks = &self.test.blocks;
        let found = blocks.binary_search_by_key(&read.line, |block| block.lines.start);
        found.is_ok_and(|index| blocks[index].is_generated)
    }

    /// Which check is the function's own label. Others may be there for its constants.
    fn find_label(&self, checks: &[Read]) -> Option<usize> {
        let emitted = self.stretches.emitted;
        let first = |is_wanted: &dyn Fn(&Read) -> bool| {
            checks.iter().position(|read| {
                read.check.directive == Directive::Label && read.is_replaceable && is_wanted(read)
            })
        };
        first(&|read| words(read.check.pattern) == words(&emitted.body.label))
            .or_else(|| first(&|read| self.starts_generated_block(read)))
            .or_else(|| first(&|read| read.check.pattern.contains(&emitted.raw_label)))
    }

    /// The role of the first check of a `chain`. `None` if the chain leads from outside the body
    /// into it, which no new block can continue.
    fn role_of_chain(&self, chain: &[Read], has_body_begun: bool) -> Option<Role> {
        let Stretches {
            head, body, tail, ..
        } = &self.stretches;
        let first = &chain[0];
        let comes_back = self.stretches.comes_back(first);
        let is_laid_out = self.has_updaters_layout(first);
        if comes_back && is_laid_out && (!has_body_begun || self.is_instruction(first)) {
            return Some(Role::Body);
        }
        let is_known_code = |read| self.is_instruction(read) && self.stretches.comes_back(read);
        let reaches_code = chain[1..].iter().any(is_known_code);
        if has_body_begun && !reaches_code && tail.matches(first, self.options) {
            return Some(Role::Kept);
        }
        if !has_body_begun && !comes_back && head.matches(first, self.options) {
            return (!reaches_code).then_some(Role::Kept);
        }
        if comes_back || body.matches(first, self.options) {
            let stands_alone = chain.len() == 1 && !is_laid_out;
            return Some(if stands_alone {
                Role::Covered
            } else {
                Role::Body
            });
        }
        let is_like_body = body.resembles(first);
        if reaches_code {
            return (is_laid_out || is_like_body).then_some(Role::Body);
        }
        let is_like_outside = head.resembles(first) || tail.resembles(first);
        if !is_laid_out || (is_like_outside && !is_like_body) {
            return Some(Role::Kept);
        }
        let may_start_afresh = self.is_filtered() || !self.is_padded_style();
        let is_more_body = may_start_afresh && (is_like_body || self.is_instruction(first));
        Some(if !has_body_begun || is_more_body {
            Role::Body
        } else {
            Role::Kept
        })
    }

    /// How many checks of a chain that starts in the body are about the body.
    fn length_in_body(&self, chain: &[Read]) -> usize {
        let Stretches { body, tail, .. } = &self.stretches;
        let opening = tail.text.lines().filter_map(first_stem);
        let opening: Vec<String> = opening.take(LINES_THAT_OPEN_A_TAIL).collect();
        let last_code = chain.iter().rposition(|read| self.is_instruction(read));
        let leaves_body = |&index: &usize| {
            let read = &chain[index];
            if self.stretches.comes_back(read) {
                return false;
            }
            let is_past_code = last_code.is_none_or(|last| last < index);
            let stem = first_stem(read.check.pattern);
            match opening.iter().position(|line| Some(line) == stem.as_ref()) {
                Some(line) => (line == 0 || is_past_code) && !body.resembles(read),
                None if last_code.is_some_and(|last| index < last) => false,
                None if self.has_updaters_layout(read) => {
                    let is_symbol = read.check.pattern.trim_ascii_end().ends_with(':');
                    is_symbol && tail.resembles(read) && !body.resembles(read)
                }
                None => !body.resembles(read) && !body.matches(read, self.options),
            }
        };
        let mut length = (1..chain.len()).find(leaves_body).unwrap_or(chain.len());
        let is_blank = |read: &Read| read.check.directive == Directive::Empty;
        let new_checks = &self.stretches.emitted.body.checks;
        let ends_blank = new_checks.last().is_some_and(|last| last.text.is_empty());
        while length < chain.len() && length > 1 && is_blank(&chain[length - 1]) && !ends_blank {
            length -= 1;
        }
        length
    }

    /// The roles of the function's label and of all checks below it.
    fn roles_from_label(&self, checks: &[Read]) -> Option<Vec<Role>> {
        let label = words(checks[0].check.pattern);
        let mut roles = vec![Role::Label];
        let mut has_body_begun = false;
        for chain in checks[1..].chunk_by(|_, next| next.continues()) {
            let first = &chain[0];
            let role = match first.check.directive {
                Directive::Label if words(first.check.pattern) == label => {
                    has_body_begun = false;
                    Role::Covered
                }
                Directive::Label => Role::Kept,
                Directive::Not | Directive::Dag | Directive::Count => {
                    // What continues it is tied to the check above, which may be the block's.
                    if chain.len() > 1 && roles.last() == Some(&Role::Body) {
                        return None;
                    }
                    Role::Kept
                }
                _ if !first.is_replaceable => Role::Kept,
                _ => self.role_of_chain(chain, has_body_begun)?,
            };
            let length = match role {
                Role::Body => self.length_in_body(chain),
                _ => chain.len(),
            };
            has_body_begun |= role == Role::Body;
            roles.extend(std::iter::repeat_n(role, length));
            roles.extend(std::iter::repeat_n(Role::Kept, chain.len() - length));
        }
        Some(roles)
    }

    /// The roles of the checks above the label.
    fn roles_above(&self, checks: &[Read]) -> Vec<Role> {
        let Stretches { above, body, .. } = &self.stretches;
        let mut roles = Vec::new();
        for chain in checks.chunk_by(|_, next| next.continues()) {
            let first = &chain[0];
            let is_covered = chain.len() == 1
                && first.check.directive == Directive::Plain
                && first.is_replaceable
                && body.matches(first, self.options)
                && !above.matches(first, self.options)
                && (self.is_instruction(first) || !above.resembles(first));
            let role = if is_covered {
                Role::Covered
            } else {
                Role::Kept
            };
            roles.extend(std::iter::repeat_n(role, chain.len()));
        }
        roles
    }

    /// Whether an updater wrote these checks of the body, or most of them.
    fn is_generated(&self, label: &Read, body: &[Read]) -> bool {
        let new_length = self.stretches.emitted.body.checks.len();
        let Some(first) = body.first() else {
            return self.starts_generated_block(label);
        };
        let count = |is_counted: &dyn Fn(&&Read) -> bool| body.iter().filter(is_counted).count();
        if self.is_padded_style() {
            let padded = count(&|read| self.has_updaters_layout(read));
            let is_in_column = first.check.pattern.starts_with(FIRST_PADDING);
            let is_chain = body[1..].iter().all(Read::continues) || self.is_filtered();
            return (is_in_column && is_chain) || 2 * padded > body.len();
        }
        self.starts_generated_block(label)
            || (body.len() > 1 && self.test.author(first.line) == Author::Generated)
            // Older scripts wrote no `-NEXT`.
            || 2 * count(&|read| self.stretches.comes_back(read)) > new_length
    }

    fn passes(&self, checks: &[Read], body: &[Read]) -> bool {
        let reaches_end = match (body.last(), self.stretches.emitted.body.checks.last()) {
            (Some(old), Some(new)) => {
                let stem = first_stem(old.check.pattern).unwrap_or_default();
                new.text.contains(&stem) || new.text.contains("{{")
            }
            (old, new) => old.is_none() && new.is_none(),
        };
        if !reaches_end || !self.options.implicit_check_not.is_empty() {
            return false;
        }
        let parsed = checks.iter().map(|read| read.parse(self.options));
        let Some(parsed) = parsed.collect::<Option<Vec<_>>>() else {
            return false;
        };
        let input = self.stretches.whole.input(self.options);
        filecheck::run(&parsed, input, self.options).is_ok_and(|failures| failures.is_empty())
    }

    /// The old block among these checks. `None` if there is none, or if replacing it would cost
    /// a hand-written check its meaning.
    pub fn read<'c>(&self, checks: &[Read<'c>]) -> Option<OldBlock<'c>> {
        let at = self.find_label(checks)?;
        let label = checks[at];
        let mut roles = self.roles_above(&checks[..at]);
        roles.extend(self.roles_from_label(&checks[at..])?);
        let having = |is_wanted: fn(Role) -> bool| -> Vec<Read> {
            let pairs = checks.iter().zip(&roles);
            let wanted = pairs.filter(|(_, role)| is_wanted(**role));
            wanted.map(|(read, _)| *read).collect()
        };
        let body = having(|role| role == Role::Body);
        let kept = having(|role| role == Role::Kept);
        let replaced = having(|role| role != Role::Kept);

        let body_start = body.first().map_or(label.line, |first| first.line);
        let body_end = body.last().map_or(label.line, |last| last.line);
        let is_amid = |read: &Read| body_start < read.line && read.line < body_end;
        let is_reworded =
            |read: &&Read| !self.has_updaters_layout(read) && !self.stretches.comes_back(read);
        let reworded = replaced.iter().filter(is_reworded);
        let reworded: Vec<LineId> = reworded.map(|read| read.line).collect();
        // Such a block does not have every line of the body.
        let has_gaps = self.is_filtered() || self.stretches.emitted.is_cut_short;
        if kept.iter().any(is_amid)
            || replaced.iter().any(|read| !read.is_replaceable)
            || (has_gaps && !reworded.is_empty())
            || !self.is_generated(&label, &body)
        {
            return None;
        }
        let has_own_label = words(label.check.pattern) != words(&self.stretches.emitted.body.label)
            && label
                .check
                .pattern
                .contains(&self.stretches.emitted.raw_label)
            && self.stretches.whole.matches(&label, self.options);
        Some(OldBlock {
            label,
            has_own_label,
            body_start,
            replaced: replaced.iter().map(|read| read.line).collect(),
            reworded,
            kept: kept.iter().map(|read| read.line).collect(),
            passes: self.passes(checks, &body),
        })
    }
}
