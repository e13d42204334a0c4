//! `--merge-driver`: merges a test without its generated checks, then regenerates them.

use std::path::{Path, PathBuf};

use super::three_way;
use crate::cli::save;
use crate::pipeline::outcome::{Outcome, Status};
use crate::pipeline::regenerate::Text;
use crate::pipeline::{Session, Site};
use crate::plan::test::{Requested, Test};
use crate::report::text::{self, Messages};
use crate::support::diagnostic::{Diagnostic, Result, Severity};
use crate::support::git::Merged;
use crate::testfile::note::Ownership;
use crate::testfile::source;

/// `versions` are the base, ours and theirs; `plain` is git's own merge of them.
fn regenerate(
    session: &Session,
    path: &Path,
    versions: [&[u8]; 3],
    plain: &Merged,
    outcome: &mut Outcome,
) -> Result<Vec<u8>> {
    let site = Site::of(path, &session.configs)?;
    let features = session.toolchain(&site).features(&site.config);
    let [base, ours, theirs] = versions.map(|bytes| {
        Test::parse(
            &site.path,
            bytes,
            &Requested::default(),
            &site.config,
            &features,
        )
    });
    let tests = [base?, ours?, theirs?];
    let merged = three_way::by_function(&tests)?
        .or_else(|| plain.is_clean.then(|| plain.bytes.clone()))
        .ok_or_else(|| {
            Diagnostic::error("both sides changed the same text outside the generated checks").help(
                "resolve those conflicts by hand; the command below then mends the ones in checks",
            )
        })?;
    let retired: Vec<String> = tests
        .iter()
        .flat_map(Test::managed_prefixes)
        .map(str::to_owned)
        .collect();
    let fresh = session.regenerate(
        &site,
        Text {
            bytes: &merged,
            is_on_disk: false,
            retired: &retired,
        },
        outcome,
    )?;
    if outcome.fails_verification {
        Err(Diagnostic::error("the merged test would fail"))
    } else {
        Ok(fresh)
    }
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
        .all(|bytes| Ownership::of_bytes(bytes).style().is_some());
    if !is_generated
        || Site::of(path, &session.configs).is_ok_and(|site| site.config.excludes(&site.path))
    {
        return save::replace(files[1], &ours, &plain.bytes).map(|()| plain.is_clean);
    }
    let mut outcome = Outcome::new(path.to_owned());
    let fresh = regenerate(session, path, versions, &plain, &mut outcome).map_err(|error| {
        outcome.status = Status::Failed;
        // Line numbers refer to a text that the user never sees.
        outcome.stop(Diagnostic {
            severity: Severity::Error,
            line: None,
            ..error
        });
    });
    save::replace(files[1], &ours, fresh.as_ref().unwrap_or(&plain.bytes))?;
    Messages::new(false, true).file(&outcome);
    let command = format!("{mend_command} {}", text::argument(path));
    text::print_line(&match fresh {
        Ok(_) => format!(
            "regenerated {} with an llc from before the merge; after rebuilding, run: {command}",
            path.display()
        ),
        Err(()) => {
            format!(
                "left git's own merge in {}; after resolving it and rebuilding, run: {command}",
                path.display()
            )
        }
    });
    Ok(fresh.is_ok())
}
