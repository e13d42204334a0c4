//! Hands a test to the LLVM script that its note names.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use regex::regex;

use super::{Drafts, Revision};
use crate::driver::cache::Input;
use crate::driver::cleanup::{self, Scratch};
use crate::driver::failure;
use crate::driver::process::{Environment, Invocation, Route};
use crate::driver::tools::tools_behind_checks;
use crate::pipeline::leftover::{self, Cause};
use crate::pipeline::outcome::OrConclusion;
use crate::pipeline::runner::{Reach, Runner};
use crate::pipeline::{Session, Site};
use crate::plan::test::Test;
use crate::style;
use crate::support::diagnostic::{Diagnostic, Result, shell_word};
use crate::support::ids::LineId;
use crate::testfile::{note, source};

/// One of the checkout's updaters, ready to run on one test.
struct Delegate<'a> {
    session: &'a Session,
    site: &'a Site,
    /// The script as the note names it.
    named: &'a str,
    script: PathBuf,
    python: PathBuf,
}

/// A note is the test's text, so it may only pick among the checkout's updaters.
fn find_script(session: &Session, site: &Site, named: &str) -> Option<PathBuf> {
    let checkout = session.toolchains.checkout(site.folder())?;
    let name = regex!(r"(?:^|/)(update_[A-Za-z0-9_]+\.py)$").captures(named)?;
    let script = checkout.root.join("llvm/utils").join(&name[1]);
    script.is_file().then_some(script)
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    if original.is_dir() {
        return std::os::windows::fs::symlink_dir(original, link);
    }
    std::os::windows::fs::symlink_file(original, link)
}

/// Links what the test reaches through `%S` into the folder of its copy.
fn link_neighbours(site: &Site, bytes: &[u8], folder: &Path) -> io::Result<()> {
    let text = String::from_utf8_lossy(bytes);
    for found in regex!(r"%[Sp]/([-\w][-\w.]*)").captures_iter(&text) {
        let original = site.folder().join(&found[1]);
        let stand_in = folder.join(&found[1]);
        if original.exists() && !stand_in.exists() {
            link(&original, &stand_in)?;
        }
    }
    Ok(())
}

impl<'a> Delegate<'a> {
    fn find(session: &'a Session, site: &'a Site, named: &'a str) -> Result<Self> {
        let Some(script) = find_script(session, site, named) else {
            let cause =
                format!("cannot find the note's script `{named}` in the checkout's llvm/utils");
            let help = "use --delegate inside an LLVM checkout";
            return Err(Diagnostic::error(cause).at(LineId::FIRST).help(help));
        };
        let Ok(python) = which::which("python3").or_else(|_| which::which("python")) else {
            let error = Diagnostic::error("cannot find python3 to run the script");
            return Err(error.help("install Python"));
        };
        Ok(Delegate {
            session,
            site,
            named,
            script,
            python,
        })
    }

    fn spell(&self) -> String {
        let words = [&self.python, &self.script, &self.site.path];
        words
            .map(|path| shell_word(&path.to_string_lossy()))
            .join(" ")
    }

    /// The scripts look for `opt` and the like on PATH, so ours come first. One that is missing
    /// is an error, or the script would take another release's.
    fn search_path(&self, test: &[u8]) -> Result<OsString> {
        let toolchain = self.session.toolchain(self.site);
        let mut programs = Vec::from_iter(toolchain.llc.clone().ok());
        for tool in tools_behind_checks(test) {
            programs.push(toolchain.program(&tool, false)?);
        }
        let own_folders = programs
            .iter()
            .filter_map(|it| it.parent().map(Path::to_owned));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = own_folders.chain(std::env::split_paths(&inherited));
        Ok(std::env::join_paths(folders).unwrap_or(inherited))
    }

    /// The script works on a copy, so that `--check` writes nothing and a failure does no harm.
    fn update(&self, bytes: &[u8]) -> Result<Revision> {
        let Delegate {
            named,
            site,
            session,
            ..
        } = self;
        let scratch = Scratch::new()?;
        let copy = scratch.write(site.path.file_name().unwrap_or_default(), bytes)?;
        link_neighbours(site, bytes, scratch.path()).map_err(cleanup::scratch_error)?;

        let nothing = Input::default();
        let args = vec![self.script.clone().into(), copy.clone().into()];
        let variables = vec![
            ("PATH".to_owned(), Some(self.search_path(bytes)?)),
            // A script that we kill cannot remove its temporary files.
            ("TMPDIR".to_owned(), Some(scratch.path().into())),
        ];
        let invocation = Invocation {
            folder: Some(scratch.path()),
            merges_stderr: true,
            env: Environment {
                clear: false,
                variables,
            },
            ..Invocation::new(&self.python, args, &nothing)
        };
        let finished = session.driver.run(&invocation);
        let finished =
            finished.map_err(|error| Diagnostic::error(format!("cannot start Python: {error}")))?;
        let said = failure::tail(&finished.stdout);
        if !finished.is_success() {
            let ending = failure::describe(finished.exit, session.driver.timeout);
            return Err(Diagnostic::error(format!("{named} {ending}"))
                .at(LineId::FIRST)
                .details(said)
                .help(format!("to reproduce it: {}", self.spell())));
        }
        let mut warnings = Vec::new();
        if said.iter().any(|line| line.contains("WARNING")) {
            warnings.push(Diagnostic::warning(format!("{named} has warnings")).details(said));
        }
        Ok(Revision {
            bytes: source::read(&copy)?,
            warnings,
            ..Revision::default()
        })
    }
}

fn run_script(runner: &Runner, named: &str, bytes: &[u8]) -> Result<Revision> {
    let delegate = Delegate::find(runner.session, runner.site, named)?;
    runner.note_command(|| delegate.spell(), Route::Started);
    delegate.update(bytes)
}

/// The step of `--delegate`.
pub fn if_asked(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let Some(script) = runner.settings().task.delegate_for(drafts.first.bytes) else {
        return Ok(None);
    };
    if drafts.first.disputed.is_some() {
        let error = Diagnostic::error(format!("{script} cannot resolve the test's merge conflict"));
        return Err(error.help("resolve it by hand and run again").into());
    }
    Ok(Some(run_script(runner, &script, drafts.latest().bytes)?))
}

/// The script of the first note that is not ours.
fn other_script<'t>(test: &'t Test) -> Option<&'t str> {
    let header = test.source.texts(note::leading_comments(&test.source));
    header
        .filter(|line| style::of_note(line).is_none())
        .find_map(note::named_script)
}

/// The step of `--mend`: checks that do not read llc's code are those of the note's other script.
pub fn failing_checks(runner: &Runner, drafts: &Drafts) -> OrConclusion<Option<Revision>> {
    let draft = drafts.latest();
    let (test, judgement) = (draft.test()?, runner.judge(draft, Reach::All)?);
    // The script would update every function.
    let may_run = judgement.has_failing_checks() && !test.scope.is_partial;
    let Some(script) = other_script(test).filter(|_| may_run) else {
        return Ok(None);
    };
    let reads_llc = |position| {
        let mut file_checks = test.plan.file_checks();
        file_checks.any(|check| check.position == position && check.prints.is_some())
    };
    let failing = judgement.checked.iter().filter(|it| it.complaint.is_some());
    let failing: Vec<_> = failing.map(|checked| checked.position).collect();
    if !failing.is_empty() && failing.into_iter().all(reads_llc) {
        return Ok(None);
    }
    run_script(runner, script, draft.bytes)
        .map(Some)
        .map_err(|mut error| {
            error.line = judgement.complaints().find_map(|complaint| complaint.line);
            let mut left = leftover::plain(Cause::OtherScript, error);
            left.gist = format!("the checks are those of {script}");
            left.into()
        })
}
