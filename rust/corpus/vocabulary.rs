//! Lists of words → the vocabulary, and provisional ids → its rows.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use hashbrown::HashMap;
use rayon::prelude::*;

use super::words::WordList;
use super::{DROPPED, END};
use crate::{Job, Result};

/// The most frequent words of the shards that it has been given.
#[derive(Default)]
pub struct Tally {
    min_count: u64,
    max_words: usize,
    pub kept: Vec<(Reverse<u64>, Box<[u8]>)>,
    pub distinct: u64,
    pub tokens: u64,
    pub highest_count: u64,
}

impl Tally {
    pub fn new(min_count: u64, max_words: usize) -> Self {
        Self { min_count, max_words, ..Self::default() }
    }

    /// Adds the same shards of every list. No shard may come twice.
    pub fn add(&mut self, lists: &[WordList<'_>], job: &Job) -> Result<()> {
        let shard_count = lists.iter().map(|list| list.shard_count()).min().unwrap_or(0);
        let merge = |counts: &mut HashMap<_, u64>, shard| {
            for list in lists {
                job.check()?;
                list.shard(shard).for_each(|entry| *counts.entry(entry.word).or_default() += entry.count);
            }
            let mut tally = Self { distinct: counts.len() as u64, ..Self::default() };
            for (word, count) in counts.drain() {
                tally.tokens += count;
                tally.highest_count = tally.highest_count.max(count);
                if count >= self.min_count {
                    tally.kept.push((Reverse(count), Box::from(word)));
                }
            }
            Ok(tally)
        };
        for shard in
            (0..shard_count).into_par_iter().map_init(HashMap::new, merge).collect::<Result<Vec<_>>>()?
        {
            self.kept.extend(shard.kept);
            self.distinct += shard.distinct;
            self.tokens += shard.tokens;
            self.highest_count = self.highest_count.max(shard.highest_count);
        }
        if self.kept.len() > self.max_words {
            self.kept.select_nth_unstable(self.max_words);
            self.kept.truncate(self.max_words);
        }
        Ok(())
    }

    /// Orders the words by falling count, then by code point.
    pub fn sort(&mut self) {
        self.kept.par_sort_unstable();
    }
}

/// The row of each word of a vocabulary.
pub struct WordIndex {
    pub rows: HashMap<Box<[u8]>, u32>,
    /// The row of every other word, or [`DROPPED`].
    pub unknown: u32,
}

impl WordIndex {
    /// The row of each id below `id_bound`. An id that `list` lacks, a stop word's, is [`DROPPED`].
    pub fn rows_of_ids(&self, list: WordList<'_>, id_bound: usize, job: &Job) -> Result<Vec<u32>> {
        let rows: Vec<_> = (0..id_bound).into_par_iter().map(|_| AtomicU32::new(DROPPED)).collect();
        self.visit(list, job, |id, row, _| rows[id as usize].store(row, Relaxed))?;
        Ok(rows.into_iter().map(AtomicU32::into_inner).collect())
    }

    /// How many of the tokens that `list` counts fall in each of `row_count` rows.
    pub fn counts(&self, list: WordList<'_>, row_count: usize, job: &Job) -> Result<Vec<i64>> {
        let counts: Vec<_> = (0..row_count).map(|_| AtomicU64::new(0)).collect();
        self.visit(list, job, |_, row, count| {
            counts.get(row as usize).map(|sum| sum.fetch_add(count, Relaxed));
        })?;
        Ok(counts.into_iter().map(|count| count.into_inner() as i64).collect())
    }

    fn visit(&self, list: WordList<'_>, job: &Job, visit: impl Fn(u32, u32, u64) + Sync) -> Result<()> {
        (0..list.shard_count()).into_par_iter().try_for_each(|shard| {
            for entry in list.shard(shard) {
                visit(entry.id, self.rows.get(entry.word).copied().unwrap_or(self.unknown), entry.count);
            }
            job.check()
        })
    }
}

/// `ids` as rows, without the dropped ones, in consecutive parts.
pub fn renumber(ids: &[u32], rows_of_ids: &[u32], job: &Job) -> Result<Vec<Vec<u32>>> {
    let part = |ids: &[u32]| {
        job.check()?;
        let (mut rows, mut kept) = (vec![0; ids.len()], 0);
        for &id in ids {
            let row = rows_of_ids.get(id as usize).copied().unwrap_or(END);
            rows[kept] = row;
            kept += usize::from(row != DROPPED);
        }
        rows.truncate(kept);
        Ok(rows)
    };
    ids.par_chunks(1 << 14).map(part).collect()
}
