//! Bounds on input, far above real use. `docs/guarantees.md` states them.

pub const MIB: usize = 1 << 20;

pub const TEST_BYTES: usize = 64 * MIB;
/// A line costs memory even if it is empty, so its count needs a limit of its own.
pub const TEST_LINES: usize = 2_000_000;
/// For each of a command's stdout and stderr.
pub const OUTPUT_BYTES: usize = 128 * MIB;
/// A RUN line after substitution.
pub const RUN_LINE_BYTES: usize = MIB;
/// Substitutions within substitutions, `%if` within `%if`, and brackets in a condition.
pub const NESTING: usize = 64;
/// One search for the repair of one FileCheck's checks. A unit is about one byte that it passes.
pub const REPAIR_WORK: usize = 200_000_000;
