//! Finds llc and the tools that go with it, and asks llc what it is.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bstr::ByteSlice;
use regex::{Regex, regex};

use super::Driver;
use super::build::Build;
use super::cache::Input;
use super::checkout::Checkout;
use super::process::Invocation;
use crate::config::Config;
use crate::lit::condition::Features;
use crate::lit::directives;
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::memo::Memo;
use crate::target::release::Release;

const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// What llc calls itself in `--help`.
pub const LLC_TITLE: &str = "llvm system compiler";

/// LLVM's tools whose names do not start with `llvm-`.
const TOOLS_WITHOUT_PREFIX: &str = "\
    FileCheck bugpoint count dsymutil llc lli not obj2yaml opt sancov sanstats split-file \
    verify-uselistorder yaml2obj";

/// These only pass text on, or judge it.
const TEST_HELPERS: [&str; 4] = ["FileCheck", "count", "not", "split-file"];

/// Whether a command must come from llc's own build, as opposed to `sed` or `grep`.
pub fn is_llvm_tool(name: &str) -> bool {
    let is_listed = TOOLS_WITHOUT_PREFIX.split(' ').any(|tool| tool == name);
    // A name such as `llvm-mc-17` asks for an installed release.
    is_listed || regex!(r"^llvm(-[a-z][a-z0-9]*)+$").is_match(name)
}

/// The tools of LLVM's whose output can end up in this test's checks.
pub fn tools_behind_checks(test: &[u8]) -> BTreeSet<String> {
    let commands = directives::command_text(test);
    let words = commands.split(|c: char| c.is_whitespace() || "|;&".contains(c));
    let tools = words.filter(|word| is_llvm_tool(word) && !TEST_HELPERS.contains(word));
    tools.map(str::to_owned).collect()
}

/// The toolchain of each test. Most batches have one.
#[derive(Default)]
pub struct Toolchains {
    /// From `--llc-binary`.
    flag: Option<PathBuf>,
    checkouts: Memo<PathBuf, Option<Checkout>>,
    by_origin: Memo<Origin, Arc<Toolchain>>,
}

/// What a test's place says about the llc to use.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Origin {
    configured_llc: Option<PathBuf>,
    checkout: Option<Checkout>,
}

impl Toolchains {
    pub fn new(flag: Option<PathBuf>) -> Self {
        Toolchains {
            flag,
            ..Toolchains::default()
        }
    }

    /// The checkout that holds an absolute folder.
    pub fn checkout(&self, folder: &Path) -> Option<Checkout> {
        self.checkouts.get(folder, || Checkout::holding(folder))
    }

    /// The toolchain for the tests in an absolute folder.
    pub fn for_folder(&self, driver: &Driver, folder: &Path, config: &Config) -> Arc<Toolchain> {
        let origin = Origin {
            configured_llc: configured_llc(config),
            checkout: self.checkout(folder),
        };
        let create = || Arc::new(Toolchain::new(driver, self.flag.as_deref(), &origin));
        self.by_origin.get(&origin, create)
    }
}

/// One llc, what it says of itself, and the tools that go with it.
pub struct Toolchain {
    pub llc: Result<PathBuf>,
    /// Whether the user has named the llc: by a flag, in `$LLC` or in the config file.
    pub is_named: bool,
    /// What `llc --version` prints.
    pub report: String,
    /// What supplies LLVM's tools: llc's own build, or else the checkout's.
    pub build: Option<Build>,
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
    /// For each tool that was asked, whether it is of another release.
    foreign_tools: Memo<PathBuf, bool>,
    outdated_tools: Memo<String, Option<Diagnostic>>,
    lit: OnceLock<Option<PathBuf>>,
}

impl Toolchain {
    /// Finds llc and reads its `--version`. A missing llc is an error only for those who need it.
    fn new(driver: &Driver, flag: Option<&Path>, origin: &Origin) -> Self {
        let named = named_llc(flag, origin);
        let is_named = named.is_some();
        let of_checkout = || origin.checkout.as_ref().and_then(Checkout::build);
        let of_llc = |llc: &Result<PathBuf>| Build::of_program(llc.as_ref().ok()?);
        let (build, llc) = if let Some(llc) = named {
            (of_llc(&llc).or_else(of_checkout), llc)
        } else if let Some(build) = of_checkout() {
            let llc = build.tool("llc").ok_or_else(|| build.lacks("llc"));
            (Some(build), llc)
        } else {
            let llc = llc_on_path();
            (of_llc(&llc), llc)
        };
        let report = match &llc {
            Ok(llc) => ask_version(driver, llc),
            Err(_) => String::new(),
        };
        let sections = report.split_once("Registered Targets:");
        let (about, targets) = sections.unwrap_or((&report, ""));
        let version = version_in(about);
        Toolchain {
            llc,
            is_named,
            build,
            mismatch: mismatch(origin.checkout.as_ref(), version.as_deref()),
            version,
            default_triple: captured(regex!(r"Default target: (\S+)"), about),
            has_assertions: about.contains("with assertions"),
            targets: targets.lines().filter_map(target_name).collect(),
            is_forced: flag.is_some(),
            tools: Memo::default(),
            foreign_tools: Memo::default(),
            outdated_tools: Memo::default(),
            lit: OnceLock::new(),
            report,
        }
    }

    /// The error for a tool of the build that is older than its sources. If the user has named
    /// the llc, all tools are taken as they are.
    pub fn outdated(&self, tool: &str, driver: &Driver) -> Option<Diagnostic> {
        let build = self.build.as_ref().filter(|_| !self.is_named)?;
        self.outdated_tools.get(tool, || {
            build.tool(tool)?;
            build.outdated(tool, driver.cache.as_ref())
        })
    }

    fn major_version(&self) -> Option<u32> {
        major_of(self.version.as_ref()?)
    }

    /// llc's release. One that does not tell counts as the newest.
    pub fn release(&self) -> Release {
        self.major_version().map_or(Release::NEWEST, Release)
    }

    /// What lit would offer to `REQUIRES:` and `%if` with this llc.
    pub fn features(&self, config: &Config) -> Features {
        let mut features = Vec::new();
        for llc_name in &self.targets {
            let target = config.catalog().target(llc_name, false);
            let name = if target.is_fallback() {
                llc_name
            } else {
                &target.name
            };
            features.push(format!("{name}-registered-target"));
        }
        if self.has_assertions {
            features.push("asserts".to_owned());
        }
        features.extend(config.features.iter().cloned());
        Features(features.into_iter().collect())
    }

    /// The program for a RUN line's command name.
    pub fn program(&self, name: &str, counts_as_llc: bool) -> Result<PathBuf> {
        if name == "llc" || (counts_as_llc && self.is_forced) {
            return self.llc.clone();
        }
        if let Some(program) = self.find(name) {
            return Ok(program);
        }
        if is_llvm_tool(name) {
            return Err(self.lacks(name));
        }
        if counts_as_llc && self.llc.is_ok() {
            return self.llc.clone();
        }
        let help = if name.contains('%') {
            "define it under `[substitutions]` in .update-llc-checks.toml"
        } else {
            "build or install it"
        };
        Err(Diagnostic::error(format!("cannot find `{name}` beside llc or on PATH")).help(help))
    }

    /// The error for one of LLVM's tools. It is the same for every test.
    fn lacks(&self, tool: &str) -> Diagnostic {
        if let Some(build) = &self.build {
            return build.lacks(tool);
        }
        let wanted = match self.major_version() {
            Some(release) => format!("LLVM {release}'s `{tool}`"),
            None => format!("`{tool}`"),
        };
        Diagnostic::error(format!("cannot find {wanted} beside llc or on PATH"))
            .help("build or install it")
            .said_once()
    }

    /// The lit to run. A build's own comes first, since it knows where the site configs are.
    pub fn lit(&self) -> Option<PathBuf> {
        let find = || {
            self.beside_llc("llvm-lit")
                .or_else(|| self.build.as_ref()?.tool("llvm-lit"))
                .or_else(|| locate("lit"))
                .or_else(|| locate("llvm-lit"))
        };
        self.lit.get_or_init(find).clone()
    }

    /// The program of this name. If there is a build, none of LLVM's tools comes from PATH.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.tools.get(name, || {
            let fits = |tool: &PathBuf| !is_llvm_tool(name) || !self.is_of_another_release(tool);
            let own = self.own_tool(name);
            if self.build.is_some() && is_llvm_tool(name) {
                return own;
            }
            own.or_else(|| locate(name).filter(fits))
                .or_else(|| locate(format!("{name}-{}", self.major_version()?)))
        })
    }

    /// Whether a tool says so. One that was installed with llc is not asked.
    fn is_of_another_release(&self, tool: &Path) -> bool {
        let real_folder = |path: &Path| Some(dunce::canonicalize(path).ok()?.parent()?.to_owned());
        let Some(home) = self.llc.as_deref().ok().and_then(real_folder) else {
            return false;
        };
        if real_folder(tool).is_some_and(|it| it == home || it == test_tools_folder(&home)) {
            return false;
        }
        let Some(own) = self.major_version() else {
            return false;
        };
        self.foreign_tools.get(tool, || {
            let report = ask_version(&Driver::new(VERSION_TIMEOUT, None, false), tool);
            let release = version_in(&report).and_then(|version| major_of(&version));
            release.is_some_and(|release| release != own)
        })
    }

    /// Whether llc's folders or its build have a program of this name. None is started.
    pub fn comes_with(&self, name: &str) -> bool {
        let in_build = || self.build.as_ref()?.tool(name);
        self.beside_llc(name).or_else(in_build).is_some()
    }

    /// A tool that comes with llc or with its build, unlike one on PATH.
    pub fn own_tool(&self, name: &str) -> Option<PathBuf> {
        let fits = |tool: &PathBuf| !is_llvm_tool(name) || !self.is_of_another_release(tool);
        let beside = self.beside_llc(name).filter(fits);
        beside.or_else(|| self.build.as_ref()?.tool(name))
    }

    /// A tool in one of the folders that belong to llc.
    pub fn beside_llc(&self, name: &str) -> Option<PathBuf> {
        let llc = self.llc.as_ref().ok()?;
        let real_llc = dunce::canonicalize(llc).ok()?;
        let (folder, real_folder) = (llc.parent()?, real_llc.parent()?);
        let llc_name = llc.file_name()?.to_str().unwrap_or_default();

        let mut candidates = match llc_name.strip_prefix("llc-") {
            // `llc-21` may share its folder with another release's plain names, so they come last.
            Some(suffix) => vec![
                folder.join(format!("{name}-{suffix}")),
                real_folder.join(name),
                folder.join(name),
            ],
            None => vec![folder.join(name), real_folder.join(name)],
        };
        candidates.push(test_tools_folder(real_folder).join(name));
        candidates.into_iter().find_map(locate)
    }
}

/// Where some packages keep FileCheck and the like, given the folder of their llc.
fn test_tools_folder(bin: &Path) -> PathBuf {
    bin.with_file_name("libexec").join("llvm")
}

/// The absolute path of a program that can be run. A bare name is looked up on PATH.
fn locate(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}

/// The config file's llc. Anything but a bare name is relative to that file.
fn configured_llc(config: &Config) -> Option<PathBuf> {
    let llc = config.llc.as_ref()?;
    if llc.components().count() > 1 {
        return Some(config.folder.join(llc));
    }
    Some(llc.clone())
}

/// The llc that the user has named, if any.
fn named_llc(flag: Option<&Path>, origin: &Origin) -> Option<Result<PathBuf>> {
    if let Some(llc) = flag {
        return Some(chosen_llc(llc, "--llc-binary"));
    }
    if let Some(llc) = std::env::var_os("LLC").filter(|value| !value.is_empty()) {
        return Some(chosen_llc(Path::new(&llc), "$LLC"));
    }
    let llc = origin.configured_llc.as_ref()?;
    Some(chosen_llc(llc, "the config file"))
}

/// `llc`, or else the newest `llc-N`.
fn llc_on_path() -> Result<PathBuf> {
    locate("llc").or_else(newest_versioned_llc).ok_or_else(|| {
        Diagnostic::error("cannot find llc in a build of the checkout or on PATH")
            .help("build or install llc, or pass --llc-binary PATH")
    })
}

/// An llc that the user has named in `source`. No other stands in for it.
fn chosen_llc(llc: &Path, source: &str) -> Result<PathBuf> {
    locate(llc).ok_or_else(|| {
        let llc = llc.display();
        let message = format!("cannot run `{llc}`, the llc from {source}: no such executable");
        Diagnostic::error(message).help("build llc, or correct the path")
    })
}

fn newest_versioned_llc() -> Option<PathBuf> {
    let mut newest_first = (10..100).rev();
    newest_first.find_map(|release| locate(format!("llc-{release}")))
}

/// What a tool prints for `--version`; nothing if it cannot be started.
fn ask_version(driver: &Driver, tool: &Path) -> String {
    let nothing = Input::default();
    let invocation = Invocation::new(tool, vec!["--version".into()], &nothing);
    match driver.run_within(&invocation, driver.timeout.min(VERSION_TIMEOUT)) {
        Ok(finished) => String::from_utf8_lossy(&finished.stdout).into_owned(),
        Err(_) => String::new(),
    }
}

/// Refuses another program, or an llc that cannot start. Other tools have the same `--version`.
pub fn ensure_is_llc(driver: &Driver, program: &Path) -> Result<()> {
    let nothing = Input::default();
    let invocation = Invocation::new(program, vec!["--help".into()], &nothing);
    let said = match driver.run_within(&invocation, driver.timeout.min(VERSION_TIMEOUT)) {
        Ok(finished) if finished.stdout.contains_str(LLC_TITLE) => return Ok(()),
        Ok(finished) => String::from_utf8_lossy(&finished.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    let message = format!("`{}` is no llc, or cannot start", program.display());
    let help = "name an llc that answers --help; --save-baseline keeps one with its libraries";
    Err(Diagnostic::error(message)
        .details(said.lines().take(3))
        .help(help))
}

/// `21.1.8`, from what a tool prints for `--version`.
fn version_in(report: &str) -> Option<String> {
    captured(regex!(r"LLVM version ([0-9][^ \r\n]*)"), report)
}

/// The pattern's first group.
fn captured(pattern: &Regex, text: &str) -> Option<String> {
    Some(pattern.captures(text)?[1].to_owned())
}

/// `arm`, from the line `    arm   - ARM`.
fn target_name(line: &str) -> Option<String> {
    let (name, _description) = line.split_once(" - ")?;
    Some(name.trim().to_owned())
}

/// 21, from `21.1.8` or `21git`.
fn major_of(version: &str) -> Option<u32> {
    let digits = version.split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// A warning if the checkout and llc are known to be different releases.
fn mismatch(checkout: Option<&Checkout>, llc_version: Option<&str>) -> Option<Diagnostic> {
    let sources = checkout?.llvm_release()?;
    let llc = major_of(llc_version?)?;
    if sources == llc {
        return None;
    }
    let message = format!("the checkout is LLVM {sources}, but llc is version {llc}");
    let help = "build llc from this checkout, or pass --llc-binary; \
                another release rewrites many tests";
    Some(Diagnostic::warning(message).help(help))
}
