//! Both prefix flags, over random outputs.

use std::cmp::Reverse;

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::scheme::{Agreement, PrefixProblem, Scheme};
use super::{PrefixFlags, solve};
use crate::rewriter::merge::Lists;
use crate::rewriter::table::{View, Views};
use crate::style::{self, StyleRef};
use crate::support::ids::{PrefixId, RunId};

const PREFIXES: usize = 5;

fn old_prefixes() -> Vec<PrefixId> {
    (0..PREFIXES).map(PrefixId::new).collect()
}

/// The rule of LLVM's scripts, written out afresh: each block's prefix and body.
fn unguarded_blocks(scheme: &Scheme, views: &Views, style: StyleRef) -> Vec<(PrefixId, View)> {
    let mut blocks: Vec<(PrefixId, View)> = Vec::new();
    for (list, &view) in scheme
        .lists
        .iter()
        .zip(views)
        .filter(|(_, view)| view.is_body())
    {
        let mut list = list.clone();
        if style.habits().tries_common_prefixes_first {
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

/// The runs' prefixes, and what they print for each function.
fn cases() -> impl Strategy<Value = (Scheme, Vec<Views>)> {
    (1..8usize).prop_flat_map(|runs| {
        let list = prop::sample::subsequence(old_prefixes(), 1..4).prop_shuffle();
        let body = |number: usize| View::Body(RunId::new(number));
        let view = prop_oneof![
            12 => Just(body(0)),
            7 => (1..3usize).prop_map(body),
            1 => Just(View::Absent),
        ];
        let scheme = vec(list, runs).prop_map(|lists| Scheme {
            lists: lists.into(),
        });
        (scheme, vec(vec(view, runs).prop_map(Views::from), 1..7))
    })
}

fn assert_one_block_each(scheme: &Scheme, views: &Views, style: StyleRef) {
    let blocks = unguarded_blocks(scheme, views, style);
    for (list, view) in scheme.lists.iter().zip(views) {
        let seen = blocks.iter().filter(|(prefix, _)| list.contains(prefix));
        let seen: Vec<View> = seen.map(|&(_, body)| body).collect();
        assert_eq!(seen, Vec::from_iter(view.is_body().then_some(*view)));
    }
    let ours = Lists::numbered(scheme.lists.clone(), style)
        .choose(views)
        .blocks;
    let ours: Vec<_> = ours
        .iter()
        .map(|block| (block.prefix, views[block.run]))
        .collect();
    assert_eq!(ours, blocks);
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_run_sees_one_block_of_its_own_output_with_or_without_our_guard(
        (old, functions) in cases(),
        style in prop::sample::select(style::with_scripts().collect::<Vec<_>>()),
        merges: bool,
        pinned in btree_set(prop::sample::select(old_prefixes()), 0..3),
    ) {
        let runs = old.lists.len();
        let agreement = |views: &Views| Agreement {
            views: views.clone(),
            lines: std::vec![10; runs].into(),
        };
        let problem = PrefixProblem {
            agreements: functions.iter().map(agreement).collect(),
            style,
            first_new: PrefixId::new(PREFIXES),
            pinned,
            is_editable: std::vec![true; runs].into(),
            is_followed: std::vec![false; runs].into(),
        };
        let most_merged = merges.then_some(3);
        let request = PrefixFlags { fixes: !merges, drops_unused: false, most_merged };
        let new = solve(&request, &problem, &old, &|_| true);

        for views in &functions {
            assert_one_block_each(&new, views, style);
        }
        for prefix in old_prefixes() {
            if !merges || problem.pinned.contains(&prefix) {
                prop_assert_eq!(new.listers(prefix), old.listers(prefix));
            }
        }
        let was = problem.score(&old);
        prop_assert!(merges || was.doubles + was.gaps > 0 || new == old);
    }
}
