//! Finds the leading steps of a producer that other RUN lines can share, such as `split-file`.

use super::file_check::LlcNames;
use super::flow::{Producer, Step, written_by};
use crate::lit::shell::Command;

/// Programs that touch no file but those that [`written_by`] gives. `sed` has a flag that does.
const TIDY_PROGRAMS: [&str; 7] = [
    "opt",
    "cat",
    "grep",
    "sed",
    "tee",
    "llvm-as",
    "llvm-cxxfilt",
];

pub struct Split<'a> {
    /// How many steps come before the first llc.
    pub set_up_steps: usize,
    /// The files that the other steps write.
    pub outputs: Vec<&'a str>,
}

/// `None` if there is no set-up, or if the later steps could disturb others in its folder.
pub fn split<'a>(producer: &'a Producer, llc_names: &LlcNames) -> Option<Split<'a>> {
    let is_llc = |command: &Command| llc_names.contains(&command.program);
    let runs_llc = |step: &Step| step.commands.iter().any(is_llc);
    let set_up_steps = producer
        .steps
        .iter()
        .position(runs_llc)
        .filter(|&at| at > 0)?;

    let mut outputs = Vec::new();
    for command in producer.steps[set_up_steps..]
        .iter()
        .flat_map(|step| &step.commands)
    {
        let is_known = is_llc(command) || TIDY_PROGRAMS.contains(&command.program.as_str());
        // A glob would see the files of other RUN lines.
        let has_glob = command.args.iter().any(|word| word.is_glob);
        if !is_known || has_glob || writes_unseen_file(command) {
            return None;
        }
        outputs.extend(written_by(command));
    }
    Some(Split {
        set_up_steps,
        outputs,
    })
}

fn writes_unseen_file(command: &Command) -> bool {
    let edits_in_place = |word: &str| word.starts_with("-i") || word.starts_with("--in-place");
    let mut words = command.arg_texts();
    if command.program == "sed" {
        return words.any(edits_in_place);
    }
    words.any(|word| word.starts_with('-') && word.contains("-output"))
}
