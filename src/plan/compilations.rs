//! Every llc command of a test, rewired to show its code whatever the RUN line does with that.

use std::collections::{HashMap, HashSet};

use super::file_check::{FileCheck, Wiring};
use super::flow::Position;
use super::planner::{ManagedRun, Planner};
use super::source_tree_writes;
use super::test::Test;
use crate::lit::shell::{Command, Expect, Sink};
use crate::lit::tokens::Word;
use crate::style::{self, Stream, StyleRef};
use crate::testfile::ir;

/// Takes each `-name=VALUE` and `-name VALUE` off a command.
pub fn remove_option(command: &mut Command, name: &str) {
    let mut is_value = false;
    command.args.retain(|word| {
        if std::mem::take(&mut is_value) {
            return false;
        }
        let (flag, value) = word.text.split_once('=').unzip();
        let flag = flag.unwrap_or(&word.text);
        let is_named = flag.starts_with('-') && flag.trim_start_matches('-') == name;
        is_value = is_named && value.is_none();
        !is_named
    });
}

/// The command with nothing but its code sent down the pipe, and the style of that code. In place
/// of an object file, or of no output, it prints text.
fn showing_code(llc: &Command) -> Option<(Command, StyleRef)> {
    let mut llc = llc.clone();
    if style::printed_by(&llc).is_none() {
        remove_option(&mut llc, "filetype");
    }
    let (style, stream) = style::printed_by(&llc)?;
    // Most commands stay as they are, and so share their cached results with an update.
    let writes_file = match llc.value(&["o"]) {
        Some(output) => output != "-",
        None => llc.stdin.is_none(),
    };
    if writes_file {
        remove_option(&mut llc, "o");
        llc.args.extend(["-o", "-"].map(Word::plain));
    }
    (llc.stdout, llc.stderr) = match stream {
        Stream::Output => (Sink::Pipe, Sink::Log),
        Stream::Errors => (Sink::Log, Sink::Pipe),
    };
    Some((llc, style))
}

/// A stand-in for a FileCheck that reads the code of the llc at `position`. It has no prefixes.
fn direct_reader(wiring: &Wiring, position: Position) -> Option<FileCheck> {
    let (llc, style) = showing_code(wiring.flow.command(position))?;
    let (mut producer, origins) = wiring.flow.slice(position.step, None);
    let commands = &mut producer.steps.last_mut()?.commands;
    commands.truncate(position.place + 1);
    *commands.get_mut(position.place)? = llc.clone();

    source_tree_writes::confine(&mut producer, &wiring.llc_names);
    let run_line = &wiring.script.run_lines[wiring.flow.run_lines[position.step]];
    Some(FileCheck {
        run_line: wiring.flow.run_lines[position.step],
        line: run_line.lines.start,
        position,
        command: llc,
        prefixes: Vec::new(),
        check_file: None,
        llc: Some(position),
        prints: Some(style),
        has_plain_shape: false,
        gate: run_line.gate.clone(),
        producer,
        steps: wiring.with_lines(&origins),
    })
}

/// Where the llc commands stand that are expected to succeed.
fn llc_positions(wiring: &Wiring) -> Vec<Position> {
    let mut positions = Vec::new();
    for (step, pipeline) in wiring.flow.steps.iter_enumerated() {
        for (place, command) in pipeline.commands.iter().enumerate() {
            if wiring.llc_names.contains(&command.program) && command.expect == Expect::Success {
                positions.push(Position { step, place });
            }
        }
    }
    positions
}

/// A run for each distinct llc command, with the prefixes of the first FileCheck that reads it.
pub fn of(test: &Test, file_name: &str) -> Vec<ManagedRun> {
    let llc_names = test.plan.llc_names.clone();
    let wiring = Wiring::new(&test.source, &test.script, llc_names, file_name);
    let planner = Planner {
        wiring: &wiring,
        outline: &test.outline,
        blocks: &test.blocks,
        authors: &test.authors,
        options: &test.options,
        style: test.style,
        converts: false,
        keeps_hand_written: false,
        has_our_note: false,
    };
    let mut prefixes = HashMap::new();
    for file_check in wiring.file_checks() {
        prefixes
            .entry(file_check.llc)
            .or_insert(file_check.prefixes);
    }
    let mut producers = HashSet::new();
    let mut triples = HashMap::new();
    let mut runs = Vec::new();
    for position in llc_positions(&wiring) {
        let Some(mut reader) = direct_reader(&wiring, position) else {
            continue;
        };
        if let Some(style) = reader.prints
            && producers.insert(reader.producer.clone())
        {
            reader.prefixes = prefixes.remove(&Some(position)).unwrap_or_default();
            let input = planner.input_lines(position);
            let triple = triples
                .entry(input)
                .or_insert_with(|| ir::target_triple(&test.source, input));
            runs.push(planner.managed_run(&reader, style, position, *triple));
        }
    }
    runs
}
