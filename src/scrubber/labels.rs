//! `--scrub-labels`: the numbers of local labels become FileCheck variables.

use std::collections::HashMap;

use super::asm::Draft;
use super::escape;
use regex::regex;

/// Renames the numbered labels of one function, in order of first use.
#[derive(Default)]
pub struct Numbering {
    names: HashMap<String, String>,
    per_kind: HashMap<String, usize>,
}

impl Numbering {
    /// Replaces each label's number with `spell(name, number, is_first_use)`.
    pub fn replace(&mut self, text: &str, spell: impl Fn(&str, &str, bool) -> String) -> String {
        let label = regex!(
            r"(?x)(?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$L__|\$?L\.\.|\$?L|l|\$)?
              (?: (?<block>BB|CPI|JTI|JT|PC|PCH|SJLJEH) (?<pair>[0-9]+_[0-9]+) )
            | (?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$L__|L\.\.|\$?L|\$)
              (?<kind>tmp|pcrel_hi|tlsdesc_hi|func_begin|func_end|func_gep|func_lep|func_toc|post_getpc|post_addpc
                 |exception|loh|cfi|C|slh_ret_addr|instr_symbol|xray_sled_) (?<single>[0-9]+)
            | (?:^|[^A-Za-z0-9_.$]) (?:\$?\.L|\$?L) (?<base>[0-9]+)\$(?:pb|poff|tb)
            | %(?<comment>bb)\.(?<index>[0-9]+)"
        );
        let (mut replaced, mut done) = (String::new(), 0);
        for found in label.captures_iter(text) {
            let groups = ["pair", "single", "base", "index"];
            let Some(number) = groups.into_iter().find_map(|group| found.name(group)) else {
                continue;
            };
            if text[number.end()..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
                continue;
            }
            let kind = match found.name("block").or(found.name("kind")) {
                Some(kind) => kind.as_str().trim_end_matches('_').to_ascii_uppercase(),
                None if found.name("base").is_some() => "PIC_BASE".to_owned(),
                None => "BLOCK".to_owned(),
            };
            let key = format!("{kind} {}", number.as_str());
            let is_first = !self.names.contains_key(&key);
            let name = self.names.entry(key).or_insert_with(|| {
                let count = self.per_kind.entry(kind.clone()).or_default();
                *count += 1;
                format!("{kind}{count}")
            });
            replaced.extend([
                &text[done..number.start()],
                &spell(name, number.as_str(), is_first),
            ]);
            done = number.end();
        }
        replaced + &text[done..]
    }
}

fn variable(name: &str, number: &str, is_first: bool) -> String {
    match (name.starts_with("BLOCK"), is_first) {
        // Nothing refers to the number in a `%bb.N` comment.
        (true, _) if number == "0" => number.to_owned(),
        (true, _) => "{{[0-9]+}}".to_owned(),
        (false, true) if number.contains('_') => format!("[[{name}:[0-9]+_[0-9]+]]"),
        (false, true) => format!("[[{name}:[0-9]+]]"),
        (false, false) => format!("[[{name}]]"),
    }
}

pub fn capture(drafts: &mut [Draft]) {
    let mut numbering = Numbering::default();
    for draft in drafts {
        draft.text =
            escape::map_literal_parts(&draft.text, |part| numbering.replace(part, variable));
        // Or a branch to block 1 would accept one to block 12.
        if draft.text.ends_with("]]") {
            draft.text.push_str(escape::line_end(draft.raw));
        }
    }
}
