//! What can be refused, or warned of, before any command runs.

use std::collections::HashSet;

use crate::driver::tools::Toolchain;
use crate::pipeline::draft::Draft;
use crate::pipeline::outcome::{Conclusion, OrConclusion};
use crate::pipeline::runner::Runner;
use crate::plan::conflicts;
use crate::plan::file_check::FileCheck;
use crate::plan::test::Test;
use crate::plan::{prefix_rules, skipped};
use crate::support::diagnostic::{Diagnostic, Result, quoted_list};
use crate::support::ids::LineId;
use crate::support::limits;
use crate::testfile::check_line::CheckLine;
use crate::testfile::outline::Function;
use crate::testfile::yaml;

/// No later update could replace blocks that were appended to a disabled region.
fn ensure_end_is_enabled(test: &Test) -> Result<()> {
    if !test.appends_blocks() {
        return Ok(());
    }
    let enabled = &test.scope.enabled;
    for run in &test.plan.runs {
        let end = run.check_lines().end;
        if enabled[end.previous()] {
            continue;
        }
        let last_enabled = LineId::FIRST.until(end).iter().rfind(|&line| enabled[line]);
        let cause = "--include-generated-funcs puts the blocks at the end, \
                     which this `--disable` still covers";
        return Err(Diagnostic::error(cause)
            .at(last_enabled.map_or(LineId::FIRST, |line| line + 1))
            .help("end the region with a `UTC_ARGS: --enable` line"));
    }
    Ok(())
}

fn ensure_within_limit(test: &Test) -> Result<()> {
    if test.outline.functions.len() * test.plan.runs.len() <= limits::BLOCKS {
        return Ok(());
    }
    let cause = format!(
        "its functions times its RUN lines are more than the limit of {}",
        limits::BLOCKS
    );
    Err(Diagnostic::error(cause)
        .at(LineId::FIRST)
        .help("split the test"))
}

fn ensure_blocks_can_be_chosen(test: &Test) -> Result<()> {
    if test.scope.is_partial && test.appends_blocks() {
        let cause = "--function cannot update one block of a test with --include-generated-funcs";
        return Err(Diagnostic::error(cause).help("leave it out"));
    }
    Ok(())
}

/// A style that puts its blocks into a MIR file's IR needs a definition there for each function.
fn functions_without_ir(test: &Test) -> Result<Option<Diagnostic>> {
    let outlined = &test.outline.functions;
    if !test.source.is_mir || test.appends_blocks() || outlined.iter().any(Function::is_yaml) {
        return Ok(None);
    }
    let defined: HashSet<&str> = outlined
        .iter()
        .map(|function| function.name.as_str())
        .collect();
    let mut homeless = yaml::outline(&test.source).functions;
    homeless.retain(|function| function.is_yaml() && !defined.contains(function.name.as_str()));
    let Some(first) = homeless.first() else {
        return Ok(None);
    };
    let names = quoted_list(homeless.iter().map(|function| &function.name));
    let message = format!("the test has no IR definition to hold the blocks of {names}");
    let help = "define them in the IR section, \
                or pass --include-generated-funcs to put the blocks at the end";
    let warning = Diagnostic::warning(message).at(first.header).help(help);
    // A new note would claim checks that do not exist. With that note already, nothing gets worse.
    if defined.is_empty() && test.ownership.style() != Some(test.style) {
        return Err(warning.into_error());
    }
    Ok(Some(warning))
}

/// A RUN line that has no checks and gets none, since its output does not fit the test's style.
fn line_of_another_style(test: &Test) -> Option<Diagnostic> {
    let reads_code = |other: &&FileCheck| other.prints.is_some() && other.check_file.is_some();
    let unfit: Vec<&FileCheck> = test.plan.others.iter().filter(reads_code).collect();
    if unfit.is_empty() {
        return None;
    }
    let listed = unfit.iter().flat_map(|other| &other.prefixes);
    let listed: HashSet<&str> = listed.map(String::as_str).collect();
    let mut served: HashSet<&str> = test.managed_prefixes().collect();
    for text in test.source.texts(test.source.all()) {
        if let Some(check) = CheckLine::find(text, |prefix| listed.contains(prefix)) {
            served.insert(check.prefix);
        }
    }
    let is_served = |other: &FileCheck| other.prefixes.iter().any(|name| served.contains(&**name));
    let unserved = unfit.into_iter().find(|other| !is_served(other))?;
    let message = "this RUN line gets no checks: its output does not fit the style of the test";
    let help = "move it to a test of its own, or pass --style asm";
    Some(Diagnostic::warning(message).at(unserved.line).help(help))
}

fn line_without_triple(test: &Test, toolchain: &Toolchain) -> Option<Diagnostic> {
    let mut runs = test.plan.runs.iter();
    let run = runs.find(|run| run.triple.is_none() && run.style.habits().is_target_syntax)?;
    let default = toolchain.default_triple.as_deref().unwrap_or("its default");
    let message = format!(
        "this RUN line names no triple, so llc uses {default} and the checks depend on the machine"
    );
    Some(
        Diagnostic::warning(message)
            .at(run.line())
            .help("add -mtriple to the line"),
    )
}

/// Why no RUN line is ours.
fn nothing_to_manage(test: &Test) -> Diagnostic {
    let mut mistakes = skipped::find(test).into_iter();
    if let Some(first) = mistakes.next() {
        let quote = |mistake: Diagnostic| {
            format!("line {}: {}", mistake.line.unwrap_or(1), mistake.message)
        };
        return first.into_error().details(mistakes.map(quote));
    }
    let Some(first) = test.script.run_lines.first() else {
        return Diagnostic::error("the test has no RUN line")
            .at(LineId::FIRST)
            .help("add one such as `; RUN: llc -mtriple=x86_64 < %s | FileCheck %s`");
    };
    if let Some(hidden) = test.script.warnings.first() {
        return hidden.clone().into_error();
    }
    if let Some(line) = test.plan.hand_written_at {
        let cause =
            "every RUN line that reads llc's output has hand-written checks, such as this one";
        let help = "--mend repairs them if they fail; --convert replaces them with generated ones";
        return Diagnostic::error(cause).at(line).help(help);
    }
    let cause = "no RUN line has FileCheck read this test's checks against llc's assembly or MIR";
    Diagnostic::error(cause)
        .at(first.lines.start)
        .help("check the RUN lines and --style; --tool NAME makes another command count as llc")
}

fn conclusion_without_runs(runner: &Runner, test: &Test) -> Conclusion {
    if let (Err(missing), Some(first)) = (&runner.toolchain.llc, test.script.run_lines.first()) {
        return missing.clone().at(first.lines.start).into();
    }
    let lacks_targets = test.script.all_text.contains("-registered-target")
        && test.script.warnings.is_empty()
        && test.plan.hand_written_at.is_none();
    if !lacks_targets {
        return nothing_to_manage(test)
            .details(test.functions_left())
            .into();
    }
    let reason = "`%if` hides every FileCheck, since this llc was built without their targets";
    runner.skip_unless_alone(Diagnostic::note(reason), Vec::new())
}

/// The warnings, or the reason to leave the test alone.
pub fn inspect(runner: &Runner, draft: &Draft) -> OrConclusion<Vec<Diagnostic>> {
    let test = draft.test()?;
    let has_no_function =
        test.outline.functions.is_empty() && !test.options.include_generated_funcs;
    if runner.settings().requested.converts && has_no_function && !test.ownership.is_ours() {
        let reason = "it has no function, so there is nothing to generate";
        return Err(Conclusion::skip(reason));
    }
    conflicts::ensure_generated(test, draft.disputed.unwrap_or_default())?;
    if test.plan.runs.is_empty() {
        return Err(conclusion_without_runs(runner, test));
    }
    ensure_within_limit(test)?;
    ensure_blocks_can_be_chosen(test)?;
    ensure_end_is_enabled(test)?;
    for run in &test.plan.runs {
        prefix_rules::ensure_usable(&run.file_check, runner.toolchain.release())?;
    }
    let mut warnings = [test.script.warnings.clone(), test.plan.warnings.clone()].concat();
    warnings.extend(skipped::find(test));
    warnings.extend(functions_without_ir(test)?);
    warnings.extend(line_of_another_style(test));
    warnings.extend(line_without_triple(test, &runner.toolchain));
    Ok(warnings)
}
