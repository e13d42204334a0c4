//! What the text of a suite's config files suggests, so that lit is started only where it matters.

use std::path::{Path, PathBuf};

/// The config files above one folder, nearest first.
pub struct Hints {
    texts: Vec<String>,
    /// The top of the suite.
    root: PathBuf,
    /// Whether a local config touches `excludes`, which it may fill in by any means.
    has_local_excludes: bool,
}

impl Hints {
    pub fn read(config_files: &[PathBuf]) -> Self {
        let mut texts = Vec::new();
        let mut has_local_excludes = false;
        for file in config_files {
            let bytes = std::fs::read(file).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let is_local = super::LOCAL_FILES.iter().any(|name| file.ends_with(name));
            has_local_excludes |= is_local && text.contains("excludes");
            texts.push(text);
        }
        let root = config_files.last().and_then(|file| file.parent());
        Hints {
            texts,
            root: root.map(Path::to_owned).unwrap_or_default(),
            has_local_excludes,
        }
    }

    /// Whether the configs seem to exclude this file, or not to list its suffix.
    pub fn may_leave_out(&self, path: &Path) -> bool {
        self.has_local_excludes || self.names_part_of(path) || self.lacks_suffix_of(path)
    }

    fn names_part_of(&self, path: &Path) -> bool {
        let parts = path.strip_prefix(&self.root).unwrap_or(path);
        let mut excluding = self.texts.iter().filter(|text| text.contains("excludes"));
        excluding.any(|text| {
            let mut names = parts.iter().map(|part| part.to_string_lossy());
            names.any(|name| quotes(text, &name))
        })
    }

    fn lacks_suffix_of(&self, path: &Path) -> bool {
        let suffix = format!(".{}", path.extension().unwrap_or_default().display());
        let nearest = self.texts.iter().find(|text| text.contains("suffixes"));
        nearest.is_some_and(|text| !quotes(text, &suffix))
    }
}

/// Whether the Python text has this string literal.
fn quotes(text: &str, value: &str) -> bool {
    text.contains(&format!("\"{value}\"")) || text.contains(&format!("'{value}'"))
}
