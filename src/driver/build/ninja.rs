//! Reads what a program is built from in `build.ninja`.
//!
//! ninja itself is not asked: it may be missing, takes long to load LLVM's manifest, counts a
//! commit as a change, and can rewrite its logs even in a dry run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use regex::{Captures, regex};

use super::graph::{BuildGraph, BuildRule, LastRun};

pub const MANIFEST: &str = "build.ninja";

/// A `build` statement. Most are not needed, so only their outputs are read at first.
struct BuildStatement {
    outputs: Vec<String>,
    /// What follows the colon: the rule's name and the inputs.
    rest: String,
    depfile: Option<String>,
}

#[derive(Default)]
struct Manifest {
    variables: HashMap<String, String>,
    statements: Vec<BuildStatement>,
}

pub fn read(build: &Path, program: &str) -> Option<BuildGraph> {
    let mut graph = BuildGraph::default();
    let mut manifest = Manifest::default();
    let mut unread = vec![MANIFEST.to_owned()];
    let mut seen = HashSet::new();
    while let Some(name) = unread.pop() {
        let path = build.join(&name);
        if seen.insert(name) {
            graph.rests_on(&path);
            let bytes = std::fs::read(path).ok()?;
            unread.extend(manifest.add_file(&String::from_utf8_lossy(&bytes)));
        }
    }
    manifest.add_rules(program, &mut graph);
    Some(graph)
}

impl Manifest {
    /// Takes in one file, and returns the names of those that it includes.
    fn add_file(&mut self, text: &str) -> Vec<String> {
        let mut included = Vec::new();
        let mut is_in_statement = false;
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if line.starts_with('#') {
                continue;
            }
            let mut line = std::borrow::Cow::from(line);
            while ends_in_escape(&line) {
                line.to_mut().pop();
                *line.to_mut() += lines.next().unwrap_or_default().trim_start();
            }
            if line.starts_with(' ') {
                if is_in_statement && let Some(value) = line.trim_start().strip_prefix("depfile =")
                {
                    let depfile = self.expand(value.trim_start());
                    if let Some(statement) = self.statements.last_mut() {
                        statement.depfile = Some(depfile);
                    }
                }
                continue;
            }
            is_in_statement = false;
            match line.split_once(' ') {
                Some(("build", statement)) => is_in_statement = self.add_statement(statement),
                Some(("include" | "subninja", name)) => included.push(self.expand(name.trim())),
                _ => self.add_variable(&line),
            }
        }
        included
    }

    fn add_variable(&mut self, line: &str) {
        if let Some((name, value)) = line.split_once('=') {
            let value = self.expand(value.trim_start());
            self.variables.insert(name.trim().to_owned(), value);
        }
    }

    /// Whether the text was a statement.
    fn add_statement(&mut self, text: &str) -> bool {
        let Some(colon) = unescaped(text, ':').next() else {
            return false;
        };
        let outputs = words(&text[..colon]).filter(|word| *word != "|");
        let statement = BuildStatement {
            outputs: outputs.map(|word| self.expand(word)).collect(),
            rest: text[colon + 1..].to_owned(),
            depfile: None,
        };
        self.statements.push(statement);
        true
    }

    /// Adds the rules for the program, and for all that is built before it.
    fn add_rules(&self, program: &str, graph: &mut BuildGraph) {
        let mut statement_for = HashMap::new();
        for statement in &self.statements {
            statement_for.extend(statement.outputs.iter().map(|name| (&**name, statement)));
        }
        let goal = graph.add(program);
        graph.goals.push(goal);
        let mut file = goal;
        while file < graph.file_count() {
            if graph.rule(file).is_none()
                && let Some(statement) = statement_for.get(graph.name(file))
            {
                self.add_rule(statement, file == goal, graph);
            }
            file += 1;
        }
    }

    fn add_rule(&self, statement: &BuildStatement, is_goal: bool, graph: &mut BuildGraph) {
        let mut words = words(&statement.rest).take_while(|word| *word != "|@");
        let is_phony = words.next() == Some("phony");
        let mut inputs = Vec::new();
        let mut is_order_only = false;
        for word in words.filter(|word| *word != "|") {
            if word == "||" {
                is_order_only = true;
                continue;
            }
            // An order-only input still needs its rule, since it may turn up as a header.
            let input = graph.add(&self.expand(word));
            if !is_order_only {
                inputs.push(input);
            } else if is_goal && regex!(r"\.(so|dylib)(\.[^/]*)?$").is_match(word) {
                graph.goals.push(input);
            }
        }
        let rule = BuildRule {
            inputs,
            depfile: statement.depfile.clone(),
            last_run: if is_phony {
                LastRun::NoCommand
            } else {
                LastRun::NinjaLog
            },
        };
        for output in &statement.outputs {
            let output = graph.add(output);
            graph.set_rule(output, rule.clone());
        }
    }

    /// The text without its escapes, and with the values of its variables.
    fn expand(&self, text: &str) -> String {
        if !text.contains('$') {
            return text.to_owned();
        }
        let meaning = |found: &Captures| match &found[1] {
            escaped @ ("$" | " " | ":") => escaped.to_owned(),
            name => {
                let value = self.variables.get(name.trim_matches(['{', '}']));
                value.cloned().unwrap_or_default()
            }
        };
        let escape = regex!(r"\$([$ :]|\{[A-Za-z0-9_.-]+\}|[A-Za-z0-9_-]+)");
        escape.replace_all(text, meaning).into_owned()
    }
}

/// Whether the text ends in a `$` that escapes what follows.
fn ends_in_escape(text: &str) -> bool {
    text.bytes().rev().take_while(|byte| *byte == b'$').count() % 2 == 1
}

/// Where the character stands without a `$` to escape it.
fn unescaped(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let places = text.match_indices(wanted).map(|(place, _)| place);
    places.filter(|place| !ends_in_escape(&text[..*place]))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = unescaped(text, ' ').chain([text.len()]);
    let pieces = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    pieces.filter(|word| !word.is_empty())
}
