//! The rows of X that a chunk of the corpus gives.

use std::ops::Range;

use super::sums::Adder;
use super::{Positions, Source, baskets};
use crate::simd::prefetch;
use crate::{Job, Result};

/// How many positions ahead the tokens are fetched.
const AHEAD: usize = 16;
/// Positions between two looks at whether the job is cancelled.
const STEP: usize = 1024;

/// What goes with a token, in fixed-point weights.
#[derive(Clone, Copy)]
pub enum Context<'a> {
    /// The tokens at each distance after it and, if symmetric, before it.
    Window { weights: &'a [u64], symmetric: bool },
    /// The other items of its group, in tokens laid out by [`baskets::lay_out`]. `one` is the weight 1.
    Basket { one: f64 },
}

pub struct Contexts<'a> {
    /// Rows, with a larger id after each document.
    pub tokens: &'a [u32],
    pub positions: &'a Positions,
    pub context: Context<'a>,
}

impl Source for Contexts<'_> {
    fn row_count(&self) -> usize {
        self.positions.row_count()
    }

    #[inline(always)]
    fn items(&self, row: usize) -> usize {
        self.positions.of(row).len()
    }

    #[inline(always)]
    fn additions(&self, row: usize) -> u64 {
        let positions = &self.positions.all[self.positions.of(row)];
        let width = match self.context {
            Context::Window { weights, symmetric } => weights.len() << u8::from(symmetric),
            // Judged by one of its baskets.
            Context::Basket { .. } => positions.get(positions.len() / 2).map_or(0, |&at| {
                let (before, after, _) = baskets::around(self.tokens, at as usize);
                before.len() + after.len() + 1
            }),
        };
        positions.len() as u64 * width as u64
    }

    #[inline(always)]
    fn add<const MARKS: u8>(
        &self,
        row: usize,
        items: Range<usize>,
        mut sums: Adder<'_, MARKS>,
        job: &Job,
    ) -> Result<()> {
        let (tokens, all, first) = (self.tokens, &self.positions.all[..], self.positions.of(row).start);
        for start in items.clone().step_by(STEP) {
            job.check()?;
            let indices = first + start..first + items.end.min(start + STEP);
            match self.context {
                Context::Window { weights, symmetric } => {
                    let reach = weights.len().min(16);
                    for index in indices {
                        fetch(tokens, all.get(index + AHEAD), reach);
                        let at = all[index] as usize;
                        add_run(&mut sums, tokens[at + 1..].iter().zip(weights));
                        if symmetric {
                            add_run(&mut sums, tokens[..at].iter().rev().zip(weights));
                        }
                    }
                }
                Context::Basket { one } => {
                    for index in indices {
                        fetch(tokens, all.get(index + AHEAD), 16);
                        let (before, after, weight) = baskets::around(tokens, all[index] as usize);
                        let weight = (f64::from(weight) * one) as u64;
                        add_run(&mut sums, before.iter().map(|item| (item, &weight)));
                        add_run(&mut sums, after.iter().map(|item| (item, &weight)));
                    }
                }
            }
        }
        Ok(())
    }

    fn splits(&self) -> bool {
        true
    }
}

/// Asks for the tokens within `reach` of a position.
#[inline(always)]
fn fetch(tokens: &[u32], position: Option<&u32>, reach: usize) {
    let Some(&at) = position else { return };
    if let Some(near) = tokens.get((at as usize).wrapping_sub(reach)..at as usize + reach + 1) {
        prefetch(&near[0]);
        prefetch(&near[reach]);
        prefetch(&near[2 * reach]);
    }
}

/// Adds each weight to its token's column, up to the end of the document.
#[inline(always)]
fn add_run<'a, const MARKS: u8>(sums: &mut Adder<'_, MARKS>, run: impl Iterator<Item = (&'a u32, &'a u64)>) {
    for (&token, &weight) in run {
        let Some(sum) = sums.at(token) else { break };
        *sum += weight;
    }
}
