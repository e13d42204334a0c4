//! `--add-run`: which RUN lines are copied, and where the copies go. `copies` gives them prefixes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::str::FromStr;

use regex::regex;

use super::scheme::Runs;
use crate::lit::RunLine;
use crate::lit::directives::{self, Keyword};
use crate::lit::shell::Command;
use crate::plan::file_check::FileCheck;
use crate::plan::flow::written_by;
use crate::plan::test::Test;
use crate::support::diagnostic::Result;
use crate::support::ids::{LineId, Lines};
use crate::testfile::edit::Edit;

/// One `OLD=NEW`.
#[derive(Clone, Debug)]
pub struct AddRun {
    pub old: String,
    pub new: String,
}

/// OLD and NEW in `-mcpu=a=-mcpu=b`, where both have a `=` of their own.
fn split_options(text: &str) -> Option<(&str, &str)> {
    let name = regex!(r"^--?[-\w]+=").find(text)?;
    let middle = name.end() + text[name.end()..].find(&format!("={}", name.as_str()))?;
    Some((&text[..middle], &text[middle + 1..]))
}

impl FromStr for AddRun {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let is_usable = |word: &str| !word.trim().is_empty() && !word.contains(char::is_control);
        match split_options(text).or(text.split_once('=')) {
            Some((old, new)) if is_usable(old) && is_usable(new) && old != new => Ok(AddRun {
                old: old.to_owned(),
                new: new.to_owned(),
            }),
            _ => Err("expected OLD=NEW with two different words, such as gfx1010=gfx1100"),
        }
    }
}

/// What llc is asked, whatever the order of its options and features.
type Gist = Vec<BTreeSet<String>>;

fn gist(file_check: &FileCheck, reword: impl Fn(&str) -> String) -> Gist {
    let mut commands = Gist::new();
    for command in file_check.producer.commands() {
        let mut words = BTreeSet::from([reword(&command.program)]);
        let input = command.stdin.as_deref();
        let text = reword(&Vec::from_iter(command.arg_texts().chain(input)).join(" "));
        for argument in text.split_whitespace() {
            let (name, values) = argument.split_once('=').unwrap_or((argument, ""));
            let name = name.trim_start_matches('-');
            words.extend(values.split(',').map(|value| format!("{name}={value}")));
        }
        commands.push(words);
    }
    commands
}

fn commands_of(line: &RunLine) -> impl Iterator<Item = &Command> {
    line.pipelines
        .iter()
        .flat_map(|pipeline| &pipeline.commands)
}

/// For each file, the last RUN line that writes, moves or removes it.
fn last_changes<'t>(test: &'t Test) -> HashMap<&'t str, LineId> {
    let mut last = HashMap::new();
    for line in &test.script.run_lines {
        for command in commands_of(line) {
            let mut files = written_by(command);
            if ["cp", "mv", "rm"].contains(&command.program.as_str()) {
                files.extend(command.arg_texts());
            }
            last.extend(files.into_iter().map(|file| (file, line.lines.start)));
        }
    }
    last
}

/// The RUN lines that lead to a FileCheck, in order.
fn lines_leading_to<'t>(test: &'t Test, file_check: &FileCheck) -> Vec<&'t RunLine> {
    let steps = file_check.steps.iter().map(|&(_, line)| line);
    let starts: BTreeSet<LineId> = steps.chain([file_check.line]).collect();
    let all = &test.script.run_lines.raw;
    let starting_at = |start| all.get(all.partition_point(|line| line.lines.start < start));
    starts.into_iter().filter_map(starting_at).collect()
}

impl AddRun {
    /// Where the text has OLD as a whole word. `+sse4.1` and `gfx9-generic` are one word each.
    fn places_in(&self, text: &str) -> Vec<usize> {
        let is_in_word = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        let is_whole = |&at: &usize| {
            !text[..at].ends_with(is_in_word)
                && !text[at + self.old.len()..].starts_with(is_in_word)
        };
        let places = text.match_indices(&self.old).map(|(at, _)| at);
        places.filter(is_whole).collect()
    }

    fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for at in self.places_in(&text).into_iter().rev() {
            text.replace_range(at..at + self.old.len(), &self.new);
        }
        text
    }

    /// Whether NEW only adds to OLD, so that what is true of a line is true of its copy.
    pub fn extends(&self) -> bool {
        !self.places_in(&self.new).is_empty()
    }

    fn is_on(&self, line: &RunLine) -> bool {
        !self.places_in(&line.written).is_empty()
    }

    fn is_spelled_for(&self, test: &Test, file_check: &FileCheck) -> bool {
        lines_leading_to(test, file_check)
            .iter()
            .any(|line| self.is_on(line))
    }

    /// The RUN lines to copy for a FileCheck. They start with the first that has the word,
    /// unless a later line changes a file that the lines before that one have written.
    fn lines_for(
        &self,
        test: &Test,
        file_check: &FileCheck,
        last_changes: &HashMap<&str, LineId>,
    ) -> Vec<Lines> {
        let own = lines_leading_to(test, file_check);
        let Some(first_with_word) = own.iter().position(|line| self.is_on(line)) else {
            return Vec::new();
        };
        let (before, from_word) = own.split_at(first_with_word);
        let mut written = before
            .iter()
            .flat_map(|line| commands_of(line))
            .flat_map(written_by);
        let is_changed_later = |file| last_changes[file] >= from_word[0].lines.start;
        let copied = if written.any(is_changed_later) {
            &own
        } else {
            from_word
        };
        copied.iter().map(|line| line.lines).collect()
    }

    /// The managed RUN lines that get the word from a substitution, and so cannot be copied.
    pub fn lines_with_hidden_word(&self, test: &Test) -> Vec<LineId> {
        let has_word =
            |it: &FileCheck| gist(it, |text| self.apply(text)) != gist(it, str::to_owned);
        let file_checks = test.plan.runs.iter().map(|run| &run.file_check);
        let hidden = file_checks.filter(|it| has_word(it) && !self.is_spelled_for(test, it));
        hidden.map(|file_check| file_check.line).collect()
    }

    pub fn is_in(&self, test: &Test) -> bool {
        let mut runs = test.plan.runs.iter();
        runs.any(|run| self.is_spelled_for(test, &run.file_check))
    }

    /// The RUN lines to copy, in order. None if the test has one of the copies already.
    pub fn originals(&self, test: &Test) -> Vec<Lines> {
        let present = test.plan.file_checks().map(|it| gist(it, str::to_owned));
        let present: HashSet<Gist> = present.collect();
        let last_changes = last_changes(test);
        let mut originals = BTreeMap::new();
        for file_check in test.plan.runs.iter().map(|run| &run.file_check) {
            let lines = self.lines_for(test, file_check, &last_changes);
            let copy = gist(file_check, |text| self.apply(text));
            if lines.is_empty() || copy == gist(file_check, str::to_owned) {
                continue;
            }
            if present.contains(&copy) {
                return Vec::new();
            }
            originals.extend(lines.into_iter().map(|lines| (lines.start, lines)));
        }
        originals.into_values().collect()
    }

    /// One RUN line with its continuations, and NEW for OLD.
    fn copy_of(&self, test: &Test, original: Lines) -> Vec<String> {
        let mut copy = Vec::new();
        for text in test.source.texts(original) {
            if let Some((Keyword::Run, start)) = directives::keyword_in(text) {
                copy.push(format!(
                    "{}{}\n",
                    &text[..start],
                    self.apply(&text[start..])
                ));
            }
        }
        copy
    }
}

/// The ends of the RUN lines that copies should follow, in order. Blocks stand in the order of the
/// managed lines, so a copy behind those moves none. One that writes a file must also follow all
/// that reads the original's.
fn ends_to_follow(test: &Test, writes_files: bool) -> BTreeSet<LineId> {
    let run_lines = &test.script.run_lines;
    if writes_files {
        return run_lines.iter().map(|line| line.lines.end).collect();
    }
    let runs = test.plan.runs.iter();
    runs.map(|run| run_lines[run.file_check.run_line].lines.end)
        .collect()
}

/// A copy must not pass a definition, which may change its meaning.
fn place_for(original: Lines, ends: &BTreeSet<LineId>, definitions: &BTreeSet<LineId>) -> LineId {
    let last_end = match definitions.range(original.start..).next() {
        Some(definition) => ends.range(..=definition).next_back(),
        None => ends.last(),
    };
    last_end.map_or(original.end, |&end| end.max(original.end))
}

fn write_files(test: &Test, lines: &[Lines]) -> bool {
    let starts: HashSet<LineId> = lines.iter().map(|it| it.start).collect();
    let own = test
        .script
        .run_lines
        .iter()
        .filter(|it| starts.contains(&it.lines.start));
    own.flat_map(commands_of)
        .any(|command| !written_by(command).is_empty())
}

/// A test with the copies, which still have the prefixes of their originals.
pub struct WithCopies {
    pub bytes: Vec<u8>,
    /// For the first line of each copy, that of its original in the old text.
    pub originals: BTreeMap<LineId, LineId>,
}

impl WithCopies {
    pub fn of(test: &Test, requests: &[AddRun]) -> Result<Self> {
        let mut definitions = directives::scan(&test.source)?;
        definitions.retain(|it| matches!(it.keyword, Keyword::Define | Keyword::Redefine));
        let definitions: BTreeSet<LineId> = definitions.iter().map(|it| it.lines.start).collect();
        let mut copies = Vec::new();
        for request in requests {
            let originals = request.originals(test);
            let ends = ends_to_follow(test, write_files(test, &originals));
            for original in originals {
                let place = place_for(original, &ends, &definitions);
                copies.push((place, original.start, request.copy_of(test, original)));
            }
        }
        copies.sort_by_key(|&(place, ..)| place);

        let mut edit = Edit::new(&test.source);
        let mut originals = BTreeMap::new();
        let mut inserted = 0;
        for (place, original, lines) in copies {
            originals.insert(place + inserted, original);
            inserted += lines.len();
            edit.insert(place, lines.concat());
        }
        Ok(WithCopies {
            bytes: edit.apply(&test.source),
            originals,
        })
    }

    /// The new runs of the test that these bytes parse to.
    pub fn runs_in(&self, test: &Test) -> Runs {
        let runs = test.plan.runs.iter_enumerated();
        let copies = runs.filter(|(_, run)| self.originals.contains_key(&run.line()));
        copies.map(|(id, _)| id).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_replaced() {
        let request: AddRun = "+m=+m,+zba".parse().unwrap();
        assert_eq!(
            request.apply("-mattr=+mve,+m,+m.1,+m-x -mattr=+m"),
            "-mattr=+mve,+m,+zba,+m.1,+m-x -mattr=+m,+zba"
        );
    }

    #[test]
    fn both_words_may_be_whole_options() {
        let request: AddRun = "-mattr=-m=-mattr=+m".parse().unwrap();
        assert_eq!([request.old, request.new], ["-mattr=-m", "-mattr=+m"]);
    }

    #[test]
    fn both_words_are_needed() {
        for text in ["gfx900", "=gfx900", "gfx900=", "a=a", "a=b\nc"] {
            assert!(text.parse::<AddRun>().is_err(), "{text}");
        }
    }
}
