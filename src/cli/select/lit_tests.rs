//! What `--mend` selects: any file that lit would take for a test, whoever wrote its checks.

use std::path::Path;

use bstr::ByteSlice;

use super::Job;
use crate::lit::suite::Answer;
use crate::pipeline::{Session, Site};
use crate::testfile::names::may_be_test;
use crate::testfile::source;

/// Whether a file that a search or git has found is a test that no config excludes.
pub fn is_test(job: &Job, session: &Session) -> bool {
    let is_ir = is_ir(&job.path);
    let has_run_line = match &job.staged {
        Some(staged) => Some(has_run_line(&staged.bytes)),
        None => has_run_line_on_disk(&job.path),
    };
    // IR that cannot be read is kept, to be reported. So is IR under a broken config file.
    if !has_run_line.unwrap_or(is_ir) {
        return false;
    }
    // A lit that is missing must not hide a test that a plain update takes.
    let is_generated = || may_be_test(&job.path) && job.has_note() == Some(true);
    let guess =
        |answer: &Answer| is_ir || (matches!(answer, Answer::Unusable(_)) && is_generated());
    ask_lit(job, session, guess).unwrap_or(is_ir)
}

/// Whether lit takes the file for a test, and our config does not exclude it. Without a suite,
/// `guess` decides. `None` if our config is broken.
pub fn ask_lit(job: &Job, session: &Session, guess: impl Fn(&Answer) -> bool) -> Option<bool> {
    let site = Site::of(&job.path, &session.configs).ok()?;
    if site.config.excludes(&site.path) {
        return Some(false);
    }
    Some(match session.lit_config(&site) {
        Answer::Suite(suite) => suite.takes_for_test(&site.path),
        other => guess(&other),
    })
}

/// Whether nearly every suite takes a file of this name.
pub fn is_ir(path: &Path) -> bool {
    path.extension()
        .is_some_and(|suffix| suffix == "ll" || suffix == "mir")
}

/// `None` if the file cannot be read.
pub fn has_run_line_on_disk(path: &Path) -> Option<bool> {
    if !path.is_file() {
        return None;
    }
    Some(has_run_line(&source::read(path).ok()?))
}

/// lit finds the keyword anywhere in a line.
fn has_run_line(bytes: &[u8]) -> bool {
    bytes.contains_str("RUN:")
}
