//! Bounds on input, far above real use. `docs/running.md` states them.

pub const MIB: usize = 1 << 20;

pub const TEST_BYTES: usize = 64 * MIB;
/// A line costs memory even if it is empty, so its count needs a limit of its own.
pub const TEST_LINES: usize = 1_000_000;
pub const RUN_LINES: usize = 10_000;
/// Functions times RUN lines, for each of which an update keeps a record.
pub const BLOCKS: usize = 20_000_000;
/// For each of a command's stdout and stderr.
pub const OUTPUT_BYTES: usize = 128 * MIB;
/// For one command's stdout.
pub const OUTPUT_LINES: usize = 1_000_000;
/// For all commands of one test together, whose outputs are held at the same time.
pub const ALL_OUTPUT_BYTES: usize = 256 * MIB;
pub const ALL_OUTPUT_LINES: usize = 4_000_000;
/// A RUN line after substitution.
pub const RUN_LINE_BYTES: usize = MIB;
pub const ALL_RUN_LINE_BYTES: usize = 4 * MIB;
/// The review counts a longer block as changed, but does not look for patterns in it.
pub const COMPARED_BLOCK_LINES: usize = 200_000;
/// Substitutions within substitutions, `%if` within `%if`, and brackets in a condition.
pub const NESTING: usize = 64;
/// One search for the repair of one FileCheck's checks. A unit is about one byte that it passes.
pub const REPAIR_WORK: usize = 200_000_000;
