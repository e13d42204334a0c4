//! Finds a source whose last change has not reached a program. It only reads the build.
//!
//! A source may be newer than the program and still be built in, as when TableGen has made the
//! same text of it. So each command is compared with its own inputs, as the build tool does.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::graph::{BuildGraph, FileIndex, FileTime, LastRun, modified};
use super::ninja_logs::{self, HeaderLog};
use super::{depfile, makefiles, ninja};
use crate::driver::cache::Cache;

/// No real build has a longer chain of commands, and a bound protects the stack.
const LONGEST_CHAIN: usize = 200;

/// `None` if there is none, or if the build does not tell. `program` is relative to the build.
pub fn newer_source(build: &Path, program: &str, cache: Option<&Cache>) -> Option<PathBuf> {
    // Elsewhere, ninja's log counts time in another way.
    if !cfg!(unix) {
        return None;
    }
    let mut graph = recall_or_read(build, program, cache)?;
    let header_log = std::fs::read(build.join(".ninja_deps")).unwrap_or_default();
    let mut walk = GraphWalk {
        build,
        headers: HeaderLog::parse(&header_log, &mut graph),
        graph,
        times_of_commands: OnceCell::new(),
        known: Vec::new(),
    };
    let mut goals = walk.graph.goals.clone().into_iter();
    let source = goals.find_map(|goal| walk.last_change(goal, 0).err())?;
    Some(build.join(walk.graph.name(source)))
}

/// The graph is a small part of the build's rules, and outlasts many builds.
fn recall_or_read(build: &Path, program: &str, cache: Option<&Cache>) -> Option<BuildGraph> {
    let uses_ninja = build.join(ninja::MANIFEST).is_file();
    let key = format!("build graph {build:?} {program} {uses_ninja}");
    let record = cache.and_then(|cache| cache.record([key.as_bytes()].into_iter()));
    let stored = record.as_ref().and_then(|record| record.load());
    let recalled = stored.and_then(|json| serde_json::from_slice(&json).ok());
    if let Some(graph) = recalled.filter(BuildGraph::is_current) {
        return Some(graph);
    }
    let graph = if uses_ninja {
        ninja::read(build, program)?
    } else {
        makefiles::read(build, program)?
    };
    if let (Some(record), Ok(json)) = (record, serde_json::to_vec(&graph)) {
        record.store(&json);
    }
    Some(graph)
}

/// The latest change of a source that a file has taken in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SourceChange {
    time: FileTime,
    source: FileIndex,
}

struct GraphWalk<'a> {
    build: &'a Path,
    graph: BuildGraph,
    headers: HeaderLog<'a>,
    times_of_commands: OnceCell<HashMap<String, FileTime>>,
    /// For each file that has been visited, its last change.
    known: Vec<Option<Option<SourceChange>>>,
}

/// The error is a source whose change has not reached the file.
type ChangeOrUnbuilt = Result<Option<SourceChange>, FileIndex>;

impl GraphWalk<'_> {
    fn last_change(&mut self, file: FileIndex, depth: usize) -> ChangeOrUnbuilt {
        if let Some(Some(known)) = self.known.get(file) {
            return Ok(*known);
        }
        if depth > LONGEST_CHAIN {
            return Ok(None);
        }
        self.known.resize(self.graph.file_count(), None);
        // This ends a cycle.
        self.known[file] = Some(None);
        let inputs = self.inputs_of(file);
        let change = match self.graph.rule(file).map(|rule| rule.last_run) {
            None => self.change_of_source(file),
            Some(LastRun::NoCommand) if inputs.is_empty() => self.change_of_source(file),
            Some(last_run) => {
                let mut latest = None;
                for input in inputs {
                    latest = latest.max(self.last_change(input, depth + 1)?);
                }
                match latest {
                    Some(change) => Some(self.through_command(change, file, last_run)?),
                    None => None,
                }
            }
        };
        self.known[file] = Some(change);
        Ok(change)
    }

    fn inputs_of(&mut self, file: FileIndex) -> Vec<FileIndex> {
        let Some(rule) = self.graph.rule(file).cloned() else {
            return Vec::new();
        };
        let mut inputs = rule.inputs;
        inputs.extend(self.headers.headers_of(file));
        if let Some(name) = rule.depfile {
            let listed = depfile::inputs(&self.build.join(name));
            inputs.extend(listed.iter().map(|name| self.graph.add(name)));
        }
        inputs
    }

    /// LLVM notes its revision in a header that depends on git's own files. Those change no code.
    fn change_of_source(&self, source: FileIndex) -> Option<SourceChange> {
        let name = self.graph.name(source);
        if name.ends_with("/logs/HEAD") || name.contains("/.git/") {
            return None;
        }
        let time = modified(&self.build.join(name))?;
        Some(SourceChange { time, source })
    }

    /// What is left of a change of the inputs in a command's output.
    fn through_command(
        &self,
        change: SourceChange,
        output: FileIndex,
        last_run: LastRun,
    ) -> Result<SourceChange, FileIndex> {
        let name = self.graph.name(output);
        // Without an output, as when objects were deleted for space, the next command decides.
        let Some(written) = modified(&self.build.join(name)) else {
            return Ok(change);
        };
        if change.time <= written {
            return Ok(change);
        }
        let ran = match last_run {
            LastRun::NoCommand => return Ok(change),
            LastRun::TimeOfOutput => None,
            LastRun::LastMake => makefiles::time_of_last_make(self.build),
            LastRun::NinjaLog => {
                let read = || ninja_logs::times_of_commands(self.build);
                self.times_of_commands.get_or_init(read).get(name).copied()
            }
        };
        if ran.is_none_or(|ran| ran < change.time) {
            return Err(change.source);
        }
        Ok(SourceChange {
            time: written,
            ..change
        })
    }
}
