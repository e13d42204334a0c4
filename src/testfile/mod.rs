//! Reads a test into named parts: its lines, note, functions and existing checks.

pub mod blocks;
pub mod check_line;
pub mod conflicts;
pub mod edit;
pub mod ir;
pub mod names;
pub mod note;
pub mod options;
pub mod outline;
pub mod source;
pub mod yaml;

/// Which of LLVM's scripts a test belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Asm,
    Mir,
    KnownBits,
}

impl Style {
    pub const ALL: [Style; 3] = [Style::Asm, Style::Mir, Style::KnownBits];

    pub fn script(self) -> &'static str {
        match self {
            Style::Asm => "update_llc_test_checks.py",
            Style::Mir => "update_mir_test_checks.py",
            Style::KnownBits => "update_givaluetracking_test_checks.py",
        }
    }
}
