use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::filecheck::CheckInput;
use crate::filecheck::pattern::PartKind;
use crate::testfile::check_line::Directive;

const PLAIN: CheckOrigin = CheckOrigin {
    directive: Directive::Plain,
    is_literal: false,
    line: None,
};

/// Rewrites with `R` set to `w8`, and asserts that the result matches and has every old pattern.
fn rewrite_as(origin: CheckOrigin, flags: &str, check: &str, line: &str) -> Option<Rewrite> {
    let options = MatchFlags::parse(flags.split(' ').chain(["-DR=w8"])).unwrap();
    let input = CheckInput::new(line.as_bytes(), &options);
    let candidate = OutputText {
        text: input.bytes(),
        starts_line: true,
    };
    let subject = Subject::new(check, origin, &options)?;
    let rewrite = subject.rewrite(candidate, &options.defined, 0.0)?;

    let new = Pattern::parse(&rewrite.text, origin, &options).unwrap();
    let found = new.find(input.bytes(), 0..input.bytes().len(), &options.defined);
    assert!(found.unwrap().is_some(), "`{}` on `{line}`", rewrite.text);
    let mut new_parts = new.parts.iter().map(|it| &rewrite.text[it.span.clone()]);
    for part in Pattern::parse(check, origin, &options).unwrap().parts {
        let old = &check[part.span];
        assert!(matches!(part.kind, PartKind::Literal(_)) || new_parts.any(|new| new == old));
    }
    Some(rewrite)
}

fn rewrite(check: &str, line: &str) -> Option<Rewrite> {
    rewrite_as(PLAIN, "", check, line)
}

#[track_caller]
fn becomes(check: &str, line: &str, expected: &str) {
    assert_eq!(rewrite(check, line).unwrap().text, expected);
}

#[track_caller]
fn is_refused(check: &str, line: &str) {
    assert_eq!(rewrite(check, line).map(|it| it.text), None);
}

#[test]
fn spacing_and_patterns_stay() {
    becomes(
        "  ldr\t[[V:w[0-9]+]],  [sp, #12] ",
        "\tldr w3, [sp, #28] // 4-byte Reload",
        "  ldr\t[[V:w[0-9]+]],  [sp, #28] ",
    );
    becomes("str [[R]], [sp]", "str w8, [sp, #4]", "str [[R]], [sp, #4]");
}

#[test]
fn a_pattern_has_to_match_as_it_is() {
    is_refused("ldr {{w[0-9]+}}, [sp]", "ldr x0, [sp]");
    is_refused("add w0, [[R]]", "add w1, w9");
    is_refused("add w0, [[R]]", "add w1, w80");
    is_refused("add [[A:w.]], [[A]], 1", "add w1, w2, 2");
    is_refused("add [[UNSET]], 1", "add w1, 2");
}

#[test]
fn a_glued_word_changes_but_stays_glued() {
    becomes("mov v{{[0-9]+}}, 0", "mov s12, 0", "mov s{{[0-9]+}}, 0");
    becomes("b .LBB{{[0-9]+}}_2", "b .LBB10_3", "b .LBB{{[0-9]+}}_3");
    becomes("or{{(_e32)?}} v0, 1", "or v0, 2", "or{{(_e32)?}} v0, 2");
    is_refused("push v{{[0-9]+}}", "push 16");
}

#[test]
fn an_end_goes_only_where_the_line_ends() {
    becomes(".balign 8, 0", " .balign 8", ".balign 8");
    becomes(".balign 8, 0", " .balign 8 # why", ".balign 8");
    becomes("ld a0, 0(a1)", "ld a0, 0, x, y", "ld a0, 0, x, y");
    becomes("lock add a, b", " add a, b", "add a, b");
    becomes("cmp w0, #1", "cmp w1, #16", "cmp w1, #16");
    becomes("call a, b", "call a, f(b, c), d", "call a, f(b, c)");
}

#[test]
fn the_rest_of_a_line_drops_no_first_word() {
    let options = MatchFlags::default();
    let subject = Subject::new("align 4, x", PLAIN, &options).unwrap();
    let candidate = OutputText {
        text: b", x",
        starts_line: false,
    };
    assert!(subject.rewrite(candidate, &options.defined, 0.45).is_none());
}

#[test]
fn dot_star_swallows_no_literal_word() {
    becomes("ld {{.*}}, 8(sp)", "ld a0, 16(sp)", "ld {{.*}}, 16(sp)");
    becomes("st {{.*}} off:8", "st a, b off:4", "st {{.*}} off:4");
    is_refused("st {{.*}} glc slc x", "st a,b x");
    becomes("foo_bar{{.*}} 1", "foo_xyz 1", "foo_xyz{{.*}} 1");
}

#[test]
fn new_text_is_escaped_unless_the_check_is_literal() {
    becomes("a b c", "a [[b c", r"a {{\[\[}}b c");
    becomes("ld {{v.}}, x", "ld {v0}, x", "ld {{[{]}}{{v.}}}, x");
    let literal = CheckOrigin {
        is_literal: true,
        ..PLAIN
    };
    let rewritten = rewrite_as(literal, "", "a [[1]]", "a [[2]]");
    assert_eq!(rewritten.unwrap().text, "a [[2]]");
}

#[test]
fn options_decide_what_is_covered() {
    let text = |flags, check, line| rewrite_as(PLAIN, flags, check, line).unwrap().text;
    assert_eq!(text("--strict-whitespace", " a 1", "a\t2"), " a\t2");
    assert_eq!(text("--match-full-lines", " a 1", " a 1 # b"), " a 1 # b");
    let both = "--match-full-lines --strict-whitespace";
    assert_eq!(text(both, " a 1", "\ta 2 "), "\ta 2 ");
    assert_eq!(text("--ignore-case", "ADD 1", "add 2"), "ADD 2");
}

#[test]
fn a_rewrite_says_what_it_changes() {
    let renamed = rewrite("ld.u32 r1, 4", "ld.b32 r1, 8").unwrap();
    assert_eq!(renamed.replacements, [("u32".into(), "b32".into())]);
    assert_eq!(renamed.removed_words, ["u32", "4"]);
    assert!(renamed.only_replaces && !renamed.swaps_first_word);
    assert!(rewrite("mul a, b", "add a, b").unwrap().swaps_first_word);
    let number = rewrite("Size: 32", "Size: 48").unwrap();
    assert!((number.similarity - 1.87 / 2.27).abs() < 1e-9);
}

#[test]
fn another_instruction_is_noticed_wherever_its_name_stands() {
    let swaps = |check, line| rewrite(check, line).unwrap().swaps_first_word;
    assert!(swaps("%1:gpr = nsw MUL %0", "%1:gpr = nsw ADD %0"));
    assert!(swaps("%x = mul i32 %y", "%x = add i32 %y"));
    assert!(swaps("v_mul_f32_e32 v0, v1", "v_add_f32_e32 v0, v1"));
    assert!(!swaps("v_add_f32_e32 v0, v1", "v_add_f32_e64 v0, v1"));
    assert!(!swaps("%1:gpr = COPY %0", "%1:gpr = COPY killed %0"));
    assert!(!swaps(".set offset, 8", "offset = 16"));
}

#[test]
fn an_inserted_line_has_no_trailing_comment() {
    assert_eq!(check_for(b" mov w0, #1 // =0x1"), "mov w0, #1");
    assert_eq!(check_for(b" # %bb.0: # %entry"), "# %bb.0:");
    assert_eq!(
        check_for(br#" .ascii "a # [[""#),
        r#".ascii "a # {{\[\[}}""#
    );
}

fn text_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 1..9).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_rewrite_matches_and_keeps_its_patterns(
        check in text_of(&[
            "add", "w", "1", " ", " ", ", ", "[", "]", "é", "{{.*}}", "{{[0-9]+}}", "[[R]]",
            "[[V:w[0-9]]]", "{{$}}",
        ]),
        line in text_of(&["add", "w8", "w1", "16", " ", "\t", ", ", "[", "]", "{", "è", " # "]),
        flags in prop::sample::select(&[
            "", "--strict-whitespace", "--match-full-lines",
            "--strict-whitespace --match-full-lines",
        ][..]),
    ) {
        rewrite_as(PLAIN, flags, &check, &line);
    }
}
