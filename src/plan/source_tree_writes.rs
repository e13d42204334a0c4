//! Keeps a producer from writing into the source tree, which lit would let it do.

use super::file_check::LlcNames;
use super::flow::{Producer, written_by};
use crate::lit::shell::{Command, Expect, Sink};
use crate::lit::substitute::{SCRATCH, TEST, TEST_DIR, TEST_NAME};
use crate::lit::tokens::Word;

pub fn is_in_source_tree(word: &str) -> bool {
    word.starts_with(TEST) || word.starts_with(TEST_DIR)
}

/// Whether llc writes its code to a file beside its input, as it does for `llc %s` without `-o`.
pub fn writes_beside_input(llc: &Command) -> bool {
    llc.stdin.is_none()
        && llc.arg_texts().any(is_in_source_tree)
        && !llc.arg_texts().any(|word| word == "-")
        && llc.value(&["o"]).is_none()
        && llc.value(&["filetype"]) != Some("null")
}

/// Every word of a command that can hold a path.
fn paths_mut(command: &mut Command) -> Vec<&mut String> {
    let mut paths: Vec<&mut String> = command.args.iter_mut().map(|word| &mut word.text).collect();
    paths.extend(&mut command.stdin);
    for sink in [&mut command.stdout, &mut command.stderr] {
        if let Sink::File { path, .. } = sink {
            paths.push(path);
        }
    }
    paths
}

/// Moves the files that a producer would leave beside the test to its scratch folder.
pub fn confine(producer: &mut Producer, llc_names: &LlcNames) {
    let written = producer.commands().flat_map(written_by);
    let in_source_tree: Vec<String> = written
        .filter(|path| is_in_source_tree(path))
        .map(str::to_owned)
        .collect();
    let confine = |word: &mut String| {
        if let Some(file) = in_source_tree.iter().find(|file| word.ends_with(*file)) {
            let name = file
                .replace(TEST, TEST_NAME)
                .replace(TEST_DIR, "")
                .replace('/', "_");
            *word = word.replace(file, &format!("{SCRATCH}/{name}"));
        }
    };
    for command in producer
        .steps
        .iter_mut()
        .flat_map(|step| &mut step.commands)
    {
        paths_mut(command).into_iter().for_each(confine);
        // Another tool may print its code all the same. The driver gives that a copy to work on.
        let is_for_messages = command.merges_stderr() || command.expect != Expect::Success;
        if llc_names.contains(&command.program) && writes_beside_input(command) && is_for_messages {
            command.args.extend(["-o", "/dev/null"].map(Word::plain));
        }
    }
    producer.file.iter_mut().for_each(confine);
}
