//! `.update-llc-checks.toml`: what a downstream fork adds without changing our code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::Memo;
use crate::target::registers::RegisterModel;
use crate::target::{Catalog, Target};

pub const FILE_NAME: &str = ".update-llc-checks.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The folder of the file, which its paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub text: String,
    pub llc: Option<PathBuf>,
    /// More command names that count as llc.
    pub tools: Vec<String>,
    pub features: Vec<String>,
    pub substitutions: BTreeMap<String, String>,
    exclude: Vec<Glob>,
    triple_aliases: BTreeMap<String, String>,
    target: Vec<Target>,
    registers: Vec<RegisterModel>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Glob(glob::Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        glob::Pattern::new(text.trim_end_matches('/')).map(Glob)
    }
}

impl Config {
    fn load(file: &Path) -> Result<Self> {
        let invalid = |place: String, cause: &str| {
            Diagnostic::error(format!("{}{place}: {cause}", file.display()))
                .help("correct the config file")
        };
        let text = std::fs::read_to_string(file)
            .map_err(|error| invalid(String::new(), &error.to_string()))?;
        let config: Config = toml::from_str(&text).map_err(|error| {
            let line = error.span().map(|span| {
                text.bytes()
                    .take(span.start)
                    .filter(|&byte| byte == b'\n')
                    .count()
                    + 1
            });
            invalid(
                line.map(|line| format!(":{line}")).unwrap_or_default(),
                error.message(),
            )
        })?;
        config.catalog().validate().map_err(|(pattern, cause)| {
            let line = text.lines().position(|line| line.contains(&pattern));
            invalid(
                line.map(|index| format!(":{}", index + 1))
                    .unwrap_or_default(),
                &cause,
            )
        })?;
        if config.substitutions.contains_key("") {
            return Err(invalid(String::new(), "a substitution has an empty name"));
        }
        Ok(Config {
            folder: file.parent().unwrap_or(file).to_owned(),
            text,
            ..config
        })
    }

    /// Whether `exclude` matches the test, an absolute path, or a folder above it.
    pub fn excludes(&self, test: &Path) -> bool {
        let options = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        let matches = |path: &Path| {
            self.exclude
                .iter()
                .any(|glob| glob.0.matches_path_with(path, options))
        };
        test.strip_prefix(&self.folder)
            .is_ok_and(|relative| relative.ancestors().any(matches))
    }

    pub fn catalog(&self) -> Catalog<'_> {
        Catalog {
            aliases: &self.triple_aliases,
            targets: &self.target,
            registers: &self.registers,
        }
    }
}

/// Finds the nearest config above each folder, and reads each file once.
#[derive(Default)]
pub struct Configs(Memo<PathBuf, Result<Arc<Config>>>);

impl Configs {
    pub fn for_folder(&self, folder: &Path) -> Result<Arc<Config>> {
        self.0.get(folder, || {
            let file = folder.join(FILE_NAME);
            match folder.parent() {
                _ if file.exists() => Config::load(&file).map(Arc::new),
                Some(parent) => self.for_folder(parent),
                None => Ok(Arc::default()),
            }
        })
    }
}
