//! Stanford's AdaGrad rule on the cells of one tile.
//!
//! For each cell in turn, with e = u·v + b + c − ln x and s = f(x) e:
//!
//! ```text
//! g = η clip(s · other vector, ±100)    w −= g / √G    G += g²      both vectors from their old values
//! b −= s / √G_b                         G_b += s²
//! ```
//!
//! A cell's update must wait for its dot product, so the loop that updates one cell also takes the dot
//! product of the next but one, and prefetches the rows of a later cell.

use std::marker::PhantomData;
use std::ptr::NonNull;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::math::{capped_exp, inverse_sqrt, ln};
use super::parameters::{BIAS_LANES, Block, LINE, Layout};
use super::tiles::Cell;
use crate::simd::{Level, prefetch};
use crate::{Error, Job, Result};

const CLIP: f32 = 100.0;
/// Covers the error of [`inverse_sqrt`], and rounding, in the bounds that rule the clip out.
const MARGIN: f32 = 1.01;
/// The cells whose logarithms and weights are made at once.
const BATCH: usize = 256;
/// Rows are prefetched as many cells ahead as fill half of a first-level cache with contexts.
const PREFETCHED_FLOATS: usize = 5 << 10;
const MAX_AHEAD: usize = 32;

/// The settings of the update. A cell's weight is f(x) = min(1, (x / `x_max`)^`power`).
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub layout: Layout,
    pub x_max: f64,
    pub power: f32,
    pub learning_rate: f32,
}

/// Trains `cells` in the order given, and returns the sum of their costs ½ f(x) e².
pub fn train_tile(
    level: Level,
    rule: Rule,
    cells: &[Cell],
    words: &mut Block,
    contexts: &mut Block,
    job: &Job,
) -> Result<f64> {
    let mut cost = 0.0;
    for part in cells.chunks(((1 << 22) / rule.layout.width()).max(1)) {
        cost += dispatch!(level, simd => Kernel::new(simd, rule).train(part, words, contexts))
            .ok_or_else(|| Error::Invalid("a cell lies outside its tile's parameter blocks".into()))?;
        job.advance(part.len() as u64)?;
    }
    Ok(cost)
}

/// A block's rows. Two cells in flight may share a row, which `&mut` can't express.
struct Rows<'a> {
    start: NonNull<f32>,
    stride: usize,
    count: usize,
    block: PhantomData<&'a mut [f32]>,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn new(values: &'a mut [f32], layout: Layout) -> Self {
        let stride = layout.stride();
        Self { count: values.len() / stride, start: NonNull::from(values).cast(), stride, block: PhantomData }
    }

    #[inline(always)]
    fn get(&self, slot: u16) -> Option<Row<'a>> {
        let slot = usize::from(slot);
        // SAFETY: the block has `count` rows.
        (slot < self.count).then(|| Row(unsafe { self.start.add(slot * self.stride) }, PhantomData))
    }
}

/// A whole row of the kernel's layout. The kernel reads and writes only vectors that end within it.
#[derive(Clone, Copy)]
struct Row<'a>(NonNull<f32>, PhantomData<&'a mut [f32]>);

impl Row<'_> {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, at: usize) -> S::f32s {
        // SAFETY: the vector is within the row, whose block this thread holds, and the slice ends here.
        S::f32s::from_slice(simd, unsafe {
            std::slice::from_raw_parts(self.0.add(at).as_ptr(), S::f32s::LEN)
        })
    }

    #[inline(always)]
    fn store<S: Simd>(self, at: usize, value: S::f32s) {
        // SAFETY: as in `load`.
        value.store_slice(unsafe { std::slice::from_raw_parts_mut(self.0.add(at).as_ptr(), S::f32s::LEN) });
    }

    #[inline(always)]
    fn prefetch(self, at: usize) {
        // SAFETY: as in `load`.
        prefetch(unsafe { self.0.add(at).as_ref() });
    }
}

/// A cell's word and context.
type Pair<'a> = [Row<'a>; 2];

struct Kernel<S: Simd> {
    simd: S,
    rule: Rule,
    /// The floats of a row that are in use. The last vector may run on into the padding.
    used: usize,
    /// Where a row's AdaGrad sums start.
    sums: usize,
    /// The learning rates of a word's and a context's first vector: 1 for the bias, 0 for the constant.
    first_rates: [S::f32s; 2],
    /// The clip of the first vector, which spares the bias.
    first_limit: S::f32s,
}

impl<S: Simd> Kernel<S> {
    #[inline(always)]
    fn new(simd: S, rule: Rule) -> Self {
        let first =
            |bias: [f32; BIAS_LANES], rest| S::f32s::from_fn(simd, |lane| *bias.get(lane).unwrap_or(&rest));
        Self {
            simd,
            rule,
            used: BIAS_LANES + rule.layout.dim,
            sums: rule.layout.width(),
            first_rates: [first([1.0, 0.0], rule.learning_rate), first([0.0, 1.0], rule.learning_rate)],
            first_limit: first([f32::INFINITY; 2], CLIP * rule.learning_rate),
        }
    }

    /// `None` if a cell has no row.
    #[inline(always)]
    fn train(&self, cells: &[Cell], words: &mut Block, contexts: &mut Block) -> Option<f64> {
        let Rule { layout, x_max, power, learning_rate } = self.rule;
        let rows = [Rows::new(words.values, layout), Rows::new(contexts.values, layout)];
        let (word_bounds, context_bounds) = (&mut words.bounds[..], &mut contexts.bounds[..]);
        let pair = |cell: &Cell| Some([rows[0].get(cell.word)?, rows[1].get(cell.context)?]);
        let ahead = (PREFETCHED_FLOATS / layout.stride()).clamp(4, MAX_AHEAD);

        let ln_max = x_max.ln() as f32;
        let (mut targets, mut weights) = ([0.0; BATCH], [0.0; BATCH]);
        // Past the last cell, this keeps rows of earlier ones, whose dot products aren't used.
        let mut pairs = [pair(cells.first()?)?; BATCH + MAX_AHEAD];
        let mut cost = 0.0;
        for start in (0..cells.len()).step_by(BATCH) {
            let batch = &cells[start..cells.len().min(start + BATCH)];
            for ((cell, target), weight) in batch.iter().zip(&mut targets).zip(&mut weights) {
                *target = ln(cell.count);
                *weight = capped_exp(power * (*target - ln_max));
            }
            for (rows, cell) in pairs.iter_mut().zip(&cells[start..]) {
                *rows = pair(cell)?;
            }
            let (mut dot, mut next_dot) = (self.dot(pairs[0]), self.dot(pairs[1]));
            for (index, this) in (0..BATCH).zip(batch) {
                let error = dot - targets[index];
                let s = weights[index] * error;
                cost += f64::from(s * error);

                let (now, later, far) = (pairs[index], pairs[index + 2], pairs[index + ahead]);
                let word_bound = word_bounds.get_mut(usize::from(this.word))?;
                let context_bound = context_bounds.get_mut(usize::from(this.context))?;
                // No coordinate of s · u, or of s · v, is larger than these.
                let (su, sv) = (s.abs() * *word_bound, s.abs() * *context_bound);
                let later_dot;
                if su + sv <= CLIP / MARGIN {
                    later_dot = self.update::<false>(now, s, later, far);
                    // G ≥ 1, so a coordinate moves by at most its g.
                    *word_bound += MARGIN * learning_rate * sv;
                    *context_bound += MARGIN * learning_rate * su;
                } else {
                    later_dot = self.update::<true>(now, s, later, far);
                    (*word_bound, *context_bound) = (self.largest(now[0]), self.largest(now[1]));
                }
                let next = pairs[index + 1];
                dot = if now[0].0 == next[0].0 || now[1].0 == next[1].0 { self.dot(next) } else { next_dot };
                next_dot = later_dot;
            }
        }
        Some(cost / 2.0)
    }

    #[inline(always)]
    fn dot(&self, [word, context]: Pair) -> f32 {
        let mut sum = S::f32s::splat(self.simd, 0.0);
        for at in (0..self.used).step_by(S::f32s::LEN) {
            sum = word.load(self.simd, at).mul_add(context.load(self.simd, at), sum);
        }
        sum.reduce_sum()
    }

    /// The size of the largest coordinate of a row's vector.
    #[inline(always)]
    fn largest(&self, row: Row) -> f32 {
        let in_vector = S::f32s::from_fn(self.simd, |lane| f32::from(lane >= BIAS_LANES));
        let mut largest = row.load(self.simd, 0).abs() * in_vector;
        for at in (S::f32s::LEN..self.used).step_by(S::f32s::LEN) {
            largest = largest.max(row.load(self.simd, at).abs());
        }
        largest.reduce_max()
    }

    /// Updates `now`, returns the dot product of `later` after that, and prefetches `far`.
    #[inline(always)]
    fn update<const CLIPPED: bool>(&self, now: Pair, s: f32, later: Pair, far: Pair) -> f32 {
        let (simd, len) = (self.simd, S::f32s::LEN);
        let step = S::f32s::splat(simd, s) * self.rule.learning_rate;
        let limit = S::f32s::splat(simd, CLIP * self.rule.learning_rate);
        let mut sum = S::f32s::splat(simd, 0.0);
        let first_steps = [self.first_rates[0] * s, self.first_rates[1] * s];

        self.prefetch(far, 0);
        self.update_vector::<CLIPPED>(now, 0, first_steps, self.first_limit);
        sum = later[0].load(simd, 0).mul_add(later[1].load(simd, 0), sum);
        let mut at = len;
        while at < self.used {
            if at % LINE == 0 {
                self.prefetch(far, at);
            }
            self.update_vector::<CLIPPED>(now, at, [step; 2], limit);
            sum = later[0].load(simd, at).mul_add(later[1].load(simd, at), sum);
            at += len;
        }
        sum.reduce_sum()
    }

    #[inline(always)]
    fn prefetch(&self, pair: Pair, at: usize) {
        for row in pair {
            row.prefetch(at);
            row.prefetch(self.sums + at);
        }
    }

    #[inline(always)]
    fn update_vector<const CLIPPED: bool>(&self, pair: Pair, at: usize, steps: [S::f32s; 2], limit: S::f32s) {
        let simd = self.simd;
        let old = [pair[0].load(simd, at), pair[1].load(simd, at)];
        let sums = [pair[0].load(simd, self.sums + at), pair[1].load(simd, self.sums + at)];
        for side in 0..2 {
            let mut g = steps[side] * old[1 - side];
            if CLIPPED {
                g = g.max(-limit).min(limit);
            }
            pair[side].store::<S>(at, (-g).mul_add(inverse_sqrt(simd, sums[side]), old[side]));
            pair[side].store::<S>(self.sums + at, g.mul_add(g, sums[side]));
        }
    }
}
