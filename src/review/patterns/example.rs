//! Shows an edit as a few lines of a diff.

use super::matching::{KeptLines, NEW, OLD, Sides};
use super::split::CodeEdit;

const CONTEXT: usize = 2;
/// For each side.
const MOST_LINES: usize = 6;

/// The context stops at the next edit.
pub fn of_edit(edit: &CodeEdit, sides: Sides, kept: &KeptLines) -> Vec<String> {
    let side = if edit.lines[OLD].is_empty() { NEW } else { OLD };
    let own = &edit.lines[side];
    let (first, last) = (own[0], own[own.len() - 1]);
    let is_kept = |&line: &usize| kept.partner(side, line).is_some();
    let shown = |sign: char, side: usize, line: usize| format!("{sign}{}", sides[side][line].text);

    let before = (0..first).rev().take(CONTEXT).take_while(is_kept);
    let mut diff: Vec<String> = before.map(|line| shown(' ', side, line)).collect();
    diff.reverse();
    for (sign, side) in [('-', OLD), ('+', NEW)] {
        let lines = edit.lines[side].iter().take(MOST_LINES);
        diff.extend(lines.map(|&line| shown(sign, side, line)));
    }
    let after = (last + 1..).take(CONTEXT).take_while(is_kept);
    diff.extend(after.map(|line| shown(' ', side, line)));
    diff
}

/// The first lines that differ.
pub fn first_difference(old: &[String], new: &[String]) -> Vec<String> {
    let is_same = |(old, new): &(&String, &String)| old == new;
    let start = old.iter().zip(new).take_while(is_same).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(is_same).count();
    let parts = [
        (' ', &old[start.saturating_sub(CONTEXT)..start]),
        ('-', &old[start..old.len() - end]),
        ('+', &new[start..new.len() - end]),
    ];
    let mut diff = Vec::new();
    for (sign, lines) in parts {
        let lines = lines.iter().take(MOST_LINES / 2);
        diff.extend(lines.map(|line| format!("{sign}{line}")));
    }
    diff
}
