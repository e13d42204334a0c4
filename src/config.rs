//! `.update-llc-checks.toml`: what a downstream fork adds without changing our code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::Memo;
use crate::target::metrics::MetricRules;
use crate::target::registers::RegisterModel;
use crate::target::{Catalog, Target};

pub const FILE_NAME: &str = ".update-llc-checks.toml";

/// The keys of the file, which `docs/configuration.md` explains.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The folder of the file, which its paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The file as it was read.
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
    metrics: Vec<MetricRules>,
}

/// An `exclude` pattern. A folder may be written with a closing slash.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Glob(glob::Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        glob::Pattern::new(text.trim_end_matches('/')).map(Glob)
    }
}

/// An error in a config file. `line` counts from 1.
fn invalid(file: &Path, line: Option<usize>, cause: &str) -> Diagnostic {
    let file = file.display();
    let message = match line {
        Some(line) => format!("{file}:{line}: {cause}"),
        None => format!("{file}: {cause}"),
    };
    Diagnostic::error(message).help("correct the config file")
}

/// The number of the line that holds this byte.
fn line_number(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|&byte| byte == b'\n').count() + 1
}

impl Config {
    /// Reads a config file, and makes sure that all of it can be used.
    fn load(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file)
            .map_err(|error| invalid(file, None, &error.to_string()))?;
        let config: Config = toml::from_str(&text).map_err(|error| {
            let line = error.span().map(|span| line_number(&text, span.start));
            invalid(file, line, error.message())
        })?;
        if let Err(error) = config.catalog().validate() {
            // A parsed pattern has no span, so look for its text.
            let index = text.lines().position(|line| line.contains(&error.pattern));
            return Err(invalid(file, index.map(|index| index + 1), &error.cause));
        }
        if config.substitutions.contains_key("") {
            return Err(invalid(file, None, "a substitution has an empty name"));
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

    /// The targets and register models that hold under this config.
    pub fn catalog(&self) -> Catalog<'_> {
        Catalog {
            aliases: &self.triple_aliases,
            targets: &self.target,
            registers: &self.registers,
            metrics: &self.metrics,
        }
    }
}

/// Finds the nearest config above each folder, and reads each file once.
#[derive(Default)]
pub struct Configs(Memo<PathBuf, Result<Arc<Config>>>);

impl Configs {
    /// The config of this folder or the nearest above it; an empty one if there is none.
    pub fn for_folder(&self, folder: &Path) -> Result<Arc<Config>> {
        self.0.get(folder, || {
            let file = folder.join(FILE_NAME);
            if file.exists() {
                return Config::load(&file).map(Arc::new);
            }
            match folder.parent() {
                Some(parent) => self.for_folder(parent),
                None => Ok(Arc::default()),
            }
        })
    }
}
