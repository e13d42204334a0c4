//! The styles of checks. Each is one file here, and no other file asks which style it has.
//!
//! A style plays two parts. Each managed RUN line has the style of what it prints. The test as a
//! whole has the style of the LLVM script that its note names. The two differ when, say, an
//! assembly test also has a `-stop-after` line: MIR is then a *guest* in that test.

mod assembly;
mod isel;
mod known_bits;
mod mir;

pub mod placing;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Regex, regex};

use crate::lit::shell::Command;
use crate::scrubber::{Context, Functions, line};
use crate::support::diagnostic::Result;
use crate::testfile::check_line::{self, CheckLine};
use crate::testfile::options::Options;
use crate::testfile::outline::{Function, Outline};
use crate::testfile::source::Source;
use crate::testfile::{ir, note};
use placing::{OldText, Room};

pub type StyleRef = &'static dyn Style;

/// The stream that llc prints a style's text to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

/// What a RUN line gives its FileCheck, as far as the words of the script tell.
pub struct Offer {
    /// The style of llc's output, if it is code.
    pub prints: Option<StyleRef>,
    /// Whether the line has the shape that LLVM's scripts manage.
    pub has_plain_shape: bool,
    /// Whether any RUN line of the test prints the test's own style.
    pub test_has_own_output: bool,
}

/// How well a check fits a place in a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// No updater writes this directive there.
    None,
    /// An updater would pad it otherwise.
    Loose,
    Exact,
}

/// The habits of a style and of LLVM's script for it. [`Habits::NONE`] has them all off.
pub struct Habits {
    /// The script also serves other styles' RUN lines, so its note wins over theirs.
    pub checks_other_output_kinds: bool,
    /// The script runs commands that stand before llc in the pipeline.
    pub runs_leading_commands: bool,
    /// The script writes blocks for a RUN line under `%if`, whatever its condition.
    pub updates_inactive_if_lines: bool,
    /// `--include-generated-funcs` moves all blocks to the end of the file.
    pub can_append_blocks: bool,
    /// A RUN line tries the prefixes that most RUN lines list first, whatever their order.
    pub tries_common_prefixes_first: bool,
    /// The script lists the prefixes that got no block at the end of the file.
    pub lists_unused_prefixes: bool,
    /// Generated checks are padded into a column, which tells them from hand-written ones.
    pub pads_checks: bool,
    /// A function without instructions gets no block, not even a label.
    pub omits_empty_blocks: bool,
    /// The label is a whole line that starts with this word, rather than a symbol.
    pub label_keyword: Option<&'static str>,
    /// A function's blocks stand in the order of these groups, with no `;` between groups.
    pub block_group: u8,
    /// The text is the target's assembly, with its comments and its registers.
    pub is_target_syntax: bool,
}

impl Habits {
    pub const NONE: Habits = Habits {
        checks_other_output_kinds: false,
        runs_leading_commands: false,
        updates_inactive_if_lines: false,
        can_append_blocks: false,
        tries_common_prefixes_first: false,
        lists_unused_prefixes: false,
        pads_checks: false,
        omits_empty_blocks: false,
        label_keyword: None,
        block_group: 0,
        is_target_syntax: false,
    };
}

/// How one kind of llc output is recognised, outlined, scrubbed, placed and read back.
pub trait Style: Sync {
    /// As `--style` spells it.
    fn name(&self) -> &'static str;

    /// What a message calls the output: "no function's ... can be found".
    fn output_name(&self) -> &'static str;

    /// The LLVM script that a note names, or `None` for a style that is only ever a guest.
    fn script(&self) -> Option<&'static str>;

    /// Styles are asked from the highest rank down, so a special case outranks a general one.
    fn rank(&self) -> u8;

    fn habits(&self) -> &'static Habits;

    /// Where llc prints this style with these arguments, if it does.
    fn recognise(&self, llc: &Command) -> Option<Stream>;

    /// Whether a test without a note, whose RUN lines print these styles, gets this one.
    fn suits_new_test(&self, printed: &[StyleRef]) -> bool {
        !printed.is_empty() && printed.iter().all(|style| style.name() == self.name())
    }

    /// The style in which a test of this style checks a RUN line; `None` leaves the line alone.
    fn accept(&self, offer: &Offer) -> Option<StyleRef> {
        offer.prints.filter(|style| style.name() == self.name())
    }

    /// Drops the options that this style's script would reject in a note.
    fn restrict(&self, options: Options) -> Options {
        options
    }

    /// Where the functions of a test in this style stand.
    fn outline(&self, source: &Source) -> Outline {
        Outline {
            functions: ir::functions(source, source.all()),
            other_documents: Vec::new(),
        }
    }

    /// The functions of llc's output, as checks, by their names in the test.
    fn scrub(&self, output: &str, context: &Context) -> Result<Functions>;

    /// Whether an update drops this line along with the blocks around it.
    fn is_separator(&self, line: &str) -> bool {
        check_line::is_separator(line)
    }

    /// The old lines of a function that go, and the place for its new blocks.
    fn make_room(&self, old: &OldText, function: &Function, _gets_blocks: bool) -> Room {
        let place = old.first_after_header(function, |line| old.is_blank_or_comment(line));
        Room {
            dropped: old.checks_in(function.lines),
            place,
        }
    }

    /// Whether a block with this label pattern is in this style.
    /// Assembly owns every label that no other style claims.
    fn owns_label(&self, _pattern: &str) -> bool {
        false
    }

    /// How well a check fits the first line, or a later one, below a label that the style owns.
    fn fit(&self, _check: &CheckLine, _is_first: bool, _options: &Options) -> Fit {
        Fit::None
    }

    /// Whether a line of a block, without its comment, is an instruction.
    fn is_instruction(&self, code: &str) -> bool {
        line::is_instruction(code) && !matches!(code, "{" | "}")
    }

    /// What a line of a block does, apart from its operands; `None` if it does nothing.
    fn operation<'a>(&self, code: &'a str) -> Option<Cow<'a, str>> {
        assembly::operation(code)
    }

    /// Finds the names in a block that can be changed without changing the code.
    fn variables(&self) -> &'static Regex {
        regex!(r"\[\[[A-Za-z_][A-Za-z0-9_]*|%[0-9]+\b")
    }
}

impl PartialEq for dyn Style {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for dyn Style {}

impl std::hash::Hash for dyn Style {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl std::fmt::Debug for dyn Style {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Each style's file submits one of these, so that no list has to name them all.
struct Registered(StyleRef);

inventory::collect!(Registered);

/// What applies where nothing says otherwise.
pub const DEFAULT: StyleRef = &assembly::Assembly;

/// Every style, from the highest rank down.
pub fn all() -> impl DoubleEndedIterator<Item = StyleRef> {
    static ALL: LazyLock<Vec<StyleRef>> = LazyLock::new(|| {
        let registered = inventory::iter::<Registered>.into_iter();
        let mut styles: Vec<StyleRef> = registered.map(|entry| entry.0).collect();
        styles.sort_by_key(|style| (style.rank(), style.name()));
        styles
    });
    ALL.iter().rev().copied()
}

/// The styles that a whole test can have, from the highest rank down.
pub fn with_scripts() -> impl DoubleEndedIterator<Item = StyleRef> {
    all().filter(|style| style.script().is_some())
}

/// The style whose script a note names.
pub fn of_note(line: &str) -> Option<StyleRef> {
    let is_named = |script| note::mentions_script(line, script);
    with_scripts()
        .rev()
        .find(|style| style.script().is_some_and(is_named))
}

/// The style of the block that has this label pattern.
pub fn of_label(pattern: &str) -> StyleRef {
    all()
        .find(|style| style.owns_label(pattern))
        .unwrap_or(DEFAULT)
}

/// What llc prints with these arguments, and where.
pub fn printed_by(llc: &Command) -> Option<(StyleRef, Stream)> {
    all().find_map(|style| Some((style, style.recognise(llc)?)))
}

/// The style for a test without a note, whose RUN lines print these.
pub fn for_new_test(printed: &[StyleRef]) -> StyleRef {
    with_scripts()
        .find(|style| style.suits_new_test(printed))
        .unwrap_or(DEFAULT)
}

/// Whether llc writes text rather than an object file, or nothing.
fn prints_text(llc: &Command) -> bool {
    llc.value(&["filetype"]).is_none_or(|kind| kind == "asm")
}

/// The passes that llc is told to run in place of its usual ones.
fn named_passes(llc: &Command) -> Vec<&str> {
    llc.values(&["passes", "p", "run-pass"])
}
