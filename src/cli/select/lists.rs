//! Reads the files that name tests: `@list` arguments, and the text of lit's reports.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::support::diagnostic::{Diagnostic, Result};

/// The arguments, with each `@list` replaced by its lines, and each name of lit's by its path.
pub fn expand(arguments: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for argument in arguments {
        let Some(list) = list_named_by(argument) else {
            paths.push(argument.clone());
            continue;
        };
        for line in read_text(list, "list")?.lines().map(str::trim) {
            if !line.is_empty() && !line.starts_with('#') {
                paths.push(PathBuf::from(line));
            }
        }
    }
    super::lit_names::resolve(paths)
}

/// The `list` of `@list`, unless a file has that very name.
fn list_named_by(argument: &Path) -> Option<&Path> {
    let list = argument.to_str()?.strip_prefix('@')?;
    if argument.exists() {
        return None;
    }
    Some(Path::new(list))
}

/// Reads a file as text; `-` is standard input. `what` is its kind, for messages.
pub fn read_text(path: &Path, what: &str) -> Result<String> {
    let name = path.display();
    let bytes = read_bytes(path).map_err(|error| {
        Diagnostic::error(format!("cannot read the {what} {name}: {error}")).help("check the path")
    })?;
    if bytes.contains(&0) {
        let message = format!("the {what} {name} is binary or UTF-16");
        return Err(Diagnostic::error(message).help("save it as UTF-8"));
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new("-") {
        return std::fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}
