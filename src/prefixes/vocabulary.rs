//! The words that describe a RUN line, as a maintainer would spell them in a prefix.

use crate::lit::shell::Command;
use crate::plan::planner::ManagedRun;
use regex::regex;

/// How well a word serves as a name. All but the last two can stand alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Prefix,
    Generation,
    Selector,
    Architecture,
    /// The leading words of a prefix, or two or more of its last words.
    Stem,
    Processor,
    Range,
    System,
    Qualifier,
    Absence,
}

const ARCHITECTURES: [(&str, &str); 12] = [
    ("riscv32", "RV32"),
    ("riscv64", "RV64"),
    ("loongarch32", "LA32"),
    ("loongarch64", "LA64"),
    ("x86_64", "X64"),
    ("x86-64", "X64"),
    ("i686", "X86"),
    ("i386", "X86"),
    ("amdgcn", "GCN"),
    ("powerpc64le", "PPC64LE"),
    ("powerpc64", "PPC64"),
    ("powerpc", "PPC32"),
];
const SYSTEMS: [(&str, &str); 9] = [
    ("linux", "LINUX"),
    ("darwin", "DARWIN"),
    ("macos", "DARWIN"),
    ("ios", "DARWIN"),
    ("win", "WIN"),
    ("aix", "AIX"),
    ("amdhsa", "HSA"),
    ("amdpal", "PAL"),
    ("mesa", "MESA"),
];
const FEATURES: [(&str, &str); 6] = [
    ("+real-true16", "TRUE16"),
    ("-real-true16", "FAKE16"),
    ("+wavefrontsize32", "W32"),
    ("+wavefrontsize64", "W64"),
    ("+cumode", "CU"),
    ("+enable-flat-scratch", "FLATSCR"),
];
const NAMED_GPUS: [(u32, &str); 3] = [
    (6, "tahiti pitcairn verde oland hainan"),
    (7, "kaveri hawaii kabini mullins bonaire"),
    (8, "carrizo fiji iceland polaris10 polaris11 tonga stoney"),
];

fn word(text: &str) -> String {
    text.chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_ascii_uppercase()
}

/// An AMD GPU's generation, such as 10 for `gfx1030`.
pub fn generation(run: &ManagedRun) -> Option<u32> {
    let cpu = run.llc.value(&["mcpu"])?;
    for (number, names) in NAMED_GPUS {
        if names.split(' ').any(|name| name == cpu) {
            return Some(number);
        }
    }
    regex!(r"^gfx([0-9]+)(?:[0-9a-f]{2}$|-)").captures(cpu)?[1]
        .parse()
        .ok()
}

/// The words of a prefix. `GFX9-SDAG-W32` has the stems `GFX9`, `GFX9-SDAG` and `SDAG-W32`, and
/// the qualifiers `SDAG` and `W32`.
fn prefix_words(prefix: &str) -> Vec<(Rank, String)> {
    let mut words = vec![(Rank::Prefix, prefix.to_owned())];
    for (at, _) in prefix.match_indices(['-', '_']) {
        words.push((Rank::Stem, prefix[..at].to_owned()));
    }
    for (at, _) in prefix.match_indices('-') {
        let tail = &prefix[at + 1..];
        if tail.contains('-') {
            words.push((Rank::Stem, tail.to_owned()));
        }
    }
    for part in prefix.split(['-', '_']).skip(1) {
        words.push((Rank::Qualifier, part.to_owned()));
    }
    words
}

fn architecture_word(triple: &str) -> String {
    match ARCHITECTURES
        .iter()
        .find(|(start, _)| triple.starts_with(start))
    {
        Some((_, name)) => (*name).to_owned(),
        None => word(triple.split('-').next().unwrap_or(triple)),
    }
}

fn system_word(triple: &str) -> Option<String> {
    let names_system = |start: &str| {
        triple
            .split('-')
            .skip(1)
            .any(|part| part.starts_with(start))
    };
    SYSTEMS
        .iter()
        .find(|(start, _)| names_system(start))
        .map(|(_, name)| (*name).to_owned())
}

fn selector_word(llc: &Command) -> &'static str {
    let is_on = |flag: &str| {
        let mut settings = llc
            .arg_texts()
            .filter_map(|arg| arg.trim_start_matches('-').strip_prefix(flag));
        settings.any(|rest| matches!(rest, "" | "=1" | "=true"))
    };
    if is_on("global-isel") {
        "GISEL"
    } else if is_on("fast-isel") {
        "FASTISEL"
    } else {
        "SDAG"
    }
}

/// `+zbb` is `ZBB`, and `-zbb` is `NOZBB`.
fn feature_word(feature: &str) -> String {
    if let Some((_, name)) = FEATURES.iter().find(|(spelled, _)| *spelled == feature) {
        return (*name).to_owned();
    }
    let name = word(&feature.replace("experimental-", ""));
    if feature.starts_with('-') {
        format!("NO{name}")
    } else {
        name
    }
}

/// The last two words of a flag, or its value, which says most.
fn flag_word(arg: &str) -> Option<String> {
    let flag = arg.strip_prefix('-')?.trim_start_matches('-');
    let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
    let has_own_word = regex!(r"^(mtriple|march|mcpu|mattr|(global|fast)-isel.*)$");
    let says_nothing = regex!(r"^(o|x|verify-.*|new-reg.*)$");
    if has_own_word.is_match(name) || says_nothing.is_match(name) || arg.ends_with("target-abi") {
        return None;
    }
    let parts: Vec<&str> = name.split('-').collect();
    let last = |count: usize| word(&parts[parts.len().saturating_sub(count)..].concat());
    Some(match value {
        "1" | "true" => last(2),
        "0" | "false" => format!("NO{}", last(2)),
        _ if value.starts_with(|c: char| c.is_ascii_digit()) => last(1) + &word(value),
        _ => word(value),
    })
}

/// Every word that is true of a run.
pub fn of(run: &ManagedRun) -> Vec<(Rank, String)> {
    let llc = &run.llc;
    let triple = run.triple.as_deref().unwrap_or_default();
    let mut words: Vec<_> = run
        .prefixes()
        .iter()
        .flat_map(|prefix| prefix_words(prefix))
        .collect();
    words.push((Rank::Architecture, architecture_word(triple)));
    words.extend(system_word(triple).map(|name| (Rank::System, name)));
    words.extend(generation(run).map(|number| (Rank::Generation, format!("GFX{number}"))));
    words.extend(llc.value(&["mcpu"]).map(|cpu| (Rank::Processor, word(cpu))));
    words.push((Rank::Selector, selector_word(llc).to_owned()));

    let features = llc
        .values(&["mattr"])
        .into_iter()
        .flat_map(|list| list.split(','));
    let qualifiers = features
        .map(feature_word)
        .chain(llc.value(&["target-abi"]).map(word))
        .chain(llc.arg_texts().filter_map(flag_word));
    words.extend(qualifiers.map(|name| (Rank::Qualifier, name)));
    words.retain(|(_, name)| !name.is_empty());
    words
}
