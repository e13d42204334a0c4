//! Finds the first pass after which two compilers' versions of a function differ.

use similar::{DiffOp, DiffTag};

use super::dumps::{DumpedPass, PassRun};
use crate::support::diff::diff;

/// LLVM runs it on behalf of the loop passes that follow it.
const PREPARES_LOOPS: &str = "loop-simplify";

/// What `--why` has found for a change, apart from the pass's name.
#[derive(Clone, Default)]
pub struct PassEvidence {
    /// What LLVM calls the pass in prose. `None` if no pass was found.
    pub title: Option<String>,
    /// With `--function`: the old and the new function after the pass.
    pub dumps: Option<[String; 2]>,
    /// With `--function`: the old and the new command that print them.
    pub commands: Vec<String>,
}

/// Where the histories of a function first disagree.
pub enum Divergence<'a> {
    /// They differ before any pass.
    InInput,
    At {
        pass: DumpedPass<'a>,
        /// The old and the new function after it.
        texts: [&'a str; 2],
        /// Whether both compilers changed the function here, each in its own way.
        is_changed_by_both: bool,
    },
    /// They agree after the last pass.
    Never,
}

/// The indices of the first entry, and of the passes that changed the function.
fn changes(history: &[PassRun]) -> Vec<usize> {
    let is_change = |&at: &usize| at == 0 || history[at].digest != history[at - 1].digest;
    (0..history.len()).filter(is_change).collect()
}

/// Two pipelines, aligned by their passes' names.
struct Pipelines(Vec<DiffOp>);

impl Pipelines {
    fn range(step: &DiffOp, side: usize) -> std::ops::Range<usize> {
        [step.old_range(), step.new_range()][side].clone()
    }

    /// Orders the passes of both. Those of a stretch in which the pipelines differ are level.
    fn place(&self, side: usize, at: usize) -> (usize, usize) {
        let holds_it = |step: &DiffOp| Self::range(step, side).contains(&at);
        let stretch = self.0.iter().position(holds_it).unwrap_or_default();
        match &self.0[stretch] {
            step if step.tag() == DiffTag::Equal => (stretch, at - Self::range(step, side).start),
            _ => (stretch, 0),
        }
    }
}

/// The first difference counts even if the dumps agree again later: they do not show all state.
pub fn divergence<'a>(histories: [&[PassRun<'a>]; 2]) -> Divergence<'a> {
    let changes = histories.map(changes);
    let agree =
        |(old, new): &(&usize, &usize)| histories[0][**old].digest == histories[1][**new].digest;
    let agreed = changes[0].iter().zip(&changes[1]).take_while(agree).count();
    if agreed == 0 {
        return Divergence::InInput;
    }
    let later = [0, 1].map(|side| &changes[side][agreed..]);

    let [old, new] = histories.map(|history| Vec::from_iter(history.iter().map(|run| run.pass)));
    let pipelines = Pipelines(diff(&old, &new));
    let places = [0, 1].map(|side| later[side].first().map(|&at| pipelines.place(side, at)));
    let Some(&first) = places.iter().flatten().min() else {
        return Divergence::Never;
    };
    let is_there = places.map(|place| place == Some(first));
    let runs = [0, 1].map(|side| {
        let history = histories[side];
        let mut there = later[side]
            .iter()
            .filter(|&&at| pipelines.place(side, at) == first);
        let Some(&at) = there.next() else {
            // This compiler has left the function as it was.
            return history[later[side].first().unwrap_or(&history.len()) - 1];
        };
        let served = there.next().map(|&next| history[next]);
        let is_served =
            |run: &PassRun| history[at].pass.name == PREPARES_LOOPS && !run.pass.name.is_empty();
        served.filter(is_served).unwrap_or(history[at])
    });
    Divergence::At {
        // Where one pass has taken the place of another, it is the new one.
        pass: runs[usize::from(is_there[1])].pass,
        texts: runs.map(|run| run.text),
        is_changed_by_both: is_there == [true, true],
    }
}
