//! How far an update reaches: which lines, which functions and which prefixes.

use std::collections::{BTreeMap, HashSet};

use index_vec::IndexVec;

use super::planner::Plan;
use crate::support::diagnostic::Result;
use crate::support::ids::{LineId, Lines};
use crate::testfile::check_line::Directive;
use crate::testfile::lexing::Within;
use crate::testfile::note;
use crate::testfile::options::Options;
use crate::testfile::outline::{Function, Outline};
use crate::testfile::source::Source;

/// The functions that this run is for. No note records it.
#[derive(Clone, Debug, Default)]
pub struct FunctionChoice {
    /// `--function`. Empty means all.
    pub named: Vec<String>,
    /// Those whose change the user has not accepted. `None` stands for the checks outside any.
    pub declined: Vec<Option<String>>,
}

impl FunctionChoice {
    pub fn is_all(&self) -> bool {
        self.named.is_empty() && self.declined.is_empty()
    }

    pub fn includes(&self, function: Option<&str>) -> bool {
        let is_named = self.named.iter().any(|name| Some(&**name) == function);
        let is_declined = self.declined.iter().any(|it| it.as_deref() == function);
        (is_named || self.named.is_empty()) && !is_declined
    }
}

/// What `--function`, `--disable` and `--enable` leave to be updated.
pub struct Scope {
    /// Whether the command line leaves out some functions.
    pub is_partial: bool,
    /// For each line, whether it stands outside all disabled regions.
    pub enabled: IndexVec<LineId, bool>,
    /// The header lines of the functions that are not to be updated.
    passed_over: HashSet<LineId>,
}

/// The options that a line adds. A note has none to add, and neither has what only quotes them:
/// an IR string, or a check of llc's output.
fn switch_at<'a>(source: &'a Source, line: LineId) -> Option<&'a str> {
    let text = source.text(line);
    let args = note::utc_args(text)?;
    let is_in_string = source.within(line, text.len() - args.len()) == Within::String;
    let is_output = source
        .check(line)
        .is_some_and(|check| check.directive == Directive::Next);
    (!note::is_note_at(line, text) && !is_in_string && !is_output).then_some(args)
}

impl Scope {
    /// Follows the `UTC_ARGS:` lines below the note.
    pub fn of(
        source: &Source,
        outline: &Outline,
        options: &Options,
        chosen: &FunctionChoice,
    ) -> Result<Self> {
        let mut options = options.clone();
        let mut enabled = source.per_line(true);
        let mut passed_over = HashSet::new();
        let switches = source.lines_at(memchr::memmem::find_iter(source.bytes, note::UTC_ARGS));
        let mut switches = switches.into_iter().peekable();
        let mut functions = outline.functions.iter().peekable();
        for line in source.all() {
            if switches.next_if_eq(&line).is_some()
                && let Some(args) = switch_at(source, line)
            {
                options.apply_text(args).map_err(|error| error.at(line))?;
            }
            enabled[line] = !options.disabled;
            if let Some(function) = functions.next_if(|function| function.header == line) {
                let is_other = options
                    .function
                    .as_ref()
                    .is_some_and(|name| *name != function.name);
                if options.disabled || is_other || !chosen.includes(Some(&function.name)) {
                    passed_over.insert(line);
                }
            }
        }
        Ok(Scope {
            is_partial: !chosen.is_all(),
            enabled,
            passed_over,
        })
    }

    pub fn updates(&self, function: &Function) -> bool {
        self.passed_over.is_empty() || !self.passed_over.contains(&function.header)
    }
}

/// For each prefix whose checks we replace, the lines where that holds.
pub struct ManagedPrefixes(BTreeMap<String, Vec<Lines>>);

impl ManagedPrefixes {
    pub fn of(plan: &Plan) -> Self {
        let mut managed: BTreeMap<String, Vec<Lines>> = BTreeMap::new();
        for run in &plan.runs {
            for prefix in run.prefixes() {
                let check_files = managed.entry(prefix.clone()).or_default();
                if !check_files.contains(&run.check_lines()) {
                    check_files.push(run.check_lines());
                }
            }
        }
        ManagedPrefixes(managed)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn holds(&self, prefix: &str, line: LineId) -> bool {
        let Some(check_files) = self.0.get(prefix) else {
            return false;
        };
        check_files.iter().any(|lines| lines.contains(line))
    }
}
