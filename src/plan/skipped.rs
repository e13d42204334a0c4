//! Names the RUN lines that get no checks although they seem to be meant to.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::file_check::FileCheck;
use super::flow::{is_file_check, is_file_check_name};
use super::test::Test;
use super::typos;
use crate::lit::RunLine;
use crate::lit::directives::keyword_in;
use crate::lit::shell::{Command, Expect};
use crate::lit::substitute::{TEST, display};
use crate::lit::tokens::{self, Token};
use crate::support::diagnostic::{Diagnostic, comma_list};
use crate::support::ids::LineId;
use crate::testfile::check_line::{CheckLine, comment_text};

const PREFIX_OPTIONS: [&str; 2] = ["check-prefix", "check-prefixes"];
const DEFINE_IT: &str =
    "define it in lit's config, or under [substitutions] in .update-llc-checks.toml";

fn skipped(cause: impl std::fmt::Display, help: &str) -> Diagnostic {
    Diagnostic::warning(format!("this RUN line is skipped: {cause}")).help(help)
}

fn unknown(name: &str) -> Diagnostic {
    skipped(format!("the substitution `{name}` is unknown"), DEFINE_IT)
}

/// Whether a command has the arguments of a FileCheck.
fn has_file_check_arguments(command: &Command) -> bool {
    !command.values(&PREFIX_OPTIONS).is_empty() || command.arg_texts().eq([TEST])
}

/// FileCheck as a word that llc gets, since the pipe before it is missing or quoted.
fn swallowed_file_check(command: &Command) -> Option<Diagnostic> {
    for word in command.arg_texts().chain(command.redirected_to()) {
        if word.contains('|') && word.contains("FileCheck") {
            let cause = "its `| FileCheck` stands inside quotes";
            return Some(skipped(cause, "close the quote before the `|`"));
        }
        if is_file_check_name(word) && !word.contains('.') {
            let cause = "no pipe leads to `FileCheck`";
            return Some(skipped(cause, "put `|` before it"));
        }
    }
    None
}

struct Search<'a> {
    test: &'a Test<'a>,
    /// For each prefix, where its generated blocks start. Most tests never need it.
    generated: OnceCell<HashMap<&'a str, Vec<LineId>>>,
    /// The prefixes that have a check of any kind.
    checked: OnceCell<HashSet<&'a str>>,
}

impl<'a> Search<'a> {
    fn is_llc(&self, command: &Command) -> bool {
        self.test.plan.llc_names.contains(&command.program)
    }

    /// The prefixes under which this FileCheck reads generated blocks.
    fn generated_prefixes<'f>(&self, file_check: &'f FileCheck) -> Vec<&'f String> {
        let generated = self.generated.get_or_init(|| {
            let mut starts: HashMap<&str, Vec<LineId>> = HashMap::new();
            for block in self.test.generated_blocks() {
                let of_prefix = starts.entry(&block.prefix).or_default();
                of_prefix.push(block.lines.start);
            }
            starts
        });
        let lines = file_check.check_lines();
        let has_block = |prefix: &&String| {
            let starts = generated
                .get(prefix.as_str())
                .map_or(&[][..], Vec::as_slice);
            let first = starts.get(starts.partition_point(|&start| start < lines.start));
            first.is_some_and(|&start| lines.contains(start))
        };
        file_check.prefixes.iter().filter(has_block).collect()
    }

    /// Whether a FileCheck has generated blocks, or a prefix that still waits for its checks.
    fn expects_blocks(&self, file_check: &FileCheck) -> bool {
        let checked = self.checked.get_or_init(|| {
            let listed: HashSet<&str> = self.test.all_prefixes().collect();
            let texts = self.test.source.texts(self.test.source.all());
            let checks = texts.filter_map(|text| CheckLine::find(text, |w| listed.contains(w)));
            checks.map(|check| check.prefix).collect()
        });
        let mut prefixes = file_check.prefixes.iter();
        prefixes.any(|prefix| !checked.contains(prefix.as_str()))
            || !self.generated_prefixes(file_check).is_empty()
    }

    /// The mistake in a pipeline that has no FileCheck.
    fn in_place_of_file_check(&self, commands: &[Command], line: &RunLine) -> Option<Diagnostic> {
        let mut follows_llc = false;
        for command in commands {
            let program = &command.program;
            if let Some(name) = typos::unknown_substitution(program, &line.written) {
                let is_named_so = name.to_ascii_lowercase().contains("check");
                let lists_prefixes = !command.values(&PREFIX_OPTIONS).is_empty();
                let reads_test = follows_llc && command.arg_texts().next() == Some(TEST);
                if is_named_so || lists_prefixes || reads_test {
                    return Some(unknown(&name));
                }
                follows_llc = true;
            } else if self.is_llc(command) {
                if let Some(mistake) = swallowed_file_check(command) {
                    return Some(mistake);
                }
                follows_llc = true;
            } else if typos::resembles_file_check(program)
                || (follows_llc && has_file_check_arguments(command))
            {
                let cause = format!("`{}` is not `FileCheck`", display(program));
                let help = "write `FileCheck`, or map the name to it under [substitutions] in \
                            .update-llc-checks.toml";
                return Some(skipped(cause, help));
            } else if follows_llc && let Some(mistake) = swallowed_file_check(command) {
                return Some(mistake);
            }
        }
        None
    }

    /// The mistake that keeps llc's output from a FileCheck.
    fn in_place_of_llc(&self, file_check: &FileCheck) -> Option<Diagnostic> {
        let producer = &file_check.producer;
        if file_check.position.place == 0 && producer.file.is_none() {
            return Some(skipped("no pipe leads to `FileCheck`", "put `|` before it"));
        }
        if producer.commands().any(|command| self.is_llc(command)) {
            return None;
        }
        for (step, &(_, line)) in producer.steps.iter().zip(&file_check.steps) {
            for program in step.commands.iter().map(|command| &command.program) {
                let written = &self.test.script.all_text;
                if let Some(name) = typos::unknown_substitution(program, written) {
                    if name.contains("llc") || self.expects_blocks(file_check) {
                        return Some(unknown(&name).at(line));
                    }
                } else if typos::resembles_llc(program) {
                    let cause = format!("`{}` is not `llc`", display(program));
                    let help = "write `llc`; --tool NAME makes another command count as llc";
                    return Some(skipped(cause, help).at(line));
                }
            }
        }
        None
    }

    /// Whether the planner has said that a hand-written check keeps this FileCheck's blocks.
    fn is_already_named(&self, file_check: &FileCheck) -> bool {
        let warnings = self.test.plan.warnings.iter();
        warnings.filter_map(|warning| warning.line).any(|number| {
            let text = self.test.source.text(LineId::from_number(number));
            CheckLine::find(text, |prefix| file_check.lists(prefix)).is_some()
        })
    }

    fn reads_generated_blocks(&self, file_check: &FileCheck) -> Option<Diagnostic> {
        let prefixes = self.generated_prefixes(file_check);
        if prefixes.is_empty() || self.is_already_named(file_check) {
            return None;
        }
        // No updater writes blocks for disassembly, however like ours they look.
        let mut commands = file_check.producer.commands();
        let reads_object = commands.any(|command| command.value(&["filetype"]) == Some("obj"));
        let is_shared = self
            .test
            .managed_prefixes()
            .any(|prefix| file_check.lists(prefix));
        if reads_object && !is_shared {
            return None;
        }
        let cause = match (file_check.llc, file_check.prints) {
            _ if file_check.command.expect != Expect::Success => "its FileCheck has to fail",
            (None, _) => "its input does not come straight from llc",
            (Some(_), None) => "llc's assembly or MIR does not reach its FileCheck",
            (Some(_), Some(_)) => "its output does not fit the style of the test",
        };
        let message = format!(
            "this RUN line reads the generated blocks of {}, but is skipped: {cause}",
            comma_list(prefixes)
        );
        let help = "run lit on the test, or give the line a prefix and checks of its own";
        Some(Diagnostic::warning(message).help(help))
    }

    fn about_unmanaged(&self, file_check: &FileCheck) -> Option<Diagnostic> {
        if file_check.check_file.is_none() {
            let may_be_path = |word: &str| !word.starts_with('-') && word.contains(['.', '/']);
            let names_file = file_check.command.arg_texts().any(may_be_path);
            let mistake = skipped("its FileCheck is not given the test", "pass it `%s`");
            return (file_check.prints.is_some() && !names_file).then_some(mistake);
        }
        if file_check.llc.is_none()
            && let Some(mistake) = self.in_place_of_llc(file_check)
        {
            return Some(mistake);
        }
        self.reads_generated_blocks(file_check)
    }

    /// A comment that would run llc, had it `RUN:` in front.
    fn about_comment(&self, text: &str) -> Option<Diagnostic> {
        let (keyword, command) = typos::mistyped_keyword(comment_text(text)?)?;
        let tokens = tokens::split(command);
        let program = tokens.first().and_then(Token::word)?;
        let is_checked = command.contains("FileCheck") || command.ends_with('\\');
        if keyword_in(text).is_some() || !self.test.plan.llc_names.contains(program) || !is_checked
        {
            return None;
        }
        let message = format!("this line is skipped, by lit too: `{keyword}` is not `RUN:`");
        let help = "write `RUN:`, or `COM:` if the line is meant to be off";
        Some(Diagnostic::warning(message).help(help))
    }
}

/// A warning for each such line, in the order of the file.
pub fn find(test: &Test) -> Vec<Diagnostic> {
    let search = Search {
        test,
        generated: OnceCell::new(),
        checked: OnceCell::new(),
    };
    let mut warnings = Vec::new();
    for line in &test.script.run_lines {
        for pipeline in &line.pipelines {
            if !pipeline.commands.iter().any(is_file_check) {
                let mistake = search.in_place_of_file_check(&pipeline.commands, line);
                warnings.extend(mistake.map(|mistake| mistake.at(line.lines.start)));
            }
        }
    }
    // lit does not run what `%if` hides, and the script has its own warning for that.
    for other in test.plan.others.iter().filter(|other| other.gate.is_none()) {
        let warning = search.about_unmanaged(other);
        warnings.extend(warning.map(|warning| warning.at(other.line)));
    }
    let source = &test.source;
    let mut names = vec!["llc"];
    names.extend(test.plan.llc_names.0.iter().map(String::as_str));
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        for line in source.lines_at(memchr::memmem::find_iter(source.bytes, name)) {
            let mistake = search.about_comment(source.text(line));
            warnings.extend(mistake.map(|mistake| mistake.at(line)));
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings.dedup_by_key(|warning| warning.line);
    warnings
}
