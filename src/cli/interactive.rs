//! `--interactive`: asks about each held change, as `git add -p` does.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::process::Command;

use indexmap::IndexMap;

use super::processor::Processor;
use super::save;
use super::select::Job;
use crate::pipeline::evidence::Evidence;
use crate::pipeline::outcome::{Conclusion, OrConclusion, Outcome};
use crate::pipeline::{Site, Text};
use crate::report::evidence::{self, CODE_LINES_OF_A_QUESTION};
use crate::report::text::{self, BOLD};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::diff;
use crate::testfile::quoting::split_words;

const LETTERS: &str = "\
y - accept this change
n - keep the old checks; the test goes on failing
a - accept it, and the rest of this kind: the same old and new operation
e - open the test in $EDITOR at this line, then judge it again
q - stop; the answers so far are already saved
? - explain the letters
";

pub fn ensure_terminal() -> Result<()> {
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        return Ok(());
    }
    let help = "leave it out to see the held changes, and write them with --accept";
    Err(Diagnostic::error("--interactive needs a terminal").help(help))
}

enum Response {
    Accept,
    Keep,
    Edit,
    Quit,
}

/// What one answer decides: a function's checks, those outside functions, or all of the test.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Topic {
    Function(Option<String>),
    WholeTest,
}

/// The held changes by what an answer decides. The whole test comes first.
fn questions_of(outcome: &Outcome) -> IndexMap<Topic, Vec<Evidence>> {
    let mut questions: IndexMap<Topic, Vec<Evidence>> = IndexMap::new();
    for held in outcome.evidence.iter().filter(|it| !it.holds.is_empty()) {
        let topic = if held.is_all_or_nothing {
            Topic::WholeTest
        } else {
            Topic::Function(held.function.clone())
        };
        questions.entry(topic).or_default().push(held.clone());
    }
    questions.sort_by_key(|topic, evidence| (*topic != Topic::WholeTest, evidence[0].line));
    questions
}

/// One test while the user decides about it.
struct Undecided {
    site: Site,
    /// The text that the questions are about. Each answer is applied to it afresh.
    original: Vec<u8>,
    on_disk: Vec<u8>,
    outcome: Outcome,
}

pub struct Questions<'a> {
    processor: &'a Processor,
    accepted_kinds: HashSet<String>,
    /// Equal repairs of the input are one question, so that a no counts for them all too.
    declined_edits: HashSet<String>,
    pub has_quit: bool,
}

impl<'a> Questions<'a> {
    pub fn new(processor: &'a Processor) -> Self {
        Questions {
            processor,
            accepted_kinds: HashSet::new(),
            declined_edits: HashSet::new(),
            has_quit: false,
        }
    }

    /// What becomes of a test once the user has answered for it.
    pub fn settle(&mut self, job: &Job, mut outcome: Outcome) -> Outcome {
        let mut declined = HashSet::new();
        while outcome.is_held() && !self.has_quit {
            match self.go_through(job, &mut declined) {
                Ok(Some(settled)) => return settled,
                Ok(None) => outcome = self.processor.process(job),
                Err(conclusion) => return outcome.overruled(conclusion),
            }
        }
        outcome
    }

    /// `None` if the user has edited the test, so that it has to be judged again.
    fn go_through(
        &mut self,
        job: &Job,
        declined: &mut HashSet<Topic>,
    ) -> OrConclusion<Option<Outcome>> {
        // The file may have changed while earlier questions waited.
        let (site, original) = self.processor.open(job)?;
        let text = Text {
            bytes: &original,
            is_on_disk: true,
        };
        let outcome = self.processor.session.process(&site, text);
        let outcome = self.processor.apply(&site, &original, outcome);
        let questions = questions_of(&outcome);
        if !outcome.is_held() {
            return Ok(Some(outcome));
        }
        let mut test = Undecided {
            site,
            on_disk: original.clone(),
            original,
            outcome,
        };
        let mut not_accepted: Vec<&Topic> = questions.keys().collect();
        for (topic, evidence) in &questions {
            let reply = if declined.contains(topic) {
                Response::Keep
            } else {
                self.ask(&test, evidence)
            };
            match reply {
                Response::Accept => not_accepted.retain(|other| *other != topic),
                Response::Keep if *topic == Topic::WholeTest => break,
                Response::Keep => drop(declined.insert(topic.clone())),
                Response::Edit => {
                    open_editor(&test, evidence[0].line);
                    return Ok(None);
                }
                Response::Quit => {
                    self.has_quit = true;
                    break;
                }
            }
            self.write(&mut test, &not_accepted)?;
        }
        Ok(Some(test.outcome))
    }

    /// Saves all that needs no decision or is accepted, so that stopping loses no answer.
    fn write(&self, test: &mut Undecided, not_accepted: &[&Topic]) -> OrConclusion<()> {
        let function_of = |topic: &&Topic| match topic {
            Topic::Function(name) => Some(name.clone()),
            Topic::WholeTest => None,
        };
        let declined: Vec<_> = not_accepted.iter().filter_map(function_of).collect();
        let text = Text {
            bytes: &test.original,
            is_on_disk: false,
        };
        let session = &self.processor.session;
        let mut outcome = session.process_decided(&test.site, text, &declined);
        match &mut outcome.conclusion {
            Conclusion::Changed(new) => {
                let bytes = std::mem::take(&mut new.bytes);
                if bytes != test.on_disk {
                    save::replace(&outcome.path, &test.on_disk, &bytes)?;
                }
                new.is_saved = true;
                outcome.move_repairs_to(&test.original, &bytes);
                test.on_disk = bytes;
                test.outcome = outcome;
            }
            // With nothing accepted so far, the test is still held.
            _ if declined.len() == questions_of(&test.outcome).len() && test.outcome.is_held() => {}
            conclusion => {
                let note = Diagnostic::note("this answer alone gives no text that can be written");
                let reasons = conclusion.messages().iter().map(|it| it.message.clone());
                text::print_message(Some(&outcome.path), &note.details(reasons));
            }
        }
        Ok(())
    }

    fn ask(&mut self, test: &Undecided, evidence: &[Evidence]) -> Response {
        let holds = evidence.iter().flat_map(|it| &it.holds);
        let kinds: HashSet<String> = holds.map(|hold| hold.kind.clone()).collect();
        if kinds.is_subset(&self.accepted_kinds) {
            return Response::Accept;
        }
        let is_input_repair = evidence.iter().all(|it| it.input_repair.is_some());
        if is_input_repair && !kinds.is_disjoint(&self.declined_edits) {
            return Response::Keep;
        }
        let mut shown = String::from("\n");
        for one in evidence {
            shown += &evidence::render(&test.site.shown_path, one, CODE_LINES_OF_A_QUESTION);
        }
        if is_input_repair {
            shown += "  note: the answer counts for every test that needs this edit\n";
        }
        loop {
            let mut out = anstream::stdout();
            let prompt = write!(
                out,
                "{shown}{BOLD}Accept this change [y,n,a,e,q,?]?{BOLD:#} "
            );
            let mut line = String::new();
            let read = prompt
                .and_then(|()| out.flush())
                .and_then(|()| io::stdin().read_line(&mut line));
            if !matches!(read, Ok(1..)) {
                return Response::Quit;
            }
            match line.trim().to_ascii_lowercase().as_str() {
                "y" if !is_input_repair => return Response::Accept,
                "n" => {
                    self.declined_edits
                        .extend(kinds.into_iter().filter(|_| is_input_repair));
                    return Response::Keep;
                }
                "y" | "a" => {
                    self.accepted_kinds.extend(kinds);
                    return Response::Accept;
                }
                "e" => return Response::Edit,
                "q" => return Response::Quit,
                _ => shown = LETTERS.to_owned(),
            }
        }
    }
}

/// `line` is one of the original text. An editor that cannot start leaves the question open.
fn open_editor(test: &Undecided, line: usize) {
    let lines = diff::line_map(&test.original, &test.on_disk);
    let line = lines.get(line - 1).map_or(line, |index| index + 1);
    let editor = std::env::var("EDITOR").unwrap_or_default();
    let words = split_words(&editor).unwrap_or(vec![editor]);
    let (program, flags) = match words.split_first() {
        Some((program, flags)) => (program.as_str(), flags),
        None => ("vi", &[][..]),
    };
    let mut command = Command::new(program);
    command
        .args(flags)
        .arg(format!("+{line}"))
        .arg(&test.site.path);
    if let Err(error) = command.status() {
        let error = Diagnostic::error(format!("cannot start the editor `{program}`: {error}"));
        text::print_message(None, &error.help("set $EDITOR"));
    }
}
