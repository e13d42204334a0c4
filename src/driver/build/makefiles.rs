//! Reads what a program is built from in the Makefiles that cmake writes.

use std::collections::HashMap;
use std::path::Path;

use super::depfile;
use super::graph::{BuildGraph, BuildRule, FileTime, LastRun, modified};

const OBJECT_SUFFIX: &str = ".o";

/// Each make starts and ends by creating or removing `CMakeFiles/Progress`.
pub fn time_of_last_make(build: &Path) -> Option<FileTime> {
    modified(&build.join("CMakeFiles"))
}

pub fn read(build: &Path, program: &str) -> Option<BuildGraph> {
    let mut graph = BuildGraph::default();
    graph.rests_on(&build.join("CMakeFiles/Makefile2"));
    // The objects may include other headers after each build.
    graph.rests_on(&build.join(program));
    let mut inputs_of = inputs_by_target(build)?;

    let goal = graph.add(program);
    graph.goals.push(goal);
    let mut file = goal;
    while file < graph.file_count() {
        let name = graph.name(file);
        if let Some(mut inputs) = inputs_of.remove(name) {
            let is_object = name.ends_with(OBJECT_SUFFIX);
            if is_object {
                inputs.extend(depfile::inputs(&build.join(format!("{name}.d"))));
            }
            let is_linked = inputs.iter().any(|input| input.ends_with(OBJECT_SUFFIX));
            let inputs = inputs.iter().map(|input| graph.add(within(build, input)));
            let rule = BuildRule {
                inputs: inputs.collect(),
                depfile: None,
                last_run: if is_object || is_linked {
                    LastRun::TimeOfOutput
                } else {
                    LastRun::LastMake
                },
            };
            graph.set_rule(file, rule);
        }
        file += 1;
    }
    Some(graph)
}

/// The rules of all of cmake's targets.
fn inputs_by_target(build: &Path) -> Option<HashMap<String, Vec<String>>> {
    let folders = std::fs::read_to_string(build.join("CMakeFiles/TargetDirectories.txt")).ok()?;
    let mut inputs_of: HashMap<String, Vec<String>> = HashMap::new();
    for folder in folders.lines() {
        let text = std::fs::read_to_string(Path::new(folder).join("build.make"));
        for rule in depfile::rules(&text.unwrap_or_default()) {
            let inputs = inputs_of.entry(rule.target).or_default();
            inputs.extend(rule.inputs);
        }
    }
    Some(inputs_of)
}

/// The rules name a generated file from the build's folder, and the compiler names it in full.
fn within<'a>(build: &Path, name: &'a str) -> &'a str {
    let below = build.to_str().and_then(|build| name.strip_prefix(build));
    below.and_then(|it| it.strip_prefix('/')).unwrap_or(name)
}
