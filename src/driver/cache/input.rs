//! A command's input, and the digest that stands for it in the cache's key.
//!
//! A test is llc's input, and its checks are comments in it. If the digest covered them, every
//! update would make the next run miss the cache. So it covers only the input's *essence*: the
//! text without comment lines, blank lines and trailing blanks. These two have one digest:
//!
//! ```text
//! define void @f() {          define void @f() {
//!   ret void                  ; CHECK: retq
//! }                             ret void
//!                             }
//! ```
//!
//! To drop a line that llc does read would serve wrong output, so nothing here guesses. There are
//! three answers, from best to worst:
//!
//! 1. The digest of the essence.
//! 2. The digest of every byte, if it is in any doubt which lines are comments.
//! 3. No digest and no caching, if the input may make llc read another file.

use std::sync::OnceLock;

use bstr::ByteSlice;
use regex::bytes::{Captures, regex};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPED_BITCODE_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// Keeps the digest of an essence apart from the exact digest of the same bytes.
const ESSENCE_KEY: [u8; 32] = [1; 32];

/// What a command reads on its standard input.
#[derive(Default)]
pub struct Input<'a> {
    bytes: &'a [u8],
    /// Each digest is computed once, for all of a test's RUN lines.
    hash: OnceLock<blake3::Hash>,
    digest_as_ir: OnceLock<Essence>,
    digest_as_mir: OnceLock<Essence>,
}

#[derive(Clone, Copy)]
struct Essence {
    digest: blake3::Hash,
    may_include_files: bool,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Input {
            bytes,
            ..Input::default()
        }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// A digest that ignores comments where that is safe. `None` if other files may be read.
    pub fn digest(&self, is_mir: bool) -> Option<blake3::Hash> {
        let essence = self.essence(is_mir);
        (!essence.may_include_files).then_some(essence.digest)
    }

    /// The same for comparing two inputs within one run, in which other files stay as they are.
    pub fn code_digest(&self, is_mir: bool) -> blake3::Hash {
        self.essence(is_mir).digest
    }

    fn essence(&self, is_mir: bool) -> Essence {
        let remembered = if is_mir {
            &self.digest_as_mir
        } else {
            &self.digest_as_ir
        };
        *remembered.get_or_init(|| self.compute_essence(is_mir))
    }

    /// A digest of every byte. `None` if other files may be read.
    pub fn exact_digest(&self) -> Option<blake3::Hash> {
        if may_include_files(self.bytes) {
            return None;
        }
        Some(self.hash())
    }

    pub fn hash(&self) -> blake3::Hash {
        *self.hash.get_or_init(|| blake3::hash(self.bytes))
    }

    /// Whether it has debug info. For BPF, llc copies lines from the files that this names.
    pub fn names_source_files(&self) -> bool {
        self.bytes.contains_str("!DIFile")
    }

    fn compute_essence(&self, is_mir: bool) -> Essence {
        match essence(self.bytes, is_mir) {
            Some(essence) => Essence {
                digest: blake3::keyed_hash(&ESSENCE_KEY, &essence),
                may_include_files: may_include_files(&essence),
            },
            None => Essence {
                digest: self.hash(),
                may_include_files: may_include_files(self.bytes),
            },
        }
    }
}

/// Whether the input may make llc read a file that no argument names.
fn may_include_files(bytes: &[u8]) -> bool {
    // Bitcode hides its strings, so it always may.
    if bytes.starts_with(BITCODE_MAGIC) || bytes.starts_with(WRAPPED_BITCODE_MAGIC) {
        return true;
    }
    let text = regex!(r"\\[0-9a-fA-F]{2}").replace_all(bytes, unescaped);
    let may_include = regex!(
        r"(?xi-u) \.(include|incbin)
                | \.(macro|irp|irpc)\b      # These can paste the directive together,
                | \.i[nclubdi]*\$           # and so can an operand of inline assembly,
                | \\[xu][0-9a-f]{2}         # and YAML has escapes of its own."
    );
    let is_bpf = || text.contains_str("\"bpf");
    may_include.is_match(&text) || (Input::new(&text).names_source_files() && is_bpf())
}

/// The byte that an escape of IR, such as `\2E`, stands for.
fn unescaped(escape: &Captures) -> [u8; 1] {
    let digits = escape[0][1..].to_str_lossy();
    [u8::from_str_radix(&digits, 16).unwrap_or_default()]
}

/// The input without what llc ignores. Here and below, `None` means "in doubt".
fn essence(bytes: &[u8], is_mir: bool) -> Option<Vec<u8>> {
    let is_binary = bytes.starts_with(BITCODE_MAGIC) || bytes.contains(&0);
    if is_binary {
        None
    } else if is_mir {
        mir_essence(bytes)
    } else {
        ir_essence(bytes)
    }
}

/// What becomes of one line.
#[derive(PartialEq)]
enum LineUse {
    Kept,
    Dropped,
}

/// The essence of an IR file, which is code from its first line to its last.
fn ir_essence(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut essence = Vec::new();
    for line in bytes.lines().map(without_trailing_blanks) {
        if fate_in_code(line)? == LineUse::Kept {
            essence.extend_from_slice(line);
            essence.push(b'\n');
        }
    }
    Some(essence)
}

/// Where a line of a MIR file stands. Such a file is YAML, with indented blocks of code in it:
///
/// ```text
/// name: f       Yaml, where `#` starts a comment
/// body: |       Yaml; the `|` opens a block
///               BeforeCode
///   bb.0:       Code { indent: 2 }, where `;` starts a comment
///     RET       Code { indent: 2 }
/// ...           Yaml
/// ```
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Yaml,
    BeforeCode,
    /// The block's first line sets its indentation, even if that line is a comment.
    Code {
        indent: usize,
    },
}

/// The essence of a MIR file.
fn mir_essence(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut essence = Vec::new();
    let mut region = Region::Yaml;
    for whole_line in bytes.lines() {
        let line = without_trailing_blanks(whole_line);
        if line.is_empty() && yaml_may_reject_blank(whole_line, region) {
            return None;
        }

        let previous = region;
        region = region_of(line, previous)?;
        if region != previous {
            // A comment can start or end a block, and that must show although it is dropped.
            // The input holds no NUL, so no text looks like this mark.
            essence.extend([0, u8::try_from(indentation(line)).ok()?]);
        }

        let fate = if region != Region::Yaml {
            fate_in_code(line)?
        } else if opens_block(line) {
            region = Region::BeforeCode;
            LineUse::Kept
        } else {
            fate_in_yaml(line)?
        };
        if fate == LineUse::Kept {
            essence.extend_from_slice(line);
            essence.push(b'\n');
        }
    }
    Some(essence)
}

/// Whether this line of nothing but blanks could be an error to YAML.
fn yaml_may_reject_blank(blanks: &[u8], region: Region) -> bool {
    blanks.contains(&b'\t') || (region == Region::BeforeCode && !blanks.is_empty())
}

/// The region of a line, given that of the line before it.
fn region_of(line: &[u8], previous: Region) -> Option<Region> {
    if line.is_empty() {
        return Some(previous);
    }
    let indent = indentation(line);
    match previous {
        Region::Yaml => Some(Region::Yaml),

        Region::BeforeCode if indent > 0 => Some(Region::Code { indent }),
        // The document ends, and the block was empty.
        Region::BeforeCode if line.starts_with(b"...") => Some(Region::Yaml),
        Region::BeforeCode => None,

        Region::Code { indent: least } if indent >= least => Some(previous),
        // Only a line in the first column is sure to end the block cleanly.
        Region::Code { .. } if indent == 0 => Some(Region::Yaml),
        Region::Code { .. } => None,
    }
}

/// Whether a line of YAML opens a block of code, as `body: |` and `--- |` do.
fn opens_block(line: &[u8]) -> bool {
    line.ends_with(b"|") && !line.starts_with(b" ") && !line.contains(&b'#')
}

/// Drops a comment in the first column of YAML.
fn fate_in_yaml(line: &[u8]) -> Option<LineUse> {
    if line.starts_with(b"#") && is_plain_comment(line, b'#') {
        return Some(LineUse::Dropped);
    }
    // After either of these, a `#` on the next line could be text.
    let may_open_other_block = line.contains(&b'|') || line.ends_with(b">");
    let is_unpaired = |quote| memchr::memchr_iter(quote, line).count() % 2 == 1;
    if may_open_other_block || is_unpaired(b'"') || is_unpaired(b'\'') {
        return None;
    }
    Some(LineUse::Kept)
}

/// Drops a blank line or a comment in IR or in machine instructions.
fn fate_in_code(line: &[u8]) -> Option<LineUse> {
    if line.is_empty() || is_plain_comment(line, b';') {
        return Some(LineUse::Dropped);
    }
    if may_run_on(line) {
        return None;
    }
    Some(LineUse::Kept)
}

/// Whether a string or a `/* */` comment may go on to the next line, where `;` would be text.
fn may_run_on(line: &[u8]) -> bool {
    let mut in_string = false;
    for at in memchr::memchr3_iter(b'"', b';', b'/', line) {
        let rest = &line[at..];
        if rest.starts_with(b"\"") {
            in_string = !in_string;
        } else if in_string {
            continue;
        } else if rest.starts_with(b";") {
            // The rest is a comment, unless a lone CR ends it early.
            return rest.contains(&b'\r');
        } else if let Some(comment) = rest.strip_prefix(b"/*") {
            let Some(length) = comment.find("*/") else {
                return true;
            };
            // A quote or `;` would mislead this scan, which goes on inside the comment.
            // After a star llc skips a character, so that `**/` ends nothing.
            if comment[..length].find_byteset(b"\";*").is_some() {
                return true;
            }
        }
    }
    in_string
}

/// Whether the line is a comment of printable ASCII. Other bytes might end it, or be an error.
fn is_plain_comment(line: &[u8], marker: u8) -> bool {
    if line.iter().find(|&&byte| !is_blank(byte)) != Some(&marker) {
        return false;
    }
    // Most of a test is comments. Without an early exit, this loop is vectorised.
    let mut is_plain = true;
    for &byte in line {
        is_plain &= matches!(byte, b' '..=b'~') | (byte == b'\t');
    }
    is_plain
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn without_trailing_blanks(line: &[u8]) -> &[u8] {
    match line.iter().rposition(|&byte| !is_blank(byte)) {
        Some(last) => &line[..=last],
        None => &[],
    }
}

/// The number of leading spaces. YAML does not indent with tabs.
fn indentation(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_same(is_mir: bool, a: &str, b: &str) -> bool {
        Input::new(a.as_bytes()).digest(is_mir) == Input::new(b.as_bytes()).digest(is_mir)
    }

    #[test]
    fn checks_do_not_change_the_digest() {
        assert!(is_same(
            false,
            "define void @f() {\n\n  ret void \n}\n",
            "; NOTE\ndefine void @f() {\n; A: \"\n  ret void\n}\n"
        ));
        assert!(is_same(
            true,
            "---\nbody: |\n  bb.0:\n    RET\n...\n",
            "# NOTE\n---\nbody: |\n  ; A: x\n  bb.0:\n    RET\n...\n"
        ));
    }

    #[test]
    fn what_only_looks_like_a_comment_does() {
        assert!(!is_same(
            false,
            "module asm \"a\n; b\n\"\n",
            "module asm \"a\n; c\n\"\n"
        ));
        assert!(!is_same(false, "/*\n; */ a\n", "/*\n; */ b\n"));
        assert!(!is_same(false, "/* **/\n; */ a\n", "/* **/\n; */ b\n"));
        assert!(!is_same(false, "; a\rb\n", "; a\rc\n"));
        assert!(!is_same(false, "#dbg_value(a)\n", "#dbg_value(b)\n"));
    }

    #[test]
    fn a_comment_that_breaks_yaml_does() {
        let valid = "body: |\n  bb.0:\n    RET\n";
        for broken in [
            "body: |\n  bb.0:\n# a\n    RET\n",
            "body: |\n    ; a\n  bb.0:\n    RET\n",
            "body: |\n  bb.0:\n; a\n    RET\n",
        ] {
            assert!(!is_same(true, valid, broken), "{broken}");
        }
    }

    #[test]
    fn input_that_includes_a_file_has_no_digest() {
        for input in [
            r#"module asm ".INCLUDE \22a.s\22""#,
            r#"module asm "\2Einc\62in \22a.s\22""#,
            r#"module asm ".irp x,lude\0A.inc\5Cx \22a.s\22\0A.endr""#,
            r#"call void asm ".in$(clude$) \22a.s\22", ""()"#,
            "target triple = \"bpfel\"\n!1 = !DIFile(filename: \"a.c\")",
        ] {
            assert_eq!(Input::new(input.as_bytes()).digest(false), None, "{input}");
        }
    }
}
