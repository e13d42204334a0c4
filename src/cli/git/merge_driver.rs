//! `--merge-driver`: takes git's own merge if that is clean, and else merges function by function.

use std::path::{Path, PathBuf};

use super::pending;
use super::three_way::{self, BlockMerge, Pieces, TextMerge, Unmergeable, names};
use crate::cli::save;
use crate::lit::condition::Features;
use crate::lit::suite::Answer;
use crate::pipeline::outcome::{Applied, Outcome, Status};
use crate::pipeline::proposal::{Attempt, Circumstances, Proposal, Stop, Verification};
use crate::pipeline::{Session, Site, Text, Updater};
use crate::plan::ownership::Ownership;
use crate::plan::test::{Requested, Test};
use crate::report::text::{self, Messages};
use crate::support::diagnostic::{Diagnostic, Result};
use crate::support::merge_file::Markers;
use crate::testfile::source;

/// Reads `%L %S %X %Y`, of which any number may be given.
pub fn markers(words: &[PathBuf]) -> Result<Markers> {
    let misuse = |cause: &str| {
        Diagnostic::error(cause).help("pass %O %A %B %P, and then at most %L %S %X %Y")
    };
    let mut markers = Markers::default();
    let Some((size, labels)) = words.split_first() else {
        return Ok(markers);
    };
    if labels.len() > markers.labels.len() {
        return Err(misuse("--merge-driver has too many arguments"));
    }
    // An older git leaves the placeholders that it does not know as they are.
    if size.as_os_str() != "%L" {
        let number = size.to_string_lossy().parse::<u16>().ok();
        let number = number.filter(|&number| number > 0);
        markers.size = number
            .ok_or_else(|| misuse("the marker size is not a number from 1 to 65535"))?
            .into();
    }
    for (index, (label, placeholder)) in labels.iter().zip(["%S", "%X", "%Y"]).enumerate() {
        if label.as_os_str() != placeholder {
            markers.labels[index] = label.into();
        }
    }
    Ok(markers)
}

/// Parses a version of the test. Only RUN lines that depend on llc or lit have those asked.
fn parse<'a>(session: &Session, site: &Site, bytes: &'a [u8]) -> Result<Test<'a>> {
    let (requested, features) = (Requested::default(), Features::default());
    let (path, config) = (&site.path, &site.config);
    if let Ok(test) = Test::parse(path, bytes, &requested, config, &features, Answer::NotAsked)
        && !test.script.needs_suite
        && !test.plan.runs.is_empty()
        && !test
            .source
            .texts(test.source.all())
            .any(|line| line.contains("%if"))
    {
        return Ok(test);
    }
    session.parse(site, bytes, &requested)
}

/// Only fresh checks that pass are taken. Anything else, even a skip, leaves the conflict.
fn accept(result: std::result::Result<Proposal, Stop>) -> std::result::Result<Proposal, Stop> {
    match result {
        Ok(Proposal {
            verification: Verification::Rejected(complaint),
            ..
        }) => {
            let reason = Diagnostic::error("the merged test would fail");
            Err(Stop::Failed(vec![complaint, reason]))
        }
        Err(Stop::Skipped(reason)) => Err(reason.into_error().into()),
        result => result,
    }
}

/// A merge by function, which may have failed.
struct Trial {
    attempt: Attempt,
    has_regenerated: bool,
}

fn merge_by_function(
    session: &Session,
    site: &Site,
    versions: [&[u8]; 3],
) -> std::result::Result<Trial, Unmergeable> {
    let versions = three_way::with_one_newline(versions);
    let [base, ours, theirs] = versions.each_ref().map(|bytes| parse(session, site, bytes));
    let tests = [base?, ours?, theirs?];
    let draft = TextMerge::of(&tests, &site.path)?;
    let skeleton = draft.skeleton();
    let skeleton = parse(session, site, &skeleton)?;
    let pieces = Pieces::of(&skeleton)?;
    let choices = BlockMerge::new(&draft, &skeleton, &pieces)?;

    let has_regenerated = choices.need_llc();
    let mut attempt = Attempt {
        circumstances: Circumstances::default(),
        result: Ok(Proposal::default()),
    };
    if has_regenerated {
        let text = Text {
            bytes: &choices.llc_input(),
            is_on_disk: false,
        };
        attempt = session.propose(site, text, &Updater::Us);
    }
    attempt.result = accept(attempt.result).and_then(|proposal| {
        let fresh = has_regenerated.then(|| parse(session, site, &proposal.bytes));
        let bytes = choices.finish(fresh.transpose()?.as_ref())?;
        three_way::hand_written::require_kept(&tests, &parse(session, site, &bytes)?)?;
        Ok(Proposal {
            bytes,
            warnings: proposal.warnings,
            ..Proposal::default()
        })
    });
    if session.settings.is_strict {
        attempt = attempt.with_warnings_as_errors();
    }
    if has_regenerated && attempt.result.is_ok() {
        pending::add(&site.path)?;
    }
    Ok(Trial {
        attempt,
        has_regenerated,
    })
}

/// Prints an attempt's messages, less their line numbers: those are of texts that nobody sees.
fn report(path: &Path, attempt: Attempt) {
    let applied = attempt.result.map(|proposal| Applied {
        proposal,
        status: Status::Updated,
        patch: Vec::new(),
    });
    let mut outcome = Outcome::new(path.to_owned(), attempt.circumstances, applied);
    for message in &mut outcome.messages {
        message.line = None;
    }
    Messages::new(false, false, true).file(&outcome);
}

/// Leaves the result in ours, as git expects, and says whether the merge is clean.
pub fn run(
    session: &Session,
    files: [&PathBuf; 3],
    path: &Path,
    markers: &Markers,
    mend_command: &str,
) -> Result<bool> {
    let [base, ours, theirs] = files.map(|file| source::read(file));
    let (base, ours, theirs) = (base?, ours?, theirs?);
    let versions = [&base[..], &ours, &theirs];
    let plain = three_way::merge_file(versions, markers)?;
    let site = Site::of(path, &session.configs);
    let is_generated = |bytes| Ownership::of_bytes(bytes).is_ours();
    let is_excluded = |site: &Site| site.config.excludes(&site.path);
    let is_ours =
        is_generated(&ours) && is_generated(&theirs) && !site.as_ref().is_ok_and(is_excluded);
    if plain.is_clean || !is_ours {
        if is_ours {
            for clash in names::clashes(path, versions, &plain.bytes).unwrap_or_default() {
                text::print_message(Some(path), &clash.warning());
            }
        }
        save::replace(files[1], &ours, &plain.bytes)?;
        return Ok(plain.is_clean);
    }

    let trial = site
        .map_err(Unmergeable::from)
        .and_then(|site| merge_by_function(session, &site, versions));
    let mut conflicted = plain.bytes;
    let (attempt, has_regenerated) = match trial {
        Ok(trial) => (trial.attempt, trial.has_regenerated),
        Err(Unmergeable::Error(error)) => (Attempt::stopped(error), false),
        Err(Unmergeable::Clashes(clashes)) => {
            conflicted = names::mark(&conflicted, &clashes, markers);
            let errors = clashes.iter().map(names::Clash::error).collect();
            (Attempt::stopped(Stop::Failed(errors)), false)
        }
    };
    let is_clean = attempt.result.is_ok();
    let merged = attempt.result.as_ref().map(|proposal| &proposal.bytes);
    save::replace(files[1], &ours, merged.unwrap_or(&conflicted))?;
    report(path, attempt);

    let shown = path.display();
    let state = if !is_clean {
        format!("left the conflicts in {shown}; after resolving them and rebuilding")
    } else if has_regenerated {
        format!("regenerated blocks of {shown} with an llc from before the merge; after rebuilding")
    } else {
        format!("merged {shown} function by function; after rebuilding")
    };
    let argument = text::argument(path);
    text::print_line(&format!("{state}, run: {mend_command} {argument}"));
    Ok(is_clean)
}
