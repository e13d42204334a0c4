//! Reads from llc's messages what it does not know.

use regex::{Regex, regex};

use super::keys::key_of_empty_line;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameKind {
    Feature,
    Processor,
    Pass,
}

#[derive(Clone, PartialEq, Eq)]
pub struct RejectedOption {
    /// `llc`, `opt` and so on. Another tool may know an option of the same name.
    pub tool: String,
    /// Without its dashes and its value.
    pub name: String,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Unknown {
    Option(RejectedOption),
    /// A feature has no sign here.
    Name(NameKind, String),
    /// A MIR key at which llc reports an error. It may have a value.
    Key(String),
}

fn rejected_option(line: &str, is_llvm_tool: fn(&str) -> bool) -> Option<RejectedOption> {
    let rejection =
        regex!(r"([^\s/\\]+?)(?:-[0-9]+)?(?:\.exe)?: Unknown command line argument '--?([^'=]+)");
    let (_, [program, name]) = rejection.captures(line)?.extract();
    // A saved llc, or a fork's, may have any name.
    let tool = if is_llvm_tool(program) {
        program
    } else {
        "llc"
    };
    Some(RejectedOption {
        tool: tool.to_owned(),
        name: name.to_owned(),
    })
}

/// All that these lines of llc's standard error complain of.
pub fn unknown_in(said: &[String], is_llvm_tool: fn(&str) -> bool) -> Vec<Unknown> {
    let names = [
        (
            NameKind::Feature,
            regex!(r"'[-+]?([^']+)' is not a recognized feature"),
        ),
        (
            NameKind::Processor,
            regex!(r"'([^']+)' is not a recognized processor"),
        ),
        (
            NameKind::Pass,
            regex!(r#""([^"]+)" pass is not registered"#),
        ),
        (NameKind::Pass, regex!(r"run-pass (\S+) is not registered")),
        (
            NameKind::Pass,
            regex!(r"unknown (?:[a-z ]+ )?pass (?:name )?'([^']+)'"),
        ),
    ];
    let mut all = Vec::new();
    for (index, line) in said.iter().enumerate() {
        let name = |pattern: &Regex| Some(pattern.captures(line)?[1].to_owned());
        all.extend(rejected_option(line, is_llvm_tool).map(Unknown::Option));
        for (kind, pattern) in names {
            all.extend(name(pattern).map(|name| Unknown::Name(kind, name)));
        }
        all.extend(name(regex!(r"unknown key '([^']+)'")).map(Unknown::Key));
        // Below its error, llc quotes the line.
        let follows_error = index > 0 && said[index - 1].contains("error:");
        let key = key_of_empty_line(line).filter(|_| follows_error);
        all.extend(key.map(|key| Unknown::Key(key.to_owned())));
    }
    all
}
