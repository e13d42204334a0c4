//! What can be refused, or warned of, before any command runs.

use std::collections::HashSet;

use crate::driver::tools::Toolchain;
use crate::lit::directives::keyword_ending;
use crate::plan::test::Test;
use crate::scrubber::Kind;
use crate::support::diagnostic::{Diagnostic, Result, Severity, comma_list};
use crate::testfile::check_line::CheckLine;
use crate::testfile::conflicts::{self, Disputed};
use crate::testfile::outline::Form;
use crate::testfile::{Style, yaml};

/// lit finds `RUN:` inside `DRY-RUN:`, and would execute llc's output.
fn ensure_safe_prefixes(test: &Test) -> Result<()> {
    for run in &test.plan.runs {
        for prefix in run.prefixes() {
            if let Some(keyword) = keyword_ending(prefix) {
                let error = Diagnostic::error(format!(
                    "lit would read checks of the prefix {prefix} as `{keyword}:` lines"
                ));
                return Err(error.at(run.file_check.number).help("rename the prefix"));
            }
        }
    }
    Ok(())
}

/// Assembly style puts its blocks into a MIR file's IR, which may lack some or all of the functions.
fn functions_without_ir(test: &Test) -> Result<Option<Diagnostic>> {
    if !test.source.is_mir || test.style != Style::Asm || test.appends_blocks() {
        return Ok(None);
    }
    let defined: HashSet<&str> = test
        .outline
        .functions
        .iter()
        .map(|function| function.name.as_str())
        .collect();
    let mut homeless = yaml::outline(&test.source).functions;
    homeless.retain(|function| {
        matches!(function.form, Form::Yaml { .. }) && !defined.contains(function.name.as_str())
    });
    let Some(first) = homeless.first() else {
        return Ok(None);
    };
    let names = comma_list(
        homeless
            .iter()
            .map(|function| format!("`{}`", function.name)),
    );
    let warning = Diagnostic::warning(format!("the test has no IR definition to hold the blocks of {names}"))
        .at(first.header + 1)
        .help("define them in the IR section, or pass --include-generated-funcs to put the blocks at the end");
    // A note would claim checks that do not exist. If the test has that note already, nothing gets worse.
    let is_pointless = defined.is_empty() && test.ownership.style() != Some(Style::Asm);
    if is_pointless {
        Err(Diagnostic {
            severity: Severity::Error,
            ..warning
        })
    } else {
        Ok(Some(warning))
    }
}

/// A RUN line that has no checks and gets none, since its output does not fit the test's style.
fn line_of_another_style(test: &Test) -> Option<Diagnostic> {
    let mut unfit = test
        .plan
        .others
        .iter()
        .filter(|file_check| file_check.prints.is_some() && file_check.check_file.is_some());
    let wanted: HashSet<&str> = unfit
        .clone()
        .flat_map(|file_check| &file_check.prefixes)
        .map(String::as_str)
        .collect();
    let lines = test.source.lines.iter().take_while(|_| !wanted.is_empty());
    let checks = lines.filter_map(|line| CheckLine::find(line, |prefix| wanted.contains(prefix)));
    let served: HashSet<&str> = checks
        .map(|check| check.prefix)
        .chain(test.managed_prefixes())
        .collect();
    let file_check = unfit.find(|file_check| {
        !file_check
            .prefixes
            .iter()
            .any(|prefix| served.contains(prefix.as_str()))
    })?;
    let warning = Diagnostic::warning(
        "this RUN line gets no checks: its output does not fit the style of the test",
    );
    Some(
        warning
            .at(file_check.number)
            .help("move it to a test of its own, or pass --style asm"),
    )
}

fn nothing_to_manage(test: &Test) -> Diagnostic {
    let Some(first) = test.script.runs.first() else {
        return Diagnostic::error("the test has no RUN line")
            .at(1)
            .help("add one such as `; RUN: llc -mtriple=x86_64 < %s | FileCheck %s`");
    };
    if let Some(hidden) = test.script.warnings.first() {
        return Diagnostic {
            severity: Severity::Error,
            ..hidden.clone()
        };
    }
    match test.plan.hand_written_at {
        Some(line) => Diagnostic::error(
            "every RUN line that reads llc's output has hand-written checks, such as this one",
        )
        .at(line)
        .help("--convert replaces them with generated ones"),
        None => Diagnostic::error(
            "no RUN line has FileCheck read this test's checks against llc's assembly or MIR",
        )
        .at(first.number())
        .help("check the RUN lines and --style; --tool NAME makes another command count as llc"),
    }
}

/// The warnings, or the reason to leave the test alone.
pub fn inspect(
    test: &Test,
    toolchain: &Toolchain,
    is_alone: bool,
    disputed: &[Disputed],
) -> Result<Vec<Diagnostic>> {
    let is_replaced = |check: &Disputed| {
        let index = check.index.min(test.source.len().saturating_sub(1));
        // The other side's lines stand before this index, which may be the first after a function.
        let is_inside = test.regenerates(index) || test.regenerates(index.saturating_sub(1));
        check.is_stub || (test.manages(&check.prefix, index) && is_inside)
    };
    if let Some(check) = disputed.iter().find(|check| !is_replaced(check)) {
        return Err(conflicts::true_conflict(check.index + 1));
    }
    if test.plan.runs.is_empty() {
        let hides_target =
            test.script.all_text.contains("-registered-target") && test.script.warnings.is_empty();
        return Err(match &toolchain.llc {
            Err(missing) if !test.script.runs.is_empty() => {
                missing.clone().at(test.script.runs[0].number())
            }
            _ if hides_target && test.plan.hand_written_at.is_none() => {
                let reason = Diagnostic::note(
                    "`%if` hides every FileCheck, since this llc was built without their targets",
                );
                Diagnostic {
                    severity: if is_alone {
                        Severity::Error
                    } else {
                        Severity::Note
                    },
                    ..reason
                }
            }
            _ => nothing_to_manage(test).details(test.functions_left()),
        });
    }
    if let Some(name) = &test.only_function {
        if test.appends_blocks() {
            return Err(Diagnostic::error(
                "--function cannot update one block of a test with --include-generated-funcs",
            )
            .help("leave it out"));
        }
        if !test
            .outline
            .functions
            .iter()
            .any(|function| function.name == *name)
        {
            return Err(
                Diagnostic::error(format!("the test has no function `{name}`"))
                    .help("check the name given to --function"),
            );
        }
    }
    ensure_safe_prefixes(test)?;
    let mut warnings = [test.script.warnings.clone(), test.plan.warnings.clone()].concat();
    warnings.extend(
        functions_without_ir(test)?
            .into_iter()
            .chain(line_of_another_style(test)),
    );
    if let Some(run) = test
        .plan
        .runs
        .iter()
        .find(|run| run.triple.is_none() && run.kind == Kind::Asm)
    {
        let default = toolchain.default_triple.as_deref().unwrap_or("its default");
        let message = format!(
            "this RUN line names no triple, so llc uses {default} and the checks depend on the machine"
        );
        warnings.push(
            Diagnostic::warning(message)
                .at(run.file_check.number)
                .help("add -mtriple to the line"),
        );
    }
    Ok(warnings)
}
