//! Finds llc and the tools beside it, and asks llc what it is.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Driver;
use super::cache::Input;
use super::checkout::Checkout;
use super::process::Invocation;
use crate::config::Config;
use crate::lit::condition::Features;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::Memo;
use crate::target::release::Release;
use regex::regex;

const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Toolchain {
    pub llc: Result<PathBuf>,
    /// As in `21.1.8`.
    pub version: Option<String>,
    /// Set if llc is not the release that the checkout holds.
    pub mismatch: Option<Diagnostic>,
    pub has_assertions: bool,
    pub default_triple: Option<String>,
    targets: Vec<String>,
    /// Whether `--llc-binary` chose it, so that it also stands in for `--tool`.
    is_forced: bool,
    tools: Memo<String, Option<PathBuf>>,
}

fn locate(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}

fn newest_versioned(name: &str) -> Option<PathBuf> {
    (10..100)
        .rev()
        .find_map(|release| locate(format!("{name}-{release}")))
}

fn find_llc(
    flag: Option<&Path>,
    configured: Option<&Path>,
    checkout: Option<&Checkout>,
) -> Result<PathBuf> {
    let variable = std::env::var_os("LLC")
        .filter(|value| !value.is_empty())
        .map(PathBuf::from);
    let choices = [
        (flag, "--llc-binary"),
        (variable.as_deref(), "$LLC"),
        (configured, "the config file"),
    ];
    if let Some((path, origin)) = choices
        .into_iter()
        .find_map(|(path, origin)| Some((path?, origin)))
    {
        return locate(path).ok_or_else(|| {
            Diagnostic::error(format!(
                "cannot run `{}`, the llc from {origin}: no such executable",
                path.display()
            ))
            .help("build llc, or correct the path")
        });
    }
    let found = checkout
        .and_then(Checkout::built_llc)
        .or_else(|| locate("llc"))
        .or_else(|| newest_versioned("llc"));
    found.ok_or_else(|| {
        Diagnostic::error("cannot find llc in the checkout's build*/bin or on PATH")
            .help("build or install llc, or pass --llc-binary PATH")
    })
}

fn ask_version(driver: &Driver, llc: &Path) -> Option<String> {
    let nothing = Input::default();
    let invocation = Invocation::new(llc, vec!["--version".into()], &nothing);
    let finished = driver
        .run_within(&invocation, driver.timeout.min(VERSION_TIMEOUT))
        .ok()?;
    Some(String::from_utf8_lossy(&finished.stdout).into_owned())
}

impl Toolchain {
    fn new(
        driver: &Driver,
        flag: Option<&Path>,
        configured: Option<&Path>,
        checkout: Option<&Checkout>,
    ) -> Self {
        let llc = find_llc(flag, configured, checkout);
        let report = llc
            .as_ref()
            .ok()
            .and_then(|llc| ask_version(driver, llc))
            .unwrap_or_default();
        let (about, targets) = report
            .split_once("Registered Targets:")
            .unwrap_or((&report, ""));
        let mut toolchain = Toolchain {
            llc,
            version: regex!(r"LLVM version ([0-9][^ \r\n]*)")
                .captures(about)
                .map(|found| found[1].to_owned()),
            mismatch: None,
            default_triple: regex!(r"Default target: (\S+)")
                .captures(about)
                .map(|found| found[1].to_owned()),
            has_assertions: about.contains("with assertions"),
            targets: targets
                .lines()
                .filter_map(|line| Some(line.split_once(" - ")?.0.trim().to_owned()))
                .collect(),
            is_forced: flag.is_some(),
            tools: Memo::default(),
        };
        let releases = checkout
            .and_then(Checkout::llvm_release)
            .zip(toolchain.major_version());
        toolchain.mismatch = releases.filter(|(sources, llc)| sources != llc).map(|(sources, llc)| {
            Diagnostic::warning(format!("the checkout is LLVM {sources}, but llc is version {llc}"))
                .help("build llc from this checkout, or pass --llc-binary; another release rewrites many tests")
        });
        toolchain
    }

    fn major_version(&self) -> Option<u32> {
        self.version
            .as_ref()?
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    }

    pub fn release(&self) -> Release {
        self.major_version().map_or(Release::NEWEST, Release)
    }

    pub fn features(&self, config: &Config) -> Features {
        let registered = self.targets.iter().map(|name| {
            let target = config.catalog().target(name, false);
            format!(
                "{}-registered-target",
                if target.is_fallback() {
                    name
                } else {
                    &target.name
                }
            )
        });
        let assertions = self.has_assertions.then(|| "asserts".to_owned());
        Features(
            registered
                .chain(assertions)
                .chain(config.features.iter().cloned())
                .collect(),
        )
    }

    /// The same name with llc's version suffix, then the plain one, in each folder that belongs to llc.
    fn beside_llc(&self, name: &str) -> Option<PathBuf> {
        let llc = self.llc.as_ref().ok()?;
        let suffix = llc
            .file_name()?
            .to_str()
            .and_then(|file| file.strip_prefix("llc-"));
        let versioned =
            suffix.and_then(|suffix| locate(llc.with_file_name(format!("{name}-{suffix}"))));
        let real = llc.canonicalize().ok()?;
        // A versioned llc may share its folder with another release's plain names.
        let mut folders = [llc.parent()?.to_owned(), real.parent()?.to_owned()];
        folders.rotate_left(usize::from(suffix.is_some()));
        let packaged = real.parent()?.with_file_name("libexec").join("llvm");
        versioned.or_else(|| {
            folders
                .into_iter()
                .chain([packaged])
                .find_map(|folder| locate(folder.join(name)))
        })
    }

    /// A tool beside llc, or else on PATH.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.tools.get(name, || {
            let same_release = || locate(format!("{name}-{}", self.major_version()?));
            self.beside_llc(name)
                .or_else(|| locate(name))
                .or_else(same_release)
        })
    }

    /// The program for a RUN line's command name.
    pub fn program(&self, name: &str, counts_as_llc: bool) -> Result<PathBuf> {
        if name == "llc" || (counts_as_llc && self.is_forced) {
            return self.llc.clone();
        }
        self.find(name)
            .or_else(|| self.llc.clone().ok().filter(|_| counts_as_llc))
            .ok_or_else(|| {
                Diagnostic::error(format!("cannot find `{name}` beside llc or on PATH")).help(
                    match name.contains('%') {
                        true => "define it under `[substitutions]` in .update-llc-checks.toml",
                        false => "build or install it",
                    },
                )
            })
    }
}

/// The toolchain of each test. Most batches have one.
#[derive(Default)]
pub struct Toolchains {
    flag: Option<PathBuf>,
    checkouts: Memo<PathBuf, Option<Checkout>>,
    by_origin: Memo<(Option<PathBuf>, Option<Checkout>), Arc<Toolchain>>,
}

impl Toolchains {
    pub fn new(flag: Option<PathBuf>) -> Self {
        Toolchains {
            flag,
            ..Toolchains::default()
        }
    }

    pub fn checkout(&self, folder: &Path) -> Option<Checkout> {
        self.checkouts.get(folder, || Checkout::holding(folder))
    }

    pub fn for_folder(&self, driver: &Driver, folder: &Path, config: &Config) -> Arc<Toolchain> {
        // A bare name is looked up on PATH; anything else is relative to the config file.
        let resolve = |llc: &PathBuf| {
            if llc.components().count() > 1 {
                config.folder.join(llc)
            } else {
                llc.clone()
            }
        };
        let origin = (config.llc.as_ref().map(resolve), self.checkout(folder));
        let create = || {
            Toolchain::new(
                driver,
                self.flag.as_deref(),
                origin.0.as_deref(),
                origin.1.as_ref(),
            )
        };
        self.by_origin.get(&origin, || Arc::new(create()))
    }
}
