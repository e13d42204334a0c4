//! What differs between the scripts of LLVM's releases. To add a release, add to `RELEASES`.

/// An LLVM major version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32);

/// How the scripts behave from one release up to the next entry.
struct ScriptRules {
    since: u32,
    /// The `--version` that a new file gets.
    format_version: i64,
    /// Whether `--no_x86_scrub_sp` leaves spill offsets literal too.
    literal_spills: bool,
    /// The MIR instruction flags that it knows besides those of earlier entries.
    new_mir_flags: &'static [&'static str],
}

/// Oldest first. A release that changes nothing needs no entry.
const RELEASES: &[ScriptRules] = &[
    ScriptRules {
        since: 0,
        format_version: 4,
        literal_spills: false,
        new_mir_flags: &[
            "frame-setup",
            "frame-destroy",
            "nnan",
            "ninf",
            "nsz",
            "arcp",
            "contract",
            "afn",
            "reassoc",
            "nuw",
            "nsw",
            "exact",
            "nofpexcept",
            "nomerge",
            "disjoint",
        ],
    },
    ScriptRules {
        since: 19,
        format_version: 5,
        literal_spills: false,
        new_mir_flags: &[],
    },
    ScriptRules {
        since: 22,
        format_version: 6,
        literal_spills: false,
        new_mir_flags: &[
            "unpredictable",
            "noconvergent",
            "nneg",
            "nusw",
            "samesign",
            "inbounds",
        ],
    },
    ScriptRules {
        since: 23,
        format_version: 6,
        literal_spills: false,
        new_mir_flags: &["lr-split"],
    },
    ScriptRules {
        since: 24,
        format_version: 6,
        literal_spills: true,
        new_mir_flags: &["nonnull"],
    },
];

impl Release {
    /// For a tool that reports no version.
    pub const NEWEST: Release = Release(u32::MAX);

    /// The entries up to this release, oldest first.
    fn history(self) -> &'static [ScriptRules] {
        &RELEASES[..RELEASES.partition_point(|entry| entry.since <= self.0)]
    }

    /// The entry that holds for this release.
    fn entry(self) -> &'static ScriptRules {
        self.history().last().unwrap_or(&RELEASES[0])
    }

    /// The `--version` that a new file gets.
    pub fn format_version(self) -> i64 {
        self.entry().format_version
    }

    /// Whether `--no_x86_scrub_sp` leaves spill offsets literal too.
    pub fn has_literal_spills(self) -> bool {
        self.entry().literal_spills
    }

    /// Whether FileCheck reads `--check-prefix=A,B` as it does `--check-prefixes=A,B`.
    pub fn takes_list_after_check_prefix(self) -> bool {
        self.0 >= 23
    }

    /// Whether this release's script takes the word before an opcode for an instruction flag.
    pub fn knows_mir_flag(self, word: &str) -> bool {
        self.history()
            .iter()
            .any(|entry| entry.new_mir_flags.contains(&word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_order() {
        assert!(RELEASES.is_sorted_by(|older, newer| older.since < newer.since));
    }

    #[test]
    fn an_entry_holds_until_the_next_and_flags_add_up() {
        let versions = [18, 19, 21, 22].map(|major| Release(major).format_version());
        assert_eq!(versions, [4, 5, 5, 6]);
        assert!(!Release(21).knows_mir_flag("nneg"));
        assert!(Release(23).knows_mir_flag("nneg"));
        assert!(!Release(23).has_literal_spills());
        assert!(Release(24).has_literal_spills());
    }
}
