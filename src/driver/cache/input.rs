//! A command's input, and a digest of it that ignores the comments which cannot alter the output.

use std::sync::OnceLock;

use bstr::ByteSlice;

#[derive(Default)]
pub struct Input<'a> {
    bytes: &'a [u8],
    /// As IR and as MIR. A test's RUN lines share them.
    digests: [OnceLock<Option<blake3::Hash>>; 2],
}

/// Where a line of a MIR file stands.
#[derive(Clone, Copy, PartialEq)]
enum Region {
    Yaml,
    /// After a `|`, before the line that sets the text's indentation.
    Opening,
    /// In IR or a function body with this indentation.
    Text(usize),
}

fn is_plain_comment(line: &[u8], marker: u8) -> bool {
    let is_plain =
        |plain: bool, &byte: &u8| plain & ((byte.wrapping_sub(b' ') < 95) | (byte == b'\t'));
    line.iter().find(|&&byte| byte != b' ' && byte != b'\t') == Some(&marker)
        && line.iter().fold(true, is_plain)
}

/// Whether a string or a block comment goes on to the next line, where `;` would be no comment.
fn continues(line: &[u8]) -> bool {
    let mut in_string = false;
    for at in memchr::memchr3_iter(b'"', b';', b'/', line) {
        match line[at] {
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b';' => return line[at..].contains(&b'\r'),
            _ if line[at..].starts_with(b"/*") => {
                let comment = line[at + 2..]
                    .find("*/")
                    .map(|length| &line[at..at + 2 + length]);
                if comment.is_none_or(|comment| comment.find_byteset(b"\";").is_some()) {
                    return true;
                }
            }
            _ => {}
        }
    }
    in_string
}

/// The input less its comment lines, blank lines and trailing blanks; `None` if they may matter.
fn essence(bytes: &[u8], is_mir: bool) -> Option<Vec<u8>> {
    if bytes.starts_with(b"BC\xc0\xde") || bytes.contains(&0) {
        return None;
    }
    let mut kept = Vec::new();
    let mut place = if is_mir {
        Region::Yaml
    } else {
        Region::Text(0)
    };
    for full_line in bytes.lines() {
        let line = &full_line[..full_line
            .iter()
            .rposition(|&byte| byte != b' ' && byte != b'\t')
            .map_or(0, |last| last + 1)];
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        let next = match place {
            // YAML rejects some blank lines here, and some with a tab anywhere.
            _ if is_mir && line.is_empty() && full_line.contains(&b'\t') => return None,
            Region::Opening if line.is_empty() && !full_line.is_empty() => return None,
            _ if line.is_empty() => place,
            Region::Opening if indent == 0 && !line.starts_with(b"...") => return None,
            Region::Opening if indent == 0 => Region::Yaml,
            Region::Opening => Region::Text(indent),
            Region::Text(least) if indent < least => Region::Yaml,
            _ => place,
        };
        if next != place {
            kept.extend([
                0,
                if next == Region::Yaml {
                    0
                } else {
                    u8::try_from(indent).ok()?
                },
            ]);
            // Only a comment in the first column is sure to end the text cleanly.
            if next == Region::Yaml && indent > 0 {
                return None;
            }
            place = next;
        }
        match place {
            Region::Yaml if line.starts_with(b"#") && is_plain_comment(line, b'#') => continue,
            Region::Yaml
                if line.ends_with(b"|") && !line.starts_with(b" ") && !line.contains(&b'#') =>
            {
                place = Region::Opening
            }
            Region::Yaml if line.contains(&b'|') || line.ends_with(b">") => return None,
            Region::Yaml
                if [b'"', b'\'']
                    .iter()
                    .any(|&quote| memchr::memchr_iter(quote, line).count() % 2 == 1) =>
            {
                return None;
            }
            Region::Yaml => {}
            _ if line.is_empty() || is_plain_comment(line, b';') => continue,
            _ if continues(line) => return None,
            _ => {}
        }
        kept.extend_from_slice(line);
        kept.push(b'\n');
    }
    Some(kept)
}

/// Whether inline assembly may read a file that no argument names.
fn includes_files(bytes: &[u8]) -> bool {
    // Bitcode hides its strings.
    bytes.starts_with(b"BC\xc0\xde")
        || bytes.starts_with(b"\xde\xc0\x17\x0b")
        || regex::bytes::regex!(r"(?i-u)\.inc(lude|bin)").is_match(bytes)
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Input {
            bytes,
            digests: Default::default(),
        }
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// `None` if the input does not determine the output.
    pub fn exact_digest(&self) -> Option<blake3::Hash> {
        (!includes_files(self.bytes)).then(|| blake3::hash(self.bytes))
    }

    /// `None` if the input does not determine the output.
    pub fn digest(&self, is_mir: bool) -> Option<blake3::Hash> {
        *self.digests[usize::from(is_mir)].get_or_init(|| match essence(self.bytes, is_mir) {
            Some(kept) => (!includes_files(&kept)).then(|| blake3::keyed_hash(&[1; 32], &kept)),
            None => self.exact_digest(),
        })
    }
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
        assert_eq!(
            Input::new(br#"module asm ".INCLUDE \22a.s\22""#).digest(false),
            None
        );
    }
}
