//! Keeps the test's folder out of keys and entries, so that they serve another checkout too.
//!
//! For `opt -S %s`, the folder is in an argument, and comes back in the first lines of the output:
//!
//! ```text
//! ; ModuleID = '/home/me/llvm/test/a.ll'
//! source_filename = "/home/me/llvm/test/a.ll"
//! ```
//!
//! In those places a mark stands for it. Output with any other trace of it does not travel.

use std::path::Path;

use bstr::ByteSlice;
use regex::bytes::regex;

/// No text holds it, and so no output that travels.
const MARK: &str = "\x01";
/// In MIR, `--- |` comes before the two lines.
const HEADER_LINES: usize = 3;

/// The test's folder.
#[derive(Clone, Copy)]
pub struct Home<'a>(&'a str);

impl<'a> Home<'a> {
    /// `None` for a path that LLVM would print with escapes.
    pub fn of(folder: &'a Path) -> Option<Self> {
        let folder = folder.to_str()?;
        let is_plain = |c: char| matches!(c, ' '..='~') && !matches!(c, '"' | '\'' | '\\');
        (folder.len() > 1 && folder.chars().all(is_plain)).then_some(Home(folder))
    }

    pub fn path(self) -> &'a str {
        self.0
    }

    /// `None` if the argument names nothing below the folder.
    pub fn hidden_in_argument(self, arg: &str) -> Option<String> {
        let (before, after) = arg.split_once(self.0)?;
        // A program could resolve `..`, and print only a part of the folder.
        let is_below = after.starts_with('/') && !after.contains("..");
        is_below.then(|| format!("{before}{MARK}{after}"))
    }

    /// `None` if the module's first lines do not name the folder.
    pub fn hidden_in_module(self, module: &[u8]) -> Option<Vec<u8>> {
        replaced_in_header(module, self.0, MARK)
    }

    /// The output as it is stored for every folder. `None` if it may depend on this one.
    pub fn hidden_in_output(self, output: &[u8]) -> Option<Vec<u8>> {
        let is_binary = output.contains(&0) || output.contains_str(MARK);
        // LLVM puts hashes of the path into names and GUIDs.
        if is_binary || regex!(r"[0-9a-fA-F]{12}").is_match(output) {
            return None;
        }
        let hidden = self
            .hidden_in_module(output)
            .unwrap_or_else(|| output.to_vec());
        // A symbol can hold the path with other separators.
        let is_spelled =
            letters_and_digits(&hidden).contains_str(letters_and_digits(self.0.as_ref()));
        (!is_spelled).then_some(hidden)
    }

    /// The reverse of [`Home::hidden_in_output`].
    pub fn restored_in_output(self, output: Vec<u8>) -> Vec<u8> {
        replaced_in_header(&output, MARK, self.0).unwrap_or(output)
    }
}

fn letters_and_digits(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(u8::is_ascii_alphanumeric)
        .collect()
}

/// The module with another folder in the paths of its header. `None` if none starts with `old`.
fn replaced_in_header(module: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    let mut replaced = Vec::new();
    let mut is_changed = false;
    let mut header_length = 0;
    for line in module.lines_with_terminator().take(HEADER_LINES) {
        header_length += line.len();
        if let Some(opening) = regex!(r#"^ *(; ModuleID = '|source_filename = ")"#).find(line)
            && let Some(rest) = line[opening.end()..].strip_prefix(old.as_bytes())
            && rest.starts_with(b"/")
        {
            replaced.extend([opening.as_bytes(), new.as_bytes(), rest].concat());
            is_changed = true;
        } else {
            replaced.extend_from_slice(line);
        }
    }
    is_changed.then(|| [&replaced, &module[header_length..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(output: &str) -> Option<String> {
        let hidden = Home("/one/test").hidden_in_output(output.as_bytes())?;
        String::from_utf8(Home("/two").restored_in_output(hidden)).ok()
    }

    #[test]
    fn the_header_follows_the_test() {
        let module =
            "--- |\n  ; ModuleID = '/one/test/a.ll'\n  source_filename = \"/one/test/a.ll\"\n";
        assert_eq!(moved(module).unwrap(), module.replace("/one/test", "/two"));
        assert_eq!(moved("\t.file \"a.ll\"\n").unwrap(), "\t.file \"a.ll\"\n");
    }

    #[test]
    fn any_other_trace_of_the_folder_stays_behind() {
        for output in [
            "\t.file \"/one/test/a.ll\"\n",
            "__sinit_one_test_a:\n",
            "\t.pseudoprobe 6699318081062747564 1 0 0\n",
            "\x7fELF\0",
        ] {
            assert_eq!(moved(output), None, "{output}");
        }
    }
}
