//! Both prefix flags, over random outputs.

use std::cmp::Reverse;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::scheme::{Pattern, Problem, Scheme};
use super::{Request, solve};
use crate::rewriter::merge::Lists;
use crate::rewriter::table::View;
use crate::testfile::Style;

const PREFIXES: usize = 5;

/// The rule of LLVM's scripts, written out afresh: each block's prefix and body.
fn unguarded_blocks(scheme: &Scheme, views: &[View], style: Style) -> Vec<(usize, View)> {
    let mut blocks: Vec<(usize, View)> = Vec::new();
    for (list, &view) in scheme
        .0
        .iter()
        .zip(views)
        .filter(|(_, view)| **view != View::Absent)
    {
        let mut list = list.clone();
        if style == Style::Mir {
            list.sort_by_key(|&prefix| Reverse(scheme.listers(prefix).len()));
        }
        for prefix in list {
            if blocks.iter().any(|&(written, _)| written == prefix) {
                break;
            }
            if scheme
                .listers(prefix)
                .iter()
                .all(|&other| views[other] == view)
            {
                blocks.push((prefix, view));
                break;
            }
        }
    }
    blocks
}

fn cases() -> impl Strategy<Value = (Vec<Vec<usize>>, Vec<Vec<View>>)> {
    (1..8usize).prop_flat_map(|runs| {
        let list = prop::sample::subsequence((0..PREFIXES).collect::<Vec<_>>(), 1..4).prop_shuffle();
        let view =
            prop_oneof![12 => Just(View::Body(0)), 7 => (1..3usize).prop_map(View::Body), 1 => Just(View::Absent)];
        (prop::collection::vec(list, runs), prop::collection::vec(prop::collection::vec(view, runs), 1..7))
    })
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_run_sees_one_block_of_its_own_output_with_or_without_our_guard(
        (lists, functions) in cases(),
        style in prop::sample::select(&[Style::Asm, Style::Mir][..]),
        merges: bool,
        pinned in prop::collection::btree_set(0..PREFIXES, 0..3),
    ) {
        let (runs, old) = (lists.len(), Scheme(lists));
        let patterns = functions.iter().map(|views| Pattern { views: views.clone(), lines: vec![10; runs] }).collect();
        let (is_editable, is_followed) = (vec![true; runs], vec![false; runs]);
        let problem = Problem { patterns, style, old_prefixes: PREFIXES, pinned, is_editable, is_followed };
        let new = solve(&Request { fixes: !merges, most_merged: merges.then_some(3), converts: false }, &problem, &old);

        for views in &functions {
            let blocks = unguarded_blocks(&new, views, style);
            for (list, view) in new.0.iter().zip(views) {
                let seen: Vec<View> = blocks.iter().filter(|(prefix, _)| list.contains(prefix)).map(|block| block.1).collect();
                prop_assert_eq!(seen, Vec::from_iter((*view != View::Absent).then_some(*view)));
            }
            let ours = Lists::numbered(new.0.clone(), style).choose(views).blocks;
            prop_assert_eq!(ours.iter().map(|block| (block.prefix, views[block.run])).collect::<Vec<_>>(), blocks);
        }
        for prefix in (0..PREFIXES).filter(|prefix| !merges || problem.pinned.contains(prefix)) {
            prop_assert_eq!(new.listers(prefix), old.listers(prefix));
        }
        let was = problem.score(&old);
        prop_assert!(merges || was.doubles + was.gaps > 0 || new == old);
    }
}
