//! The words that describe a RUN line, as a maintainer would spell them in a prefix.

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
    let named = NAMED_GPUS
        .iter()
        .find(|(_, names)| names.split(' ').any(|name| name == cpu));
    named.map(|(number, _)| *number).or_else(|| {
        regex!(r"^gfx([0-9]+)(?:[0-9a-f]{2}$|-)").captures(cpu)?[1]
            .parse()
            .ok()
    })
}

/// The last words of a flag, or its value, which says most.
fn flag_word(flag: &str) -> Option<String> {
    let (name, value) = flag
        .strip_prefix('-')?
        .trim_start_matches('-')
        .split_once('=')
        .unwrap_or((flag, "1"));
    let is_told =
        regex!(r"^(mtriple|march|mcpu|mattr|o|x|verify-.*|(new-reg|global-isel).*|fast-isel.*)$");
    let name = name.trim_start_matches('-');
    let short = || {
        word(
            &name
                .rsplit('-')
                .take(2)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .collect::<String>(),
        )
    };
    Some(match value {
        _ if is_told.is_match(name) => return None,
        "1" | "true" => short(),
        "0" | "false" => format!("NO{}", short()),
        _ if value.starts_with(|c: char| c.is_ascii_digit()) => {
            word(name.rsplit('-').next()?) + &word(value)
        }
        _ => word(value),
    })
}

pub fn of(run: &ManagedRun) -> Vec<(Rank, String)> {
    let (llc, triple) = (&run.llc, run.triple.as_deref().unwrap_or_default());
    let mut traits = Vec::new();
    for prefix in run.prefixes() {
        traits.push((Rank::Prefix, prefix.clone()));
        traits.extend(
            prefix
                .match_indices(['-', '_'])
                .map(|(at, _)| (Rank::Stem, prefix[..at].to_owned())),
        );
        let tails = prefix
            .match_indices('-')
            .map(|(at, _)| &prefix[at + 1..])
            .filter(|tail| tail.contains('-'));
        traits.extend(tails.map(|tail| (Rank::Stem, tail.to_owned())));
        traits.extend(
            prefix
                .split(['-', '_'])
                .skip(1)
                .map(|part| (Rank::Qualifier, part.to_owned())),
        );
    }
    let known = ARCHITECTURES
        .iter()
        .find(|(start, _)| triple.starts_with(start));
    traits.push((
        Rank::Architecture,
        known.map_or_else(
            || word(triple.split('-').next().unwrap_or(triple)),
            |(_, name)| (*name).to_owned(),
        ),
    ));
    let system = SYSTEMS.iter().find(|(start, _)| {
        triple
            .split('-')
            .skip(1)
            .any(|part| part.starts_with(start))
    });
    traits.extend(system.map(|(_, name)| (Rank::System, (*name).to_owned())));
    traits.extend(generation(run).map(|number| (Rank::Generation, format!("GFX{number}"))));
    traits.extend(llc.value(&["mcpu"]).map(|cpu| (Rank::Processor, word(cpu))));
    let is_on = |flag: &str| {
        llc.arg_texts().any(|arg| {
            ["", "=1", "=true"]
                .map(|end| format!("{flag}{end}"))
                .contains(&arg.trim_start_matches('-').to_owned())
        })
    };
    let selector = [("global-isel", "GISEL"), ("fast-isel", "FASTISEL")]
        .into_iter()
        .find(|(flag, _)| is_on(flag));
    traits.push((
        Rank::Selector,
        selector.map_or("SDAG", |(_, name)| name).to_owned(),
    ));
    for feature in llc
        .values(&["mattr"])
        .into_iter()
        .flat_map(|list| list.split(','))
    {
        let known = FEATURES
            .iter()
            .find(|(spelled, _)| *spelled == feature)
            .map(|(_, name)| (*name).to_owned());
        let plain = || {
            format!(
                "{}{}",
                if feature.starts_with('-') { "NO" } else { "" },
                word(&feature.replace("experimental-", ""))
            )
        };
        traits.push((Rank::Qualifier, known.unwrap_or_else(plain)));
    }
    traits.extend(
        llc.value(&["target-abi"])
            .map(|abi| (Rank::Qualifier, word(abi))),
    );
    traits.extend(
        llc.arg_texts()
            .filter(|arg| !arg.ends_with("target-abi"))
            .filter_map(flag_word)
            .map(|name| (Rank::Qualifier, name)),
    );
    traits.retain(|(_, name)| !name.is_empty());
    traits
}
