//! What differs between the LLVM releases' scripts.

/// An LLVM major version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32);

struct Change {
    since: u32,
    /// The `--version` that a new file gets.
    format_version: i64,
    /// MIR instruction flags that are known from this release on.
    mir_flags: &'static str,
    /// Whether `--no_x86_scrub_sp` leaves spill offsets literal too.
    literal_spills: bool,
}

const FIRST_MIR_FLAGS: &str = "frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept nomerge disjoint";

#[rustfmt::skip]
const CHANGES: [Change; 5] = [
    Change { since: 0, format_version: 4, literal_spills: false, mir_flags: FIRST_MIR_FLAGS },
    Change { since: 19, format_version: 5, literal_spills: false, mir_flags: "" },
    Change { since: 22, format_version: 6, literal_spills: false, mir_flags: "unpredictable noconvergent nneg nusw samesign inbounds" },
    Change { since: 23, format_version: 6, literal_spills: false, mir_flags: "lr-split" },
    Change { since: 24, format_version: 6, literal_spills: true, mir_flags: "nonnull" },
];

impl Release {
    /// For a tool that reports no version.
    pub const NEWEST: Release = Release(u32::MAX);

    fn changes(self) -> &'static [Change] {
        &CHANGES[..CHANGES.partition_point(|change| change.since <= self.0)]
    }

    fn latest(self) -> &'static Change {
        self.changes().last().unwrap_or(&CHANGES[0])
    }

    pub fn format_version(self) -> i64 {
        self.latest().format_version
    }

    pub fn has_literal_spills(self) -> bool {
        self.latest().literal_spills
    }

    pub fn knows_mir_flag(self, word: &str) -> bool {
        self.changes()
            .iter()
            .any(|change| change.mir_flags.split_whitespace().any(|flag| flag == word))
    }
}
