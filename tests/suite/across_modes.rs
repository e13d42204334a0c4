//! No mode loses a hand-written check, wherever it stands, or breaks a test that passed.

use std::sync::LazyLock;

use crate::support::*;

const LABEL: &str = "; CHECK-LABEL: f:\n";
const ADD: &str = "; CHECK-NEXT:    addiw a0, a0, 111\n";
const MIR_LABEL: &str = "  ; CHECK-LABEL: name: f\n";

/// How the test of two functions, `f` and `g`, is generated.
#[derive(Clone, Copy)]
enum Kind {
    Assembly,
    Crlf,
    Filtered,
    Appended,
    Mir,
}

/// Hand-written checks in a generated test.
struct Placement {
    kind: Kind,
    place: Place,
    checks: &'static str,
    /// An edit of llc's output that the checks reject.
    regression: (&'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    AboveFunction,
    AboveBlock,
    BelowLabel,
    /// Between two instructions. The block rejects all that these checks do.
    InsideBlock,
    BelowBlock,
    BetweenFunctions,
    EndOfFile,
}

const NO_ALIGNMENT: (&str, &str) = (".p2align", ".balign");
const NO_SIZE: (&str, &str) = (".size\tf", ".length\tf");
const CALL_AFTER_BODY: (&str, &str) = (".Lfunc_end0:", "call h\n.Lfunc_end0:");
const CALL_IN_BODY: (&str, &str) = ("\tret\n", "call h\n\tret\n");

#[rustfmt::skip]
const PLACEMENTS: &[Placement] = &{
    use {Kind::*, Place::*};
    const fn at(
        kind: Kind,
        place: Place,
        checks: &'static str,
        regression: (&'static str, &'static str),
    ) -> Placement {
        Placement { kind, place, checks, regression }
    }
    [
        at(Assembly, AboveFunction, "; CHECK: .p2align\n", NO_ALIGNMENT),
        at(Assembly, AboveBlock, "; CHECK:       .p2align\n", NO_ALIGNMENT),
        at(Assembly, BelowLabel, "; CHECK: .cfi_startproc\n", (".cfi_startproc", "")),
        at(Assembly, BelowLabel, "; CHECK-SAME: # @f\n", ("# @f", "")),
        at(Assembly, InsideBlock, "; CHECK-NOT: call\n", CALL_IN_BODY),
        at(Assembly, BelowBlock, "; CHECK-NOT: call\n", CALL_AFTER_BODY),
        at(Assembly, BelowBlock, "; CHECK: .size f\n", NO_SIZE),
        at(Assembly, BelowBlock, "; CHECK:       .size f\n", NO_SIZE),
        at(Assembly, BelowBlock, "; CHECK-NEXT: .Lfunc_end{{[0-9]+}}:\n", CALL_AFTER_BODY),
        at(Assembly, BelowBlock, "; CHECK-DAG: .cfi_endproc\n; CHECK-DAG: .size f\n", NO_SIZE),
        at(Assembly, BelowBlock, "; CHECK-COUNT-2: .Lfunc_end0\n", (".Lfunc_end0-f", "4")),
        at(Assembly, BelowBlock, "; CHECK: .size f\n; CHECK-SAME: end0-f\n", ("end0-f", "")),
        at(Assembly, BetweenFunctions, "; CHECK: .size f\n", NO_SIZE),
        at(Assembly, BetweenFunctions, "; CHECK-NOT: call\n", CALL_AFTER_BODY),
        at(Assembly, EndOfFile, "; CHECK: GNU-stack\n", ("GNU-stack", "")),
        at(Crlf, BelowBlock, "; CHECK-NOT: call\n", CALL_AFTER_BODY),
        at(Filtered, BelowBlock, "; CHECK-NOT: call\n", CALL_IN_BODY),
        at(Appended, AboveBlock, "; CHECK: .p2align\n", NO_ALIGNMENT),
        at(Appended, BelowBlock, "; CHECK-NOT: call\n", CALL_AFTER_BODY),
        at(Appended, EndOfFile, "; CHECK: GNU-stack\n", ("GNU-stack", "")),
        at(Mir, BelowLabel, "  ; CHECK: stackSize: 0\n", ("stackSize:", "size:")),
        at(Mir, BelowBlock, "  ; CHECK-NOT: CALL\n", ("\n...\n", "\nCALL\n...\n")),
    ]
};

impl Kind {
    fn llc(self) -> &'static str {
        match self {
            Kind::Mir => "llc -mtriple=riscv64 -stop-after=finalize-isel",
            _ => "llc -mtriple=riscv64",
        }
    }

    /// The generated test, and llc's output for it.
    fn generate(self) -> (String, String) {
        let run = format!("; RUN: {} < %s | FileCheck %s\n", self.llc());
        let project = Project::with(run + &adder("f", 111) + &adder("g", 2));
        let flags = match self {
            Kind::Filtered => "--filter=addiw",
            Kind::Appended => "--include-generated-funcs",
            _ => "",
        };
        project.run(&format!("{flags} a.ll")).exits(0);
        let output = project.shell(&format!("{} <a.ll", self.llc())).exits(0);
        (project.read("a.ll"), output.stdout)
    }
}

/// A placement, made into a test that passes.
struct Input {
    placement: &'static Placement,
    /// The test without the hand-written checks.
    generated: String,
    text: String,
    llc_output: String,
}

static INPUTS: LazyLock<Vec<Input>> = LazyLock::new(|| {
    use Kind::*;
    let by_kind = [Assembly, Crlf, Filtered, Appended, Mir].map(Kind::generate);
    let input = |placement: &'static Placement| {
        let (generated, llc_output) = &by_kind[placement.kind as usize];
        let mut text = generated.clone();
        text.insert_str(placement.place.offset_in(generated), placement.checks);
        let with_line_ends = |text: &str| match placement.kind {
            Crlf => text.replace('\n', "\r\n"),
            _ => text.to_owned(),
        };
        let input = Input {
            placement,
            generated: with_line_ends(generated),
            text: with_line_ends(&text),
            llc_output: llc_output.clone(),
        };
        assert_eq!(input.fault_of(&input.text), None, "{}", input.text);
        input
    };
    PLACEMENTS.iter().map(input).collect()
});

impl Place {
    fn offset_in(self, test: &str) -> usize {
        let start_of = |text: &str| test.find(text).unwrap();
        let label = if test.contains(LABEL) {
            LABEL
        } else {
            MIR_LABEL
        };
        let block = test[start_of(label)..].split_inclusive('\n');
        let block = block.take_while(|line| line.contains("; CHECK"));
        match self {
            Place::AboveFunction => start_of("define i32 @f"),
            Place::AboveBlock => start_of(label),
            Place::BelowLabel => start_of(label) + label.len(),
            Place::InsideBlock => start_of(ADD) + ADD.len(),
            Place::BelowBlock => start_of(label) + block.map(str::len).sum::<usize>(),
            Place::BetweenFunctions => start_of("\ndefine i32 @g"),
            Place::EndOfFile => test.len(),
        }
    }
}

fn filecheck_accepts(test: &str, llc_output: &str) -> bool {
    let project = Project::with(test);
    project.write("output", llc_output);
    let mut command = project.command(LLVM.join("FileCheck"));
    Ran::of(command.args(["a.ll", "--input-file=output"])).code == Some(0)
}

impl Input {
    /// Why this text does not do the work of the input, if it does not.
    fn fault_of(&self, test: &str) -> Option<&'static str> {
        let (from, to) = self.placement.regression;
        if !filecheck_accepts(test, &self.llc_output) {
            Some("the test fails")
        } else if filecheck_accepts(test, &self.llc_output.replace(from, to)) {
            Some("the test accepts the regression")
        } else {
            None
        }
    }

    fn has_each_check_once(&self, test: &str) -> bool {
        let times = |check: &str| test.lines().filter(|l| l.trim() == check.trim()).count();
        self.placement.checks.lines().all(|check| times(check) == 1)
    }
}

/// The test with another constant in the block of `f`, which then fails.
fn with_stale_block(test: &str, constant: u32) -> String {
    replace(test, "(CHECK.*, )111", &format!("${{1}}{constant}"))
}

/// What a mode did to `a.ll`.
struct Effect {
    ran: Ran,
    /// What the file must hold if the mode refuses.
    if_refused: String,
    may_drop_covered: bool,
    is_check_in_conflict: bool,
}

fn run_on(project: &Project, test: &str, flags: &str) -> Effect {
    project.write("a.ll", test);
    Effect {
        ran: project.run(&format!("{flags} a.ll")),
        if_refused: test.to_owned(),
        may_drop_covered: flags == "--convert",
        is_check_in_conflict: false,
    }
}

/// git's own merge of the base, ours and theirs, which must conflict.
fn conflict_of(project: &Project, versions: [String; 3]) -> String {
    for (name, text) in ["base", "ours", "theirs"].into_iter().zip(versions) {
        project.write(name, text);
    }
    let merged = project.shell("git merge-file -p ours base theirs").stdout;
    assert_has(&merged, "<<<<<<<");
    merged
}

fn run_driver(project: &Project, versions: [String; 3]) -> Effect {
    project.write("a.ll", &versions[1]);
    Effect {
        if_refused: conflict_of(project, versions),
        ran: project.run("--merge-driver base a.ll theirs a.ll"),
        may_drop_covered: false,
        is_check_in_conflict: false,
    }
}

/// Both sides changed the block of `f`, and theirs added the checks.
fn both_change_the_block(input: &Input) -> [String; 3] {
    [
        with_stale_block(&input.generated, 7),
        with_stale_block(&input.generated, 8),
        with_stale_block(&input.text, 9),
    ]
}

/// Runs a mode on every input, and names all that it gets wrong.
#[track_caller]
fn assert_keeps_every_check(mode: impl Fn(&Project, &Input) -> Effect) {
    let mut faults = Vec::new();
    let project = Project::new();
    for input in INPUTS.iter() {
        let effect = mode(&project, input);
        let after = project.read("a.ll");
        let place = input.placement.place;
        let may_go = effect.may_drop_covered && place == Place::InsideBlock;
        let fault = if effect.ran.code != Some(0) {
            // A check that splits a block can be hard to keep, and one in a conflict is a decision.
            let splits_block = matches!(place, Place::BelowLabel | Place::InsideBlock);
            if !splits_block && !effect.is_check_in_conflict {
                Some("the file is refused without need")
            } else {
                (after != effect.if_refused).then_some("the file is refused, yet changed")
            }
        } else if !may_go && !input.has_each_check_once(&after) {
            Some("a check is lost or doubled")
        } else {
            input.fault_of(&after)
        };
        if let Some(fault) = fault {
            let (checks, stderr) = (input.placement.checks, effect.ran.stderr);
            faults.push(format!("{fault}: {place:?} {checks:?}\n{stderr}{after}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn an_update_of_a_test_that_passes() {
    assert_keeps_every_check(|project, input| run_on(project, &input.text, ""));
}

#[test]
fn an_update_of_a_stale_block() {
    assert_keeps_every_check(|project, input| {
        run_on(project, &with_stale_block(&input.text, 9), "")
    });
}

#[test]
fn failing() {
    assert_keeps_every_check(|project, input| {
        run_on(project, &with_stale_block(&input.text, 9), "--failing")
    });
}

#[test]
fn mend() {
    assert_keeps_every_check(|project, input| {
        run_on(project, &with_stale_block(&input.text, 9), "--mend")
    });
}

#[test]
fn convert() {
    assert_keeps_every_check(|project, input| run_on(project, &input.text, "--convert"));
}

#[test]
fn an_update_of_conflict_markers() {
    assert_keeps_every_check(|project, input| {
        let conflicted = conflict_of(project, both_change_the_block(input));
        let last_of_theirs = format!("{}>>>>>>>", input.placement.checks);
        Effect {
            is_check_in_conflict: conflicted.contains(&last_of_theirs),
            ..run_on(project, &conflicted, "")
        }
    });
}

#[test]
fn a_merge_that_regenerates_the_block() {
    assert_keeps_every_check(|project, input| run_driver(project, both_change_the_block(input)));
}

#[test]
fn a_merge_that_takes_the_block_from_one_side() {
    assert_keeps_every_check(|project, input| {
        let declaring = |name: &str, test: &str| {
            let newline = if test.contains('\r') { "\r\n" } else { "\n" };
            let declaration = format!("declare void @{name}(){newline}");
            test.replace("define i32 @g", &(declaration + "define i32 @g"))
        };
        let base = with_stale_block(&input.generated, 7);
        let ours = declaring("mine", &base);
        run_driver(project, [base, ours, declaring("yours", &input.text)])
    });
}
