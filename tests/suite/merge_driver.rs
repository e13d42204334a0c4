//! Merges, rebases and cherry-picks through the merge driver, with the real git.

use crate::support::*;

fn repository() -> Project {
    let project = Project::with(stale_test().replace("%s\n", "%s --check-prefixes=CHECK,SPARE\n"));
    project.update("");
    project.init_git();
    project
}

/// Two branches, `topic` and `main`, that each edit and regenerate `a.ll`.
fn diverged(topic: impl Fn(&Project), main: impl Fn(&Project)) -> Project {
    let project = repository();
    project.shell("git checkout -qb topic").exits(0);
    topic(&project);
    project.run("a.ll").exits(0);
    project
        .shell("git commit -qam topic; git checkout -q main")
        .exits(0);
    main(&project);
    project.run("a.ll").exits(0);
    project.commit();
    project
}

fn use_driver(project: &Project) {
    project.run("--install-merge-driver").exits(0);
}

fn append(name: &str) -> impl Fn(&Project) {
    move |project| {
        project.edit(
            "a.ll",
            ";; NOTE",
            &format!("\ndeclare void @common()\n{};; NOTE", adder(name, 7)),
        )
    }
}

#[test]
fn two_branches_that_each_append_a_function_merge_and_rebase_cleanly() {
    for command in ["git merge -q --no-edit topic", "git rebase -q topic"] {
        let project = diverged(append("left"), append("right"));
        use_driver(&project);
        project
            .shell(command)
            .exits(0)
            .says("after rebuilding, run: update-llc-checks a.ll");
        let merged = project.read("a.ll");
        assert_eq!(merged.matches("CHECK-LABEL").count(), 3, "{merged}");
        assert_eq!(project.update(""), merged);
    }
}

fn change_code_and_target() -> Project {
    diverged(
        |project| project.edit("a.ll", "%x, 1", "%x, 2"),
        |project| project.edit("a.ll", "riscv64", "riscv32"),
    )
}

#[test]
fn a_conflict_in_generated_checks_is_regenerated_with_or_without_the_driver() {
    let (with, without) = (change_code_and_target(), change_code_and_target());
    use_driver(&with);
    with.shell("git merge -q --no-edit topic").exits(0);
    assert_has(&with.read("a.ll"), "; CHECK-NEXT:    addi a0, a0, 2\n");
    without.shell("git merge -q topic").exits(1);
    assert_eq!(without.update(""), with.read("a.ll"));
}

#[test]
fn a_true_conflict_leaves_markers_and_both_sides() {
    let project = diverged(
        |project| project.edit("a.ll", "%x, 1", "%x, 2"),
        |project| project.edit("a.ll", "%x, 1", "%x, 3"),
    );
    use_driver(&project);
    project.shell("git merge topic").exits(1);
    let text = project.read("a.ll");
    ["<<<<<<< ", "%x, 2", "%x, 3"]
        .iter()
        .for_each(|wanted| assert_has(&text, wanted));
    let line = text
        .lines()
        .position(|line| line.ends_with("%x, 3"))
        .unwrap()
        + 1;
    project.refuses("").says(&format!(
        "a.ll:{line}: error: a merge conflict holds this line"
    ));
}

#[test]
fn a_failing_llc_leaves_markers_and_both_sides() {
    let project = diverged(append("left"), |project| {
        append("right")(project);
        project.edit("a.ll", "riscv64", "riscv32");
    });
    use_driver(&project);
    project.fake_llc("exit 1");
    project.shell("git merge topic").exits(1).says("llc failed");
    ["<<<<<<<", "@left", "@right"]
        .iter()
        .for_each(|wanted| assert_has(&project.read("a.ll"), wanted));
}

#[test]
fn deleting_a_function_that_the_other_side_edits_is_a_conflict() {
    let replace_function = |project: &Project| {
        project.write(
            "a.ll",
            replace(
                &project.read("a.ll"),
                r"(?s)\ndefine.*\n\}\n",
                &adder("other", 9),
            ),
        )
    };
    let project = diverged(replace_function, |project| {
        project.edit("a.ll", "%x, 1", "%x, 3")
    });
    use_driver(&project);
    project.shell("git merge topic").exits(1);
    assert_has(&project.read("a.ll"), "%x, 3");
}

/// An llc with a change of code generation that the one on PATH lacks.
const NEW_LLC: &str = "--llc-binary ../new-llc";
const X86: &str = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n";

/// The three files that git hands to a driver.
struct Sides(Project);

impl Sides {
    fn new(base: &str, flags: &str) -> Self {
        let project = Project::with(base);
        project.script("../new-llc", "exec \"$REAL\" -O0 \"$@\"");
        project.run(&format!("{flags} a.ll")).exits(0);
        project.write("base", project.read("a.ll"));
        Sides(project)
    }

    /// Makes a side from the base, and regenerates it.
    fn side(&self, name: &str, flags: &str, edit: impl Fn(String) -> String) {
        self.0.write("a.ll", edit(self.0.read("base")));
        self.0.run(&format!("{flags} a.ll")).exits(0);
        self.0.write(name, self.0.read("a.ll"));
    }

    /// Runs the driver where git's own merge conflicts. The result is in `a.ll`.
    fn merge(&self) -> Ran {
        assert_ne!(
            self.0.shell("git merge-file -p ours base theirs").code,
            Some(0)
        );
        self.0.write("a.ll", self.0.read("ours"));
        self.0.run("--merge-driver base a.ll theirs a.ll")
    }

    /// The merge must not depend on llc.
    fn merge_without_llc(&self) -> String {
        self.0.script("../bin/llc", "exit 1");
        let unaided = self.merge().exits(0);
        assert_lacks(&unaided.stderr, "regenerated");
        std::fs::remove_file(self.0.path("../bin/llc")).unwrap();
        let merged = self.0.read("a.ll");
        self.merge().exits(0);
        assert_eq!(self.0.read("a.ll"), merged);
        merged
    }
}

fn plus(name: &str) -> impl Fn(String) -> String {
    move |text| text + &adder(name, 7)
}

#[test]
fn one_sided_blocks_stay_in_place_or_appended_with_either_line_end() {
    for (flags, newline) in [
        ("", "\n"),
        ("", "\r\n"),
        ("--include-generated-funcs", "\n"),
    ] {
        let sides = Sides::new(
            &format!("{X86}{}", adder("f", 1)).replace('\n', newline),
            flags,
        );
        sides.side("ours", "", |text| {
            text + "define void @mine() {\n  ret void\n}\n"
        });
        sides.side("theirs", NEW_LLC, plus("yours"));
        let merged = sides.merge_without_llc();
        assert_has(&merged, "addl $1");
        sides.0.run(&format!("--diff {NEW_LLC} a.ll")).exits(0);
    }
}

#[test]
fn a_renamed_prefix_reaches_the_other_sides_blocks() {
    let sides = Sides::new(&format!("{X86}{}", adder("f", 1)), "");
    sides.side("ours", "", |text| {
        text.replace("CHECK", "X64")
            .replace("Check %s", "Check %s --check-prefix=X64")
    });
    sides.side("theirs", NEW_LLC, plus("yours"));
    assert_lacks(&sides.merge_without_llc(), "CHECK");
    sides.0.run(&format!("--diff {NEW_LLC} a.ll")).exits(0);
}

#[test]
fn a_new_run_line_gets_a_block_in_the_other_sides_new_function_and_no_more() {
    for flags in ["", "--include-generated-funcs"] {
        let sides = Sides::new(&format!("{X86}{}", adder("f", 1)), flags);
        let run = RUN.replace("%s\n", "%s --check-prefix=RV\n");
        sides.side("ours", "", |text| {
            plus("mine")(text.replace(X86, &format!("{X86}{run}")))
        });
        sides.side("theirs", NEW_LLC, plus("yours"));
        sides.merge().exits(0).says("regenerated blocks");
        let merged = sides.0.read("a.ll");
        for wanted in ["RV-LABEL: yours:", "addl $1", "addl $7"] {
            assert_has(&merged, wanted);
        }
    }
}

#[test]
fn a_hand_written_check_stays_below_a_regenerated_block() {
    let sides = Sides::new(&format!("{X86}{}", adder("f", 1)), "");
    sides.side("ours", "", |text| text.replace("%x, 1", "%x, 2"));
    sides.side("theirs", NEW_LLC, |text| text);
    let with_check = "; CHECK-NOT: imul\n  %r =";
    sides.0.edit("theirs", "  %r =", with_check);
    sides.merge().exits(0);
    let right = sides.0.read("ours").replace("  %r =", with_check);
    assert_eq!(sides.0.read("a.ll"), right);
}

#[test]
fn a_hand_written_check_that_cannot_be_kept_is_a_conflict() {
    let sides = Sides::new(&format!("{X86}{}{}", adder("f", 1), adder("g", 2)), "");
    let base = sides.0.read("base");
    let with_check = |check: &str| base.replacen("  %r =", &format!("{check}\n  %r ="), 1);
    sides.0.write("theirs", with_check("; CHECK-NOT: imul"));
    let without_f = replace(&base, r"(?s)define i32 @f.*?\n\}\n", "");
    let with_other_check = with_check("; CHECK-NOT: call");
    for (ours, cause) in [
        (without_f, "in `f`: ; CHECK-NOT: imul"),
        (
            with_other_check,
            "both sides changed the hand-written checks of `f`",
        ),
    ] {
        sides.0.write("ours", ours);
        sides.merge().exits(1).says(cause);
        assert_has(&sides.0.read("a.ll"), "; CHECK-NOT: imul");
    }
}

#[test]
fn a_hand_written_check_keeps_its_side_of_a_new_block() {
    let sides = Sides::new(&format!("{X86}{}", adder("f", 1)), "");
    let run = RUN.replace("%s\n", "%s --check-prefix=RV\n");
    sides.side("ours", "", |text| text.replace(X86, &format!("{X86}{run}")));
    let with_check = sides
        .0
        .read("base")
        .replace("  %r =", "; CHECK: .size f\n  %r =");
    sides.0.write("theirs", with_check);
    sides.merge().exits(0);
    sides.0.lit("a.ll").exits(0);
    assert_has(&sides.0.read("a.ll"), "; CHECK: .size f\n");
    assert_has(&sides.0.read("a.ll"), "; RV-LABEL: f:\n");
}

#[test]
fn mir_documents_merge_unless_they_share_a_name() {
    let project = Project::new();
    let base = testdata("generated/generic.mir");
    let first = &base[base.find("---").unwrap()..base.find("...\n").unwrap() + 4];
    let merge = |ours: String, theirs: String| {
        project.write("base", &base);
        project.write("a.mir", format!("{base}{ours}"));
        project.write("theirs", format!("{base}{theirs}"));
        project.run("--merge-driver base a.mir theirs a.mir")
    };
    let named = |name: &str| first.replace("one_block", name);
    merge(named("mine"), named("yours")).exits(0);
    assert_eq!(
        project.read("a.mir"),
        base.clone() + &named("mine") + &named("yours")
    );
    let other = named("mine").replace("i32 7", "i32 8");
    merge(named("mine"), other)
        .exits(1)
        .says("both sides define `mine`");
}

#[test]
fn a_name_that_both_sides_define_is_marked_wherever_it_stands() {
    let sides = Sides::new(&format!("{X86}{}", adder("f", 1)), "");
    for (ours, theirs) in [
        (
            "attributes #0 = { nounwind }",
            "attributes #0 = { minsize }",
        ),
        ("%t = type { i8 }", "%t = type { i16 }"),
        ("$c = comdat any", "$c = comdat largest"),
        ("!0 = !{i32 1}", "!0 = !{i32 2}"),
        ("declare void @g()", "@g = global i8 0"),
    ] {
        let base = sides.0.read("base");
        sides.0.write(
            "ours",
            plus("mine")(base.replace("define", &format!("{ours}\ndefine"))),
        );
        sides.0.write("theirs", plus("yours")(base) + theirs + "\n");
        sides.merge().exits(1).says("both sides define");
        assert_has(&sides.0.read("a.ll"), &format!("<<<<<<< ours\n{ours}\n"));
    }
}

#[test]
fn markers_have_gits_size_labels_and_style() {
    let project = diverged(
        |project| project.edit("a.ll", "%x, 1", "%x, 2"),
        |project| project.edit("a.ll", "%x, 1", "%x, 3"),
    );
    project.write(
        ".git/info/attributes",
        "*.ll merge=x conflict-marker-size=9\n",
    );
    for (labels, label) in [("base HEAD topic", "HEAD"), ("%%S %%X %%Y", "ours")] {
        let driver = format!("update-llc-checks --merge-driver %O %A %B %P %L {labels} -j1");
        let config = format!("-c merge.x.driver='{driver}' -c merge.conflictStyle=diff3");
        project.shell(&format!("git {config} merge topic")).exits(1);
        assert_has(&project.read("a.ll"), &format!("\n<<<<<<<<< {label}\n"));
        assert_has(&project.read("a.ll"), "\n||||||||| base\n");
        project.shell("git merge --abort").exits(0);
    }
}

#[test]
fn a_regenerated_test_stays_changed_until_a_later_run_judges_it() {
    let project = change_code_and_target();
    use_driver(&project);
    let script = "git worktree add -q ../linked -b linked; cd ../linked; mkdir other
        git merge -q --no-commit topic; update-llc-checks --staged --check
        GIT_INDEX_FILE=index update-llc-checks a.ll
        git commit -qm merge; update-llc-checks --since HEAD a.ll";
    project.shell(script).exits(0);
    let selects = |folder: &str, bounds: &str| {
        let line = format!("cd {folder}; update-llc-checks --changed --format json {bounds}");
        project.shell(&line).exits(0).stdout.contains("a.ll")
    };
    assert!(!selects(".", ""));
    assert!(!selects("../linked", "other"));
    assert!(selects("../linked/other", "../a.ll"));
    assert!(!selects("../linked", ""));
}

/// The recipes of docs/git.md.
#[test]
fn a_change_of_checks_survives_a_cherry_pick_and_a_stack_is_regenerated() {
    let Sides(project) = Sides::new(&format!("{X86}{}", adder("f", 1)), "");
    project.init_git();
    use_driver(&project);
    let script = format!(
        "git branch release; git branch stack
        update-llc-checks {NEW_LLC} a.ll; git commit -qam change; git checkout -q release
        echo '; A remark.' >>a.ll; git commit -qam remark; git cherry-pick main
        update-llc-checks {NEW_LLC} --check --changed=HEAD~; git checkout -q stack"
    );
    project.shell(&script).exits(0);
    for name in ["g", "h"] {
        project.write("a.ll", plus(name)(project.read("a.ll")));
        project
            .shell("update-llc-checks a.ll; git commit -qam test")
            .exits(0);
    }
    let script = format!(
        "git rebase main --exec \
         'update-llc-checks {NEW_LLC} --changed=HEAD~ && git commit -a --amend --no-edit'
        git rebase main --exec 'update-llc-checks {NEW_LLC} --check a.ll'"
    );
    project.shell(&script).exits(0);
    assert_eq!(project.read("a.ll").matches("addl").count(), 3);
}

const CONSTANT: &str = "\ndefine double @g() {\n  ret double 3.25\n}\n";
const QUAD: &str = "\n; CHECK: .quad 0x400a000000000000";

fn one_function() -> Sides {
    Sides::new(&format!("{X86}{}", adder("f", 1)), "")
}

#[test]
fn what_both_sides_added_comes_once() {
    let sides = one_function();
    let shared = format!("\n; A global.\n@v = global i8 0\n\n; A constant.{QUAD}{CONSTANT}");
    sides.side("ours", "", |text| plus("mine")(text + &shared));
    sides.side("theirs", "", |text| plus("yours")(text) + &shared);
    sides.merge().exits(0);
    let merged = sides.0.read("a.ll");
    for line in ["A global", "@v =", "A constant", ".quad"] {
        assert_eq!(merged.matches(line).count(), 1, "{merged}");
    }
    sides.0.lit("a.ll").exits(0);
}

#[test]
fn a_comment_stays_above_its_function_when_the_other_side_inserts_one() {
    for (commenter, inserter) in [("ours", "theirs"), ("theirs", "ours")] {
        let sides = one_function();
        let above_f =
            |new: String| move |text: String| text.replace("define", &format!("{new}define"));
        sides.side(commenter, "", above_f("; About f.\n".into()));
        sides.side(inserter, "", above_f(adder("new", 2).trim_start().into()));
        sides.merge().exits(0);
        assert_has(&sides.0.read("a.ll"), "; About f.\ndefine i32 @f(");
    }
}

#[test]
fn text_above_a_function_that_the_other_side_deleted_is_a_conflict() {
    let sides = Sides::new(
        &format!("{X86}{}{CONSTANT}{}", adder("f", 1), adder("z", 2)),
        "",
    );
    sides.side("ours", "", |text| {
        replace(&text, r"(?s)define double.*?\n\}\n", "")
    });
    for above in ["\n; About g.", QUAD] {
        sides.side("theirs", "", |text| {
            text.replace("\ndefine double", &format!("{above}\ndefine double"))
        });
        sides
            .merge()
            .exits(1)
            .says(&format!("in `z`: {}", above.trim()));
        assert_has(&sides.0.read("a.ll"), "<<<<<<<");
    }
}

/// Merges two edits of a test. Each side also appends a function, so that git has a conflict.
fn merged(base: &str, [ours, theirs]: [(&str, &str); 2]) -> Ran {
    let sides = Sides::new(&format!("{X86}{base}"), "");
    for (name, (old, new)) in [("ours", ours), ("theirs", theirs)] {
        sides.side(name, "", |text| plus(name)(replace(&text, old, new)));
    }
    sides.merge()
}

#[test]
fn a_comment_on_a_declaration_that_the_other_side_deleted_is_a_conflict() {
    let base = format!(
        "\ndeclare void @a()\n\ndeclare void @b()\n{}",
        adder("f", 1)
    );
    let commented = ("declare void @a", "; About a.\n$0");
    merged(&base, [("declare void @a.*\n\n", ""), commented])
        .exits(1)
        .says("in `@b`: ; About a.");
    merged(&base, [("@b", "@c"), commented]).exits(0);
}

#[test]
fn a_line_that_both_sides_added_is_a_conflict_if_it_may_be_one_or_two() {
    let above_f = |name: &str| format!("; Note.\n{}\n$0", adder(name, 2).trim_start());
    let (mine, yours) = (above_f("mine"), above_f("yours"));
    let (plain, noted) = (
        adder("f", 1),
        adder("f", 1).replace("define", "; Note.\ndefine"),
    );
    // Each needs its own, but git takes the old line for both sides' new one.
    merged(&noted, [("; Note", &mine), ("; Note", &yours)])
        .exits(1)
        .says(": ; Note.");
    merged(&plain, [("define", &mine), ("define", "; Note.\n$0")])
        .exits(1)
        .says("in `mine`: ; Note.");
    let apart = ("define i32 @g", "; Note.\n$0");
    merged(&(plain + &adder("g", 1)), [("define i32 @f", &mine), apart]).exits(0);
}

#[test]
fn a_run_line_that_both_sides_added_at_different_places_is_a_conflict() {
    let base = X86.replace("llc", "llc -O1") + &adder("f", 1);
    let new = format!("$0{}", X86.replace("llc", "llc -O3"));
    merged(&base, [("llc -mtriple.*\n", &new), ("llc -O1.*\n", &new)])
        .exits(1)
        .says("would double 1 lit directive");
    let [o2, o3] = ["-O2", "-O3"].map(|flag| {
        format!("$0; RUN: llc {flag} -mtriple=x86_64 %s -o %t\n; RUN: FileCheck %s < %t\n")
    });
    merged(&base, [("llc -mtriple.*\n", &o2), ("llc -O1.*\n", &o3)]).exits(0);
}

#[test]
fn attributes_that_one_side_removes_and_the_other_uses_are_a_conflict() {
    let attributes = "\nattributes #0 = { \"frame-pointer\"=\"all\" }\n";
    let base = format!("{attributes}{}{}", adder("e", 1), adder("f", 1));
    merged(&base, [("attributes.*\n", ""), (r"@f\(.*\)", "$0 #0")])
        .exits(1)
        .says("one side uses `#0`, which the other has removed");
}

#[test]
fn a_renamed_prefix_reaches_a_hand_written_check_or_is_a_conflict() {
    let sides = one_function();
    sides.side("ours", "--rename-prefix CHECK=WIDE", plus("mine"));
    sides.side("theirs", "", |text| text + QUAD + CONSTANT);
    sides.merge().exits(0);
    assert_has(&sides.0.read("a.ll"), "; WIDE: .quad");
    sides.0.lit("a.ll").exits(0);

    sides
        .0
        .edit("theirs", QUAD, "\n@v = global i8 0 ; CHECK: .quad");
    sides.merge().exits(1).says("keep a RUN line from reading");
}

#[test]
fn a_clean_merge_by_git_that_leaves_a_check_unread_gets_a_warning() {
    let sides = one_function();
    sides.side("theirs", "", |text| text + QUAD + CONSTANT);
    sides.side("ours", "--rename-prefix CHECK=WIDE", |text| text);
    let ran = sides.0.run("--merge-driver base ours theirs a.ll").exits(0);
    ran.says("warning: git sees no conflict").says(QUAD.trim());
}

#[test]
fn labels_that_the_other_sides_function_renumbers_are_regenerated() {
    let sides = one_function();
    sides.side("ours", "", plus("mine"));
    let spin = "\ndefine void @spin() {\n  br label %l\nl:\n  br label %l\n}\n";
    sides.side("theirs", "", |text| text + spin);
    assert_has(&sides.0.read("theirs"), ".LBB1_1");
    sides.merge().exits(0).says("regenerated blocks");
    assert_has(&sides.0.read("a.ll"), ".LBB2_1");
    sides.0.lit("a.ll").exits(0);
    let without_llc = "--llc-binary ../gone --merge-driver base ours theirs a.ll";
    let ran = sides.0.run(without_llc).exits(1);
    ran.says("the labels of `spin` get other numbers");
}

#[test]
fn without_llc_a_changed_block_below_the_other_sides_new_function_is_a_conflict() {
    let sides = one_function();
    sides.side("ours", "", |text| {
        text.replace("\ndefine", &(adder("above", 2) + "\ndefine")) + "; Ours.\n"
    });
    sides.side("theirs", "", |text| {
        text.replace("  ret i32 %r", "  br label %l\nl:\n  br label %l") + "; Theirs.\n"
    });
    let without_llc = "--llc-binary ../gone --merge-driver base ours theirs a.ll";
    let ran = sides.0.run(without_llc).exits(1);
    ran.says("the labels of `f` get other numbers");
}

#[test]
fn a_check_that_the_other_sides_code_fails_is_a_conflict() {
    let sides = one_function();
    sides.side("ours", "", |text| text + CONSTANT);
    sides.side("theirs", "", |text| text + "; CHECK-NOT: .size g\n");
    sides.merge().exits(1).says("would fail");
    assert_has(&sides.0.read("a.ll"), "<<<<<<<");
}

#[test]
fn a_held_change_is_a_conflict() {
    let sides = one_function();
    sides.side("ours", "--accept", |text| {
        let run = RUN
            .replace("< %s", "-mattr=+nonsense < %s")
            .replace("%s\n", "%s --check-prefix=RV\n");
        plus("mine")(text.replace(X86, &format!("{X86}{run}")))
    });
    sides.side("theirs", "", plus("yours"));
    sides.merge().exits(1).says("the change is held");
    assert_has(&sides.0.read("a.ll"), "<<<<<<<");
}

#[test]
fn the_installed_driver_works_from_any_work_tree_and_takes_new_flags() {
    let project = change_code_and_target();
    project.write(".git/info/attributes", "own.ll -merge");
    project.script(
        "../100%A done/llc",
        "touch \"$HOME/work/ran\"; exec \"$REAL\" \"$@\"",
    );
    let script = "git worktree add -q ../linked -b linked; mkdir ../linked/sub; cd ../linked/sub
        update-llc-checks --install-merge-driver --llc-binary /nowhere/llc
        update-llc-checks --install-merge-driver --llc-binary \"../../100%A done/llc\"
        git merge -q --no-edit topic";
    project.shell(script).exits(0);
    assert!(project.path("ran").exists());
    assert_eq!(
        project.read(".git/info/attributes"),
        "*.ll merge=llc-checks\n*.mir merge=llc-checks\nown.ll -merge"
    );
}

#[test]
fn without_the_tool_the_installed_driver_gives_gits_merge() {
    let remark = |project: &Project| project.edit("a.ll", "; RUN", "; A remark.\n; RUN");
    for (project, code, wanted) in [
        (diverged(append("left"), remark), 0, "; A remark."),
        (diverged(append("left"), append("right")), 1, "\n=======\n"),
    ] {
        use_driver(&project);
        let tool = std::fs::canonicalize(BINARY).unwrap();
        project.edit(".git/config", tool.to_str().unwrap(), "/gone/tool");
        project.shell("git merge -q --no-edit topic").exits(code);
        assert_has(&project.read("a.ll"), wanted);
        assert_has(&project.read("a.ll"), "@left");
    }
}
