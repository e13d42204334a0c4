//! Reads and writes a case file. `testdata/golden/README.md` describes the format.

use std::collections::BTreeMap;

use regex::bytes::{Captures, regex};

const TITLE_MARK: &str = "==> ";
const NO_NEWLINE: &str = "‹no newline›\n";

/// What one llc command did. The texts are spelled as in the case file.
#[derive(Clone, Default)]
pub struct Recording {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: i32,
}

/// A case without its expected result, which is only ever compared as text.
#[derive(Clone, Default)]
pub struct Case {
    /// The description and the settings.
    header: String,
    /// The input files, by name.
    pub files: BTreeMap<String, String>,
    /// By llc's arguments.
    pub recordings: BTreeMap<String, Recording>,
}

impl Case {
    pub fn parse(text: &str) -> Case {
        let mut case = Case::default();
        let mut sections: Vec<(&str, String)> = Vec::new();
        for line in text.split_inclusive('\n') {
            if let Some(title) = line.strip_prefix(TITLE_MARK) {
                sections.push((title.trim_end(), String::new()));
            } else if let Some((_, body)) = sections.last_mut() {
                body.push_str(line);
            } else {
                case.header.push_str(line);
            }
        }
        for (title, body) in sections {
            let (kind, name) = title.split_once(' ').unwrap_or((title, ""));
            match kind {
                "file" => drop(case.files.insert(name.to_owned(), body)),
                "llc" => case.recording(name).stdout = body,
                "llc-stderr" => case.recording(name).stderr = body,
                "llc-exit" => case.recording(name).exit_code = body.trim().parse().unwrap(),
                "expect" => {}
                _ => panic!("unknown section `{title}`"),
            }
        }
        case
    }

    fn recording(&mut self, args: &str) -> &mut Recording {
        self.recordings.entry(args.to_owned()).or_default()
    }

    /// The value of the header's `name:` line.
    pub fn setting(&self, name: &str) -> &str {
        self.optional_setting(name)
            .unwrap_or_else(|| panic!("the case has no `{name}:` line"))
    }

    pub fn optional_setting(&self, name: &str) -> Option<&str> {
        let start = format!("{name}:");
        let mut lines = self.header.lines();
        Some(lines.find_map(|line| line.strip_prefix(&start))?.trim())
    }

    /// The case file, up to the expected result.
    pub fn render(&self) -> String {
        let mut text = self.header.clone();
        for (name, content) in &self.files {
            text += &section(&format!("file {name}"), content);
        }
        for (args, recording) in &self.recordings {
            text += &section(&format!("llc {args}"), &recording.stdout);
            if !recording.stderr.is_empty() {
                text += &section(&format!("llc-stderr {args}"), &recording.stderr);
            }
            if recording.exit_code != 0 {
                let code = format!("{}\n", recording.exit_code);
                text += &section(&format!("llc-exit {args}"), &code);
            }
        }
        text
    }
}

pub fn section(title: &str, body: &str) -> String {
    format!("{TITLE_MARK}{}\n{body}", title.trim_end())
}

/// Spells bytes as whole lines of text that git and editors leave alone.
pub fn spell(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace('\r', "‹0D›").replace('\0', "‹00›");
        for byte in chunk.invalid() {
            text += &format!("‹{byte:02X}›");
        }
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text += NO_NEWLINE;
    }
    text
}

/// The bytes that a section stands for.
pub fn unspell(text: &str) -> Vec<u8> {
    let text = text.strip_suffix(NO_NEWLINE).unwrap_or(text);
    let byte = |found: &Captures| {
        let digits = str::from_utf8(&found[1]).unwrap();
        [u8::from_str_radix(digits, 16).unwrap()]
    };
    regex!("‹([0-9A-F]{2})›")
        .replace_all(text.as_bytes(), byte)
        .into_owned()
}
