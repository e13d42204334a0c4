//! Collects a test's checks by function and prefix.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::plan::test::Test;
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, Directive};
use crate::testfile::outline::Function;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockKey<'a> {
    pub function: &'a str,
    /// How many functions of that name precede it, as in the parts of a `split-file` test.
    pub occurrence: usize,
    pub prefix: &'a str,
}

/// The checks of one prefix for one function.
#[derive(Clone)]
pub struct BlockChecks<'a> {
    pub lines: Vec<(LineId, CheckLine<'a>)>,
    pub function: Option<&'a Function>,
    pub first_line: LineId,
    /// Whether they are exactly one generated block.
    pub is_generated: bool,
}

impl<'a> BlockChecks<'a> {
    pub fn starting_at(first_line: LineId, function: Option<&'a Function>) -> Self {
        BlockChecks {
            lines: Vec::new(),
            function,
            first_line,
            is_generated: false,
        }
    }

    /// The checks of several prefixes, as a RUN line that lists them all reads them.
    pub fn joined<'p>(mut parts: impl Iterator<Item = &'p Self>) -> Option<Self>
    where
        'a: 'p,
    {
        let mut whole = parts.next()?.clone();
        for part in parts {
            whole.lines.extend(&part.lines);
            whole.is_generated = false;
        }
        whole.lines.sort_by_key(|(line, _)| *line);
        Some(whole)
    }

    pub fn checks(&self) -> Vec<CheckLine<'a>> {
        self.lines.iter().map(|(_, check)| *check).collect()
    }

    /// The lines that a listing of them has a row for; `None` unless each has its own.
    pub fn listed_lines(&self) -> Option<Vec<LineId>> {
        let mut lines = Vec::new();
        for (line, check) in &self.lines {
            match check.directive {
                Directive::Label => {}
                // It shares its row with the check before it.
                Directive::Same => return None,
                _ => lines.push(*line),
            }
        }
        Some(lines)
    }

    /// What they demand, whatever their prefix and padding.
    pub fn content(&self) -> impl Iterator<Item = (Directive, &'a str)> {
        let checks = self.lines.iter().map(|(_, check)| check);
        checks.map(|check| (check.directive, check.pattern.trim_ascii()))
    }

    /// Unlike [`Self::content`], this minds the padding, which an update writes too.
    pub fn is_same_as(&self, other: &BlockChecks<'a>) -> bool {
        let text = |(_, check): &(LineId, CheckLine<'a>)| (check.directive, check.pattern);
        self.lines.iter().map(text).eq(other.lines.iter().map(text))
    }
}

pub type Gathered<'a> = IndexMap<BlockKey<'a>, BlockChecks<'a>>;

fn inside_functions<'a>(test: &'a Test, prefixes: &HashSet<&str>) -> Gathered<'a> {
    let mut gathered = Gathered::new();
    let mut occurrences: HashMap<&str, usize> = HashMap::new();
    for function in &test.outline.functions {
        let occurrence = *occurrences
            .entry(&function.name)
            .and_modify(|n| *n += 1)
            .or_insert(0);
        for line in function
            .lines
            .iter()
            .filter(|&line| test.scope.enabled[line])
        {
            if let Some(check) = test.source.check(line)
                && prefixes.contains(check.prefix)
            {
                let key = BlockKey {
                    function: &function.name,
                    occurrence,
                    prefix: check.prefix,
                };
                let checks = gathered
                    .entry(key)
                    .or_insert(BlockChecks::starting_at(line, Some(function)));
                checks.lines.push((line, check));
            }
        }
    }
    gathered
}

/// The checks of these prefixes, in the order of the file.
pub fn by_key<'a>(test: &'a Test, prefixes: &HashSet<&str>) -> Gathered<'a> {
    let mut gathered = inside_functions(test, prefixes);
    let functions: HashMap<&str, &Function> = test
        .outline
        .functions
        .iter()
        .map(|function| (&*function.name, function))
        .collect();
    for block in test
        .blocks
        .iter()
        .filter(|block| prefixes.contains(block.prefix.as_str()))
    {
        let function = functions.get(block.function.as_str()).copied();
        let is_outside = test.outline.function_at(block.lines.start).is_none();
        if is_outside && (function.is_some() || test.appends_blocks() || block.is_added) {
            let key = BlockKey {
                function: &block.function,
                occurrence: 0,
                prefix: &block.prefix,
            };
            let lines = block
                .lines
                .iter()
                .filter_map(|line| Some((line, test.source.check(line)?)))
                .collect();
            let checks = BlockChecks {
                lines,
                ..BlockChecks::starting_at(block.lines.start, function)
            };
            gathered.entry(key).or_insert(checks);
        }
    }
    let generated = test.blocks.iter().filter(|block| block.is_generated);
    let lengths: HashMap<LineId, usize> = generated
        .map(|block| (block.lines.start, block.lines.len()))
        .collect();
    for checks in gathered.values_mut() {
        checks.is_generated = lengths.get(&checks.first_line) == Some(&checks.lines.len());
    }
    gathered
}
