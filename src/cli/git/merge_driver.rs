//! `--merge-driver`: merges a test without its generated checks, then regenerates them.

use std::path::{Path, PathBuf};

use super::three_way;
use crate::cli::save;
use crate::pipeline::outcome::{Applied, Outcome, Status};
use crate::pipeline::proposal::{Attempt, Proposal, Stop, Verification};
use crate::pipeline::{Session, Site, Text, Updater};
use crate::plan::ownership::Ownership;
use crate::plan::test::{Requested, Test};
use crate::report::text::{self, Messages};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::merge_file::Merged;
use crate::testfile::source;

/// `versions` are the base, ours and theirs; `plain` is git's own merge of them.
fn regenerate(
    session: &Session,
    path: &Path,
    versions: [&[u8]; 3],
    plain: &Merged,
) -> Result<Attempt> {
    let site = Site::of(path, &session.configs)?;
    let [base, ours, theirs] =
        versions.map(|bytes| session.parse(&site, bytes, &Requested::default()));
    let tests = [base?, ours?, theirs?];
    let merged = match three_way::by_function(&tests)? {
        Some(merged) => merged,
        None if plain.is_clean => plain.bytes.clone(),
        None => {
            let cause = "both sides changed the same text outside the generated checks";
            let help =
                "resolve those conflicts by hand; the command below then mends the ones in checks";
            return Err(Diagnostic::error(cause).help(help));
        }
    };
    let retired: Vec<String> = tests
        .iter()
        .flat_map(Test::managed_prefixes)
        .map(str::to_owned)
        .collect();
    let text = Text {
        bytes: &merged,
        is_on_disk: false,
        retired: &retired,
    };
    Ok(session.propose(&site, text, &Updater::Us))
}

/// Only a merge that passes is taken. Anything else, even a skip, leaves the conflict to the user.
fn accept(result: std::result::Result<Proposal, Stop>) -> std::result::Result<Applied, Stop> {
    let errors = match result {
        Ok(Proposal {
            verification: Verification::Rejected(complaint),
            ..
        }) => {
            vec![complaint, Diagnostic::error("the merged test would fail")]
        }
        Ok(proposal) => {
            return Ok(Applied {
                proposal,
                status: Status::Updated,
                patch: Vec::new(),
            });
        }
        Err(Stop::Skipped(reason)) => vec![reason.into_error()],
        Err(Stop::Failed(errors)) => errors,
    };
    // Line numbers refer to a text that the user never sees.
    Err(Stop::Failed(errors).map(|error| Diagnostic {
        line: None,
        ..error
    }))
}

/// Leaves the result in ours, as git expects, and says whether the merge is clean.
pub fn run(
    session: &Session,
    files: [&PathBuf; 3],
    path: &Path,
    mend_command: &str,
) -> Result<bool> {
    let [base, ours, theirs] = files.map(|file| source::read(file));
    let (base, ours, theirs) = (base?, ours?, theirs?);
    let versions = [&base[..], &ours, &theirs];
    let plain = three_way::merge_file(versions, false)?;
    let is_generated = [&ours, &theirs]
        .iter()
        .all(|bytes| Ownership::of_bytes(bytes).is_ours());
    let is_excluded =
        Site::of(path, &session.configs).is_ok_and(|site| site.config.excludes(&site.path));
    if !is_generated || is_excluded {
        save::replace(files[1], &ours, &plain.bytes)?;
        return Ok(plain.is_clean);
    }

    let attempt = regenerate(session, path, versions, &plain).unwrap_or_else(Attempt::stopped);
    let result = accept(attempt.result);
    let is_clean = result.is_ok();
    let bytes = result
        .as_ref()
        .map_or(&plain.bytes, |applied| &applied.proposal.bytes);
    save::replace(files[1], &ours, bytes)?;
    Messages::new(false, true).file(&Outcome::new(
        path.to_owned(),
        attempt.circumstances,
        result,
    ));
    let shown = path.display();
    let state = if is_clean {
        format!("regenerated {shown} with an llc from before the merge; after rebuilding")
    } else {
        format!("left git's own merge in {shown}; after resolving it and rebuilding")
    };
    text::print_line(&format!(
        "{state}, run: {mend_command} {}",
        text::argument(path)
    ));
    Ok(is_clean)
}
