//! `--why`: compiles the changed functions again with dumps, and names the pass for each.
//!
//! The passes on IR are costly to print, so that is done only for a function whose IR differs.

use std::collections::HashMap;

use super::compilers::Compilers;
use crate::lit::shell::{Command, Sink};
use crate::lit::tokens::Word;
use crate::pipeline::runner::Runner;
use crate::plan::compilations::remove_option;
use crate::plan::file_check::FileCheck;
use crate::plan::planner::ManagedRun;
use crate::review::cause::{self, Divergence, PassEvidence};
use crate::review::dumps::{self, DumpedPass, PassHistory};
use crate::review::outputs::Differing;
use crate::support::diagnostic::{Diagnostic, Result, Severity};

/// The lines of code whose dumps one command prints, which bounds its output.
const LINES_AT_ONCE: usize = 10_000;

/// Each target's printer has its own name, so this one stands for all.
const PRINTER: DumpedPass = DumpedPass {
    title: "Assembly Printer",
    name: "asm-printer",
};
/// It works on the whole module, so llc prints no function after it. Its calls give it away.
const OUTLINER: DumpedPass = DumpedPass {
    title: "Machine Outliner",
    name: "machine-outliner",
};
const OUTLINED: &str = "OUTLINED_FUNCTION_";

/// The pass's command-line name, if it has one, and the rest.
pub type FoundPass = (Option<String>, PassEvidence);

pub struct PassSearch<'a> {
    compilers: &'a Compilers<'a>,
    run: &'a ManagedRun,
    /// By function.
    pub found: HashMap<String, FoundPass>,
    pub message: Option<Diagnostic>,
}

fn both<'h, 'a>(
    histories: &'h [HashMap<&str, PassHistory<'a>>; 2],
    function: &str,
) -> Option<[&'h [dumps::PassRun<'a>]; 2]> {
    Some([histories[0].get(function)?, histories[1].get(function)?])
}

fn add_flags(llc: &mut Command, flags: &[&str], functions: &[&Differing]) {
    llc.args.extend(flags.iter().copied().map(Word::plain));
    for differing in functions {
        let filter = format!("-filter-print-funcs={}", differing.function);
        llc.args.push(Word::plain(&filter));
    }
}

impl<'a> PassSearch<'a> {
    pub fn run(compilers: &'a Compilers<'a>, run: &'a ManagedRun, differing: &[Differing]) -> Self {
        let mut search = PassSearch {
            compilers,
            run,
            found: HashMap::new(),
            message: None,
        };
        let mut batches: Vec<Vec<&Differing>> = Vec::new();
        let mut lines = LINES_AT_ONCE;
        for function in differing.iter().filter(|it| it.is_in_both()) {
            if lines >= LINES_AT_ONCE {
                batches.push(Vec::new());
                lines = 0;
            }
            lines += function.code()[1].lines().count();
            batches.last_mut().expect("just pushed").push(function);
        }
        for batch in batches {
            if let Err(failure) = search.among_machine_passes(&batch) {
                search.message = Some(Diagnostic {
                    severity: Severity::Warning,
                    message: format!("--why has no dumps: {}", failure.message),
                    ..failure
                });
            }
        }
        search
    }

    /// Each compiler, with the RUN line's commands after an edit of llc's.
    fn edited(&self, side: usize, edit: impl Fn(&mut Command)) -> (&Runner<'a>, FileCheck) {
        let (runner, mut reader) = self.compilers.side(side, &self.run.file_check);
        let last_step = reader.producer.steps.last_mut();
        if let Some(llc) = last_step.and_then(|step| step.commands.last_mut()) {
            edit(llc);
        }
        (runner, reader)
    }

    /// What the old and the new llc print to standard error.
    fn dumps(&self, edit: impl Fn(&mut Command) + Sync) -> Result<[String; 2]> {
        let dump = |side| {
            let (runner, reader) = self.edited(side, |llc| {
                (llc.stdout, llc.stderr) = (Sink::Pipe, Sink::Log);
                edit(llc);
            });
            // A runner keeps all output, so these get one of their own.
            let own = Runner::with_toolchain(runner.session, runner.site, runner.toolchain.clone());
            let mut printed = own.input_of(self.compilers.draft, &reader)?;
            let text = printed.messages.pop().map(|it| it.text).unwrap_or_default();
            Result::Ok(String::from_utf8_lossy(&text).into_owned())
        };
        let (old, new) = rayon::join(|| dump(0), || dump(1));
        Ok([old?, new?])
    }

    fn among_machine_passes(&mut self, functions: &[&Differing]) -> Result<()> {
        let outputs = self.dumps(|llc| add_flags(llc, &dumps::MACHINE_FLAGS, functions))?;
        let histories = outputs.each_ref().map(|it| dumps::of_machine_passes(it));
        let mut with_other_ir = Vec::new();
        let mut selector = None;
        for &function in functions {
            let Some([old, new]) = both(&histories, &function.function) else {
                continue;
            };
            let may_have_other_input = new[0].text.is_empty() && self.has_earlier_llc();
            let is_printed = new.iter().any(|run| run.pass.title.contains(PRINTER.title));
            match cause::divergence([old, new]) {
                Divergence::InInput => {
                    with_other_ir.push(function);
                    selector = selector.or(new.iter().find(|run| run.digest != new[0].digest));
                }
                Divergence::At { .. } if may_have_other_input => {}
                Divergence::At { texts, .. } if texts.iter().any(|it| it.contains(OUTLINED)) => {
                    self.after_outlining(function)?;
                }
                Divergence::Never if function.code().iter().any(|it| it.contains(OUTLINED)) => {
                    self.after_outlining(function)?;
                }
                Divergence::Never if is_printed => self.record(function, PRINTER, None)?,
                divergence => self.record_divergence(function, divergence)?,
            }
        }
        match selector {
            Some(selector) => self.among_ir_passes(&with_other_ir, selector.pass),
            None => Ok(()),
        }
    }

    fn among_ir_passes(&mut self, functions: &[&Differing], selector: DumpedPass) -> Result<()> {
        let outputs = self.dumps(|llc| {
            remove_option(llc, "stop-before");
            remove_option(llc, "stop-after");
            let stop = format!("-stop-before={}", selector.name);
            llc.args.push(Word::plain(&stop));
            add_flags(llc, &dumps::IR_FLAGS, functions);
        })?;
        let histories = outputs.each_ref().map(|it| dumps::of_ir_passes(it));
        for &function in functions {
            if let Some(histories) = both(&histories, &function.function) {
                self.record_divergence(function, cause::divergence(histories))?;
            }
        }
        Ok(())
    }

    /// Whether another llc makes this one's input, and may be the one that differs.
    fn has_earlier_llc(&self) -> bool {
        let llc_names = &self.compilers.test.plan.llc_names;
        let commands = self.run.file_check.producer.commands();
        commands
            .filter(|it| llc_names.contains(&it.program))
            .count()
            > 1
    }

    /// If both compilers outline, the dumps cannot tell the outliner from the passes after it.
    fn after_outlining(&mut self, function: &Differing) -> Result<()> {
        let [old, new] = function.code().map(|code| code.contains(OUTLINED));
        if old == new {
            return Ok(());
        }
        self.record(function, OUTLINER, None)
    }

    fn record_divergence(&mut self, function: &Differing, divergence: Divergence) -> Result<()> {
        let Divergence::At {
            pass,
            texts,
            is_changed_by_both,
        } = divergence
        else {
            return Ok(());
        };
        // Two releases may spell the same result differently.
        let Compilers { old, new, .. } = self.compilers;
        let may_be_spelling =
            is_changed_by_both && old.toolchain.release() != new.toolchain.release();
        if may_be_spelling {
            let note = "--why names no pass where two releases both change a function, \
                        since they may only spell the result differently";
            self.message
                .get_or_insert(Diagnostic::note(note).said_once());
        }
        if may_be_spelling || pass.title.is_empty() {
            return Ok(());
        }
        self.record(function, pass, Some(texts))
    }

    /// Without `texts`, the pass's output is the code itself.
    fn record(
        &mut self,
        function: &Differing,
        pass: DumpedPass,
        texts: Option<[&str; 2]>,
    ) -> Result<()> {
        let mut evidence = PassEvidence {
            title: Some(pass.title.to_owned()),
            ..PassEvidence::default()
        };
        if !self.compilers.new.requested.functions.named.is_empty() {
            // llc prints no MIR function that no pass has changed yet.
            let printed = texts.filter(|texts| !texts.contains(&""));
            evidence.dumps = Some(match printed {
                Some(texts) => texts.map(dumps::essence),
                None => function.code().map(str::to_owned),
            });
            for side in [0, 1] {
                evidence
                    .commands
                    .push(self.command(side, function, texts.and(Some(pass)))?);
            }
        }
        let name = (!pass.name.is_empty()).then(|| pass.name.to_owned());
        self.found
            .insert(function.function.clone(), (name, evidence));
        Ok(())
    }

    /// The command with which a user sees a pass's output, or else the code.
    fn command(
        &self,
        side: usize,
        function: &Differing,
        pass: Option<DumpedPass>,
    ) -> Result<String> {
        let (runner, reader) = self.edited(side, |llc| {
            let Some(DumpedPass { name, .. }) = pass else {
                return;
            };
            let [before, after] = ["before", "after"].map(|when| format!("-print-{when}={name}"));
            let flags: &[&str] = match name {
                "" => &["-print-changed=quiet"],
                _ => &[&before, &after],
            };
            add_flags(llc, flags, &[function]);
            llc.stdout = Sink::File {
                path: "/dev/null".to_owned(),
                append: false,
            };
        });
        Ok(runner
            .executor(self.compilers.draft)?
            .spell(&reader.producer))
    }
}
