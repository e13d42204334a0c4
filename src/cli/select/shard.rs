//! `--shard K/N`: an even split that every machine computes alike.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::str::FromStr;

use bstr::ByteSlice;
use rayon::prelude::*;

use super::Job;
use crate::testfile::source;

/// Starting llc takes about as long as compiling this many lines.
const START_COST: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text
            .split_once('/')
            .map(|(number, count)| (number.parse::<usize>(), count.parse()))
        {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => Ok(Shard {
                index: number - 1,
                count,
            }),
            _ => Err("a shard is K/N, with K from 1 to N"),
        }
    }
}

/// Counts only RUN lines and code, so neither an update nor CRLF line ends move a test to another shard.
fn cost(path: &Path) -> u64 {
    let (mut runs, mut code) = (0, 0);
    for line in source::read(path)
        .unwrap_or_default()
        .lines()
        .map(<[u8]>::trim_ascii_start)
    {
        match line.split_first() {
            Some((b';' | b'#', comment)) => {
                runs += u64::from(
                    comment.trim_ascii_start().starts_with(b"RUN:") && !line.ends_with(b"\\"),
                )
            }
            Some(_) => code += 1,
            None => {}
        }
    }
    runs.max(1) * (START_COST + code)
}

impl Shard {
    /// Gives each test, costliest first, to the shard with the least so far.
    pub fn take(self, jobs: Vec<Job>) -> Vec<Job> {
        let mut order: Vec<(u64, usize)> = jobs
            .par_iter()
            .enumerate()
            .map(|(index, job)| (cost(&job.path), index))
            .collect();
        order.sort_by_key(|&(cost, index)| (Reverse(cost), &jobs[index].path));
        let mut loads: BinaryHeap<_> = (0..self.count.min(jobs.len()))
            .map(|shard| Reverse((0, shard)))
            .collect();
        let mut is_ours = vec![false; jobs.len()];
        for (cost, index) in order {
            if let Some(mut lightest) = loads.peek_mut() {
                lightest.0.0 += cost;
                is_ours[index] = lightest.0.1 == self.index;
            }
        }
        jobs.into_iter()
            .zip(is_ours)
            .filter_map(|(job, is_ours)| is_ours.then_some(job))
            .collect()
    }
}
