//! Tells which RUN line of a test's old version is which of the new one.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use crate::plan::file_check::FileCheck;
use crate::plan::planner::ManagedRun;
use crate::plan::test::Test;

/// The words of a command, whatever their order and the number of their dashes.
type WordSet<'a> = BTreeSet<&'a str>;

/// A FileCheck that reads blocks.
pub struct PrefixReader<'a> {
    pub file_check: &'a FileCheck,
    /// `None` if its checks are ours only in the other version.
    pub run: Option<&'a ManagedRun>,
    /// What its RUN line has before FileCheck.
    commands: WordSet<'a>,
    llc_arguments: Option<WordSet<'a>>,
}

/// One RUN line in the old and the new version. It may have come or gone.
pub type RunPair<'v, 'a> = [Option<&'v PrefixReader<'a>>; 2];

/// The ways to recognise a RUN line.
#[derive(Clone, Copy)]
enum Likeness {
    Whole,
    Commands,
    LlcArguments,
    PrefixesAndTriple,
    Prefixes,
    LastPrefixAndTriple,
}

/// The commands decide the code, so they count before the prefixes.
const SUREST_FIRST: [Likeness; 6] = [
    Likeness::Whole,
    Likeness::Commands,
    Likeness::LlcArguments,
    Likeness::PrefixesAndTriple,
    Likeness::Prefixes,
    Likeness::LastPrefixAndTriple,
];

/// The parts of a RUN line that one [`Likeness`] compares.
#[derive(Default, PartialEq, Eq, Hash)]
struct Traits<'v> {
    commands: Option<&'v WordSet<'v>>,
    llc_arguments: Option<&'v WordSet<'v>>,
    prefixes: WordSet<'v>,
    triple: Option<&'v str>,
}

fn words<'a>(texts: impl Iterator<Item = &'a str>) -> WordSet<'a> {
    let bare = texts.map(|word| word.trim_start_matches('-'));
    // This flag often comes and goes, and never changes the code.
    bare.filter(|&word| word != "verify-machineinstrs")
        .collect()
}

impl<'a> PrefixReader<'a> {
    fn new(test: &'a Test, file_check: &'a FileCheck, run: Option<&'a ManagedRun>) -> Self {
        let written = test.script.run_lines[file_check.run_line]
            .written
            .split_whitespace();
        PrefixReader {
            file_check,
            run,
            commands: words(written.take_while(|word| !word.contains("FileCheck"))),
            llc_arguments: run.map(|run| words(run.llc.arg_texts())),
        }
    }

    /// `None` if it cannot be recognised in this way.
    fn traits(&self, likeness: Likeness) -> Option<Traits<'_>> {
        let listed = self.file_check.prefixes.iter().map(String::as_str);
        let triple = self.run.and_then(|run| run.triple.as_deref());
        let mut traits = Traits::default();
        match likeness {
            Likeness::Whole => {
                traits = self.traits(Likeness::Commands)?;
                traits.prefixes = listed.collect();
            }
            Likeness::Commands => {
                traits.commands = Some(&self.commands);
                traits.llc_arguments = self.llc_arguments.as_ref();
            }
            Likeness::LlcArguments => traits.llc_arguments = Some(self.llc_arguments.as_ref()?),
            Likeness::PrefixesAndTriple => {
                traits.prefixes = listed.collect();
                traits.triple = triple;
            }
            Likeness::Prefixes => traits.prefixes = listed.collect(),
            Likeness::LastPrefixAndTriple => {
                traits.prefixes = listed.rev().take(1).collect();
                traits.triple = triple;
            }
        }
        Some(traits)
    }
}

/// The managed runs, and the FileChecks that read a prefix which only `other` manages.
pub fn of<'a>(test: &'a Test, other: &Test) -> Vec<PrefixReader<'a>> {
    let managed_here: HashSet<&str> = test.managed_prefixes().collect();
    let mut only_there: HashSet<&str> = other.managed_prefixes().collect();
    only_there.retain(|prefix| !managed_here.contains(prefix));

    let mut readers = Vec::new();
    for run in &test.plan.runs {
        readers.push(PrefixReader::new(test, &run.file_check, Some(run)));
    }
    for file_check in &test.plan.others {
        let mut prefixes = file_check.prefixes.iter();
        if prefixes.any(|prefix| only_there.contains(prefix.as_str())) {
            readers.push(PrefixReader::new(test, file_check, None));
        }
    }
    readers
}

/// Each new RUN line with its old form, and then those that are gone.
pub fn pair<'v, 'a>(
    old: &'v [PrefixReader<'a>],
    new: &'v [PrefixReader<'a>],
) -> Vec<RunPair<'v, 'a>> {
    let mut unpaired: Vec<Option<&PrefixReader>> = old.iter().map(Some).collect();
    let mut partners: Vec<Option<&PrefixReader>> = vec![None; new.len()];
    for likeness in SUREST_FIRST {
        let mut waiting: HashMap<Traits, VecDeque<usize>> = HashMap::new();
        for (index, reader) in unpaired.iter().enumerate() {
            if let Some(traits) = reader.and_then(|reader| reader.traits(likeness)) {
                waiting.entry(traits).or_default().push_back(index);
            }
        }
        for (reader, partner) in new.iter().zip(&mut partners) {
            if partner.is_none()
                && let Some(traits) = reader.traits(likeness)
                && let Some(index) = waiting.get_mut(&traits).and_then(VecDeque::pop_front)
            {
                *partner = unpaired[index].take();
            }
        }
    }
    let present = partners.into_iter().zip(new);
    let gone = unpaired.into_iter().flatten();
    present
        .map(|(old, new)| [old, Some(new)])
        .chain(gone.map(|old| [Some(old), None]))
        .collect()
}
