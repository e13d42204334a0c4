//! `--scrub-labels`: the numbers of local labels become FileCheck variables.
//!
//! ```text
//! je .LBB3_2      je .LBB[[BB1:[0-9]+_[0-9]+]]{{$}}
//! # %bb.1:        # %bb.{{[0-9]+}}:
//! .LBB3_2:        .LBB[[BB1]]:
//! ```

use std::collections::HashMap;

use super::asm::CheckText;
use super::escape;
use crate::testfile::segments::map_literals;
use regex::{Captures, Match, Regex, regex};

/// The kind of the number in a `%bb.N` comment.
const BLOCK_COMMENT: &str = "BLOCK";

/// Every label that llc numbers. The prefix of a local label differs between object formats.
fn label_pattern() -> &'static Regex {
    regex!(
        r"(?x)
        # Numbered by function and then within it: .LBB3_2
          (?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$L__|\$?L\.\.|\$?L|l|\$)?
          (?<block>BB|CPI|JTI|JT|PC|PCH|SJLJEH) (?<pair>[0-9]+_[0-9]+)
        # Numbered through the whole file: .Ltmp7
        | (?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$L__|L\.\.|\$?L|\$)
          (?<kind>tmp|pcrel_hi|tlsdesc_hi|func_begin|func_end|func_gep|func_lep|func_toc
                 |post_getpc|post_addpc|exception|loh|cfi|C|slh_ret_addr|instr_symbol|xray_sled_)
          (?<single>[0-9]+)
        # The base of position-independent code: .L3$pb
        | (?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$?L) (?<base>[0-9]+)\$(?:pb|poff|tb)
        # A block in a comment: %bb.1
        | %bb\.(?<index>[0-9]+)"
    )
}

/// The kind of a label, which is the stem of its variable, and its number.
fn kind_and_number<'t>(label: &Captures<'t>) -> Option<(String, Match<'t>)> {
    if let Some(number) = label.name("base") {
        return Some(("PIC_BASE".to_owned(), number));
    }
    if let Some(number) = label.name("index") {
        return Some((BLOCK_COMMENT.to_owned(), number));
    }
    let word = label.name("block").or(label.name("kind"))?.as_str();
    let number = label.name("pair").or(label.name("single"))?;
    Some((word.trim_end_matches('_').to_ascii_uppercase(), number))
}

/// Renames the numbered labels of one function, in order of first use.
#[derive(Default)]
pub struct Numbering {
    /// The name of each label, by its kind and number.
    names: HashMap<(String, String), String>,
    per_kind: HashMap<String, usize>,
}

impl Numbering {
    /// Replaces each label's number with `spell(name, number, is_first_use)`.
    pub fn replace(&mut self, text: &str, spell: impl Fn(&str, &str, bool) -> String) -> String {
        let mut replaced = String::new();
        let mut done = 0;
        for label in label_pattern().captures_iter(text) {
            let Some((kind, number)) = kind_and_number(&label) else {
                continue;
            };
            // A longer symbol, such as `.Ltmp1_table`, only starts like a label.
            if text[number.end()..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
                continue;
            }
            let (name, is_first_use) = self.name(kind, number.as_str());
            replaced.push_str(&text[done..number.start()]);
            replaced.push_str(&spell(name, number.as_str(), is_first_use));
            done = number.end();
        }
        replaced + &text[done..]
    }

    /// The label's name, such as `BB2` for the second of its kind, and whether that is new.
    fn name(&mut self, kind: String, number: &str) -> (&str, bool) {
        let key = (kind, number.to_owned());
        let is_new = !self.names.contains_key(&key);
        let name = self.names.entry(key).or_insert_with_key(|(kind, _)| {
            let count = self.per_kind.entry(kind.clone()).or_default();
            *count += 1;
            format!("{kind}{count}")
        });
        (name, is_new)
    }
}

/// The FileCheck pattern that takes the place of a label's number.
fn variable(name: &str, number: &str, is_first_use: bool) -> String {
    if name.starts_with(BLOCK_COMMENT) {
        // Nothing refers to this number, and the entry block's never changes.
        let pattern = if number == "0" { "0" } else { "{{[0-9]+}}" };
        pattern.to_owned()
    } else if !is_first_use {
        format!("[[{name}]]")
    } else if number.contains('_') {
        format!("[[{name}:[0-9]+_[0-9]+]]")
    } else {
        format!("[[{name}:[0-9]+]]")
    }
}

/// Puts variables in place of the label numbers in one function's lines.
pub fn capture(drafts: &mut [CheckText]) {
    let mut numbering = Numbering::default();
    for draft in drafts {
        draft.text = map_literals(&draft.text, |part| numbering.replace(part, variable));
        // Or a branch to block 1 would accept one to block 12.
        if draft.text.ends_with("]]") {
            draft.text.push_str(escape::line_end(draft.raw));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_counts_on_its_own_in_order_of_first_use() {
        let mut numbering = Numbering::default();
        let mut scrub = |text| numbering.replace(text, variable);
        assert_eq!(scrub("je .LBB3_7"), "je .LBB[[BB1:[0-9]+_[0-9]+]]");
        assert_eq!(
            scrub(".Ltmp9-L3$pb"),
            ".Ltmp[[TMP1:[0-9]+]]-L[[PIC_BASE1:[0-9]+]]$pb"
        );
        assert_eq!(scrub(".LBB3_7: # %bb.4"), ".LBB[[BB1]]: # %bb.{{[0-9]+}}");
        assert_eq!(
            scrub("%bb.0 .Ltmp1_table myBB0_1"),
            "%bb.0 .Ltmp1_table myBB0_1"
        );
    }
}
