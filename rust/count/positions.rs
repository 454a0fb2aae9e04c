//! Where each word stands in a chunk of the corpus.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::zeroed::Zeroed;
use crate::{Error, Job, Result};

/// Tokens between two looks at whether the job is cancelled.
const STEP: usize = 1 << 20;

/// The positions of the words of a range of rows, word after word.
pub struct Positions {
    /// Where each word's positions start in `all`, and where the last one's end.
    pub(super) starts: Vec<u32>,
    pub(super) all: Zeroed<u32>,
}

impl Positions {
    /// A counting sort of the positions in `centres`. Each thread sorts a stripe of them.
    pub fn new(tokens: &[u32], centres: Range<usize>, rows: Range<u32>, job: &Job) -> Result<Self> {
        if tokens.len() > u32::MAX as usize || tokens.get(centres.clone()).is_none() {
            return Err(Error::Invalid("a chunk must hold its centres, and under 2³² tokens".into()));
        }
        let (first, tokens, n) = (centres.start, &tokens[centres], rows.len());
        let (stripe, mut cursors) = count_stripes(tokens, &rows, job)?;

        let (mut starts, mut total) = (Vec::with_capacity(n + 1), 0);
        for row in 0..n {
            starts.push(total);
            for cursors in &mut cursors {
                let count = std::mem::replace(&mut cursors[row], total);
                total += count;
            }
        }
        starts.push(total);

        let mut all = Zeroed::<u32>::new(total as usize)?;
        // SAFETY: `AtomicU32` has the size and alignment of `u32`, and the borrow is exclusive.
        let shared = unsafe { &*(std::ptr::from_mut::<[u32]>(&mut all) as *const [AtomicU32]) };
        tokens.par_chunks(stripe).zip(cursors).enumerate().try_for_each(
            |(index, (tokens, mut cursors))| {
                let offset = first + index * stripe;
                visit(tokens, &rows, job, |at, row| {
                    shared[cursors[row] as usize].store((offset + at) as u32, Relaxed);
                    cursors[row] += 1;
                })
            },
        )?;
        Ok(Self { starts, all })
    }

    pub fn row_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The part of `all` that belongs to a row, counted from the first of the range.
    #[inline(always)]
    pub(super) fn of(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}

/// How often each of the first `rows` rows stands in `tokens`.
pub fn occurrences(tokens: &[u32], rows: u32, job: &Job) -> Result<Vec<i64>> {
    let (_, stripes) = count_stripes(tokens, &(0..rows), job)?;
    Ok((0..rows as usize).map(|row| stripes.iter().map(|counts| i64::from(counts[row])).sum()).collect())
}

/// The length of a stripe of `tokens`, and how often each of `rows` stands in each stripe.
fn count_stripes(tokens: &[u32], rows: &Range<u32>, job: &Job) -> Result<(usize, Vec<Vec<u32>>)> {
    // The stripes' tables together stay well below the size of the tokens.
    let stripes = (tokens.len() / (8 * rows.len() + 1)).clamp(1, rayon::current_num_threads());
    let stripe = tokens.len().div_ceil(stripes).max(1);
    let counts = tokens.par_chunks(stripe).map(|tokens| {
        let mut counts = vec![0; rows.len()];
        visit(tokens, rows, job, |_, row| counts[row] += 1)?;
        Ok(counts)
    });
    Ok((stripe, counts.collect::<Result<_>>()?))
}

/// Calls `visit` with the position and the row, counted from the first of `rows`, of each token in `rows`.
#[inline(always)]
fn visit(tokens: &[u32], rows: &Range<u32>, job: &Job, mut visit: impl FnMut(usize, usize)) -> Result<()> {
    let (first, n) = (rows.start, rows.len() as u32);
    for (step, tokens) in tokens.chunks(STEP).enumerate() {
        job.check()?;
        for (block, tokens) in tokens.chunks(64).enumerate() {
            // A mask first, since a branch on each token is a coin toss when the range has some of the words.
            let is_in = |(at, &token): (usize, &u32)| u64::from(token.wrapping_sub(first) < n) << at;
            let mut inside = tokens.iter().enumerate().map(is_in).fold(0, |mask, bit| mask | bit);
            while inside != 0 {
                let at = inside.trailing_zeros() as usize;
                visit(step * STEP + block * 64 + at, (tokens[at] - first) as usize);
                inside &= inside - 1;
            }
        }
    }
    Ok(())
}
