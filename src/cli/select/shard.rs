//! `--shard K/N`: an even split that every machine computes alike.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::str::FromStr;

use bstr::ByteSlice;
use rayon::prelude::*;
use regex::bytes::regex;

use super::Job;
use crate::testfile::source;

/// Starting llc takes about as long as compiling this many lines.
const START_COST: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Counted from 0.
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((number, count)) = text.split_once('/')
            && let (Ok(number), Ok(count)) = (number.parse::<usize>(), count.parse())
            && (1..=count).contains(&number)
        {
            let index = number - 1;
            return Ok(Shard { index, count });
        }
        Err("a shard is K/N, with K from 1 to N")
    }
}

impl Shard {
    /// This shard's tests, in their given order.
    pub fn take(self, jobs: Vec<Job>) -> Vec<Job> {
        let shards = deal(&jobs, self.count);
        let mut ours = Vec::new();
        for (job, shard) in jobs.into_iter().zip(shards) {
            if shard == self.index {
                ours.push(job);
            }
        }
        ours
    }
}

/// The shard of each test. Each test, costliest first, goes to the shard with the least so far.
fn deal(jobs: &[Job], shard_count: usize) -> Vec<usize> {
    let costs: Vec<u64> = jobs.par_iter().map(|job| cost(&job.path)).collect();
    let mut costliest_first: Vec<usize> = (0..jobs.len()).collect();
    costliest_first.sort_by_key(|&job| (Reverse(costs[job]), &jobs[job].path));

    // Each shard, behind the cost of its tests so far.
    let empty = (0..shard_count.min(jobs.len())).map(|shard| Reverse((0, shard)));
    let mut loads = BinaryHeap::from_iter(empty);
    let mut shards = vec![0; jobs.len()];
    for job in costliest_first {
        if let Some(Reverse((load, shard))) = loads.pop() {
            shards[job] = shard;
            loads.push(Reverse((load + costs[job], shard)));
        }
    }
    shards
}

/// A guess at a test's time, in lines compiled.
///
/// Only RUN lines and code count, so no update, repair or CRLF moves a test to another shard.
fn cost(path: &Path) -> u64 {
    let bytes = source::read(path).unwrap_or_default();
    let mut runs = 0;
    let mut code_lines = 0;
    // How a comment starts in IR, MIR, C and assembly. In a `.test` file, nothing stands there.
    let no_code = regex!(r"^(?-u:[;#]|//|[@!] |RUN:|[\w-]+-(?:NEXT|SAME|EMPTY|DAG):)");
    let run = regex!(r"^(?-u:(?:[;#@!]|//)?\s*RUN:)");
    for line in bytes.lines().map(<[u8]>::trim_ascii_start) {
        if run.is_match(line) && !line.ends_with(b"\\") {
            runs += 1;
        } else if !line.is_empty() && !no_code.is_match(line) {
            code_lines += 1;
        }
    }
    runs.max(1) * (START_COST + code_lines)
}
