//! `--add-run`: which RUN lines are copied, and where the copies go. `copies` gives them prefixes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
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

/// Whether a RUN line below these overwrites, moves or removes a file that they write.
fn are_files_changed_later(test: &Test, lines: &[&RunLine]) -> bool {
    let Some(last) = lines.last() else {
        return false;
    };
    let commands = lines.iter().flat_map(|line| commands_of(line));
    let written: HashSet<&str> = commands.flat_map(written_by).collect();
    let later = test
        .script
        .run_lines
        .iter()
        .filter(|it| it.lines.start >= last.lines.end);
    later.flat_map(commands_of).any(|command| {
        let manages_files = ["cp", "mv", "rm", "split-file"].contains(&command.program.as_str());
        manages_files || written_by(command).iter().any(|it| written.contains(it))
    })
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

    /// The RUN lines that lead to a FileCheck, if one has the word. They start with that one,
    /// unless a later line may change the files that the lines before it have written.
    fn lines_for(&self, test: &Test, file_check: &FileCheck) -> Vec<Lines> {
        let steps = file_check.steps.iter().map(|&(_, line)| line);
        let starts: HashSet<LineId> = steps.chain([file_check.line]).collect();
        let run_lines = test.script.run_lines.iter();
        let own: Vec<&RunLine> = run_lines
            .filter(|line| starts.contains(&line.lines.start))
            .collect();
        let has_word = |line: &&RunLine| !self.places_in(&line.written).is_empty();
        let Some(first_with_word) = own.iter().position(has_word) else {
            return Vec::new();
        };
        let (before, from_word) = own.split_at(first_with_word);
        let copied = if are_files_changed_later(test, before) {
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
        let hidden = file_checks.filter(|it| has_word(it) && self.lines_for(test, it).is_empty());
        hidden.map(|file_check| file_check.line).collect()
    }

    pub fn is_in(&self, test: &Test) -> bool {
        let mut runs = test.plan.runs.iter();
        runs.any(|run| !self.lines_for(test, &run.file_check).is_empty())
    }

    /// The RUN lines to copy, in order. None if the test has one of the copies already.
    pub fn originals(&self, test: &Test) -> Vec<Lines> {
        let present = test.plan.file_checks().map(|it| gist(it, str::to_owned));
        let present: HashSet<Gist> = present.collect();
        let mut originals = BTreeMap::new();
        for file_check in test.plan.runs.iter().map(|run| &run.file_check) {
            let lines = self.lines_for(test, file_check);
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

/// Blocks stand in the order of the RUN lines, so a copy that comes last moves none. If copies
/// write files, they also follow all that reads those. But a copy must not pass a definition,
/// which may change its meaning.
fn place_for(test: &Test, original: Lines, definitions: &[LineId], writes_files: bool) -> LineId {
    let next_definition = definitions.iter().find(|&&line| line > original.start);
    let run_lines = &test.script.run_lines;
    let ends: Vec<LineId> = if writes_files {
        run_lines.iter().map(|line| line.lines.end).collect()
    } else {
        let runs = test.plan.runs.iter();
        runs.map(|run| run_lines[run.file_check.run_line].lines.end)
            .collect()
    };
    let allowed = ends
        .into_iter()
        .filter(|end| next_definition.is_none_or(|limit| end <= limit));
    allowed.fold(original.end, LineId::max)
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
        let definitions: Vec<LineId> = definitions.iter().map(|it| it.lines.start).collect();
        let mut copies = Vec::new();
        for request in requests {
            let originals = request.originals(test);
            let writes_files = write_files(test, &originals);
            for original in originals {
                let place = place_for(test, original, &definitions, writes_files);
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
