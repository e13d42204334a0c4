//! Conflict markers in a test that is given to a plain update.

use crate::support::*;

const ADD: &str = "; CHECK-NEXT:    addiw a0, a0, 1\n";

/// An up-to-date test in which this text takes the place of the check for the addition.
fn with_conflict(text: &str) -> Project {
    let project = Project::with(stale_test());
    project.update("");
    project.edit("a.ll", ADD, text);
    project
}

#[test]
fn conflicts_that_a_criss_cross_merge_nests_in_the_base_are_resolved() {
    let nested = format!("<<<<<<<<< a\n{ADD}=========\n{ADD}>>>>>>>>> b\n");
    let theirs = ADD.replace('1', "5");
    let conflict = format!("<<<<<<< a\n{ADD}||||||| base\n{nested}=======\n{theirs}>>>>>>> b\n");
    let text = with_conflict(&conflict).update("");
    assert_has(&text, &format!("%bb.0:\n{ADD}; CHECK-NEXT:    ret\n"));
}

#[test]
fn nested_markers_of_one_length_are_refused() {
    let conflict = "<<<<<<< a\n||||||| b\n<<<<<<< a\n=======\n>>>>>>> b\n=======\n>>>>>>> b\n";
    with_conflict(conflict)
        .refuses("")
        .says("nested in another conflict");
}

#[test]
fn a_hand_written_check_of_their_side_is_a_true_conflict() {
    for theirs in ["; CHECK: ret", "; CHECK-NEXT: ret", "; CHECK:       ret"] {
        let project = with_conflict(&format!(
            "<<<<<<< a\n{ADD}=======\n{ADD}{theirs}\n>>>>>>> b\n"
        ));
        project
            .refuses("")
            .says("not a generated check")
            .says(theirs);
    }
}

#[test]
fn a_conflict_directly_below_a_function_is_not_inside_it() {
    let project = with_conflict(ADD);
    let conflict = "<<<<<<< a\n=======\n; CHECK-NEXT:    .size inc\n>>>>>>> b\n";
    project.write("a.ll", project.read("a.ll") + conflict);
    project.refuses("").says(".size inc");
}

#[test]
fn a_conflict_of_nothing_but_a_separator_is_verified() {
    let project = with_conflict(ADD);
    let rest = "<<<<<<< a\n;\n=======\n>>>>>>> b\n; CHECK: never printed\n";
    project.write("a.ll", project.read("a.ll") + rest);
    project.run("a.ll").exits(1).says("FileCheck rejects");
}
