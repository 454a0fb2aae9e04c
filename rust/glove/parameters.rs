//! How the parameters lie in memory.
//!
//! A word's row is (b, 1, u) and a context's is (1, c, v), so their dot product is u·v + b + c, and one
//! vector loop updates the biases too. Each is padded with zeros, and followed by its AdaGrad sums.

use rayon::prelude::*;

use crate::{Error, Job, Result};

/// The lanes before the vector: a bias and a constant 1.
pub const BIAS_LANES: usize = 2;
/// The floats in a cache line, and in the widest SIMD vector.
pub const LINE: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub dim: usize,
}

impl Layout {
    /// The floats in a row's parameters, and in its sums.
    pub fn width(self) -> usize {
        (BIAS_LANES + self.dim).next_multiple_of(LINE)
    }

    /// The floats in a row.
    pub fn stride(self) -> usize {
        2 * self.width()
    }

    /// Cuts `values` into the word blocks and the context blocks, `blocks` of each.
    pub fn split(self, values: &mut [f32], blocks: usize) -> Result<std::slice::ChunksExactMut<'_, f32>> {
        if values.is_empty() || !values.len().is_multiple_of(blocks.saturating_mul(2 * self.stride())) {
            return Err(Error::Invalid(format!("the parameters don't divide into 2 × {blocks} blocks")));
        }
        Ok(values.chunks_exact_mut(values.len() / (2 * blocks)))
    }
}

/// The rows of one block of words, or of contexts. It is fastest when they start on a cache line.
pub struct Block<'a> {
    pub(super) values: &'a mut [f32],
    /// Per row, a number that no coordinate of its vector exceeds in size.
    pub(super) bounds: Vec<f32>,
}

impl<'a> Block<'a> {
    pub fn new(values: &'a mut [f32], layout: Layout) -> Self {
        Self { bounds: vec![f32::INFINITY; values.len() / layout.stride()], values }
    }
}

/// Starts every parameter at (uniform − ½) / d, and every AdaGrad sum at 1.
pub fn initialize(values: &mut [f32], layout: Layout, blocks: usize, seed: u64, job: &Job) -> Result<()> {
    let mut seeds = fastrand::Rng::with_seed(seed);
    let parts: Vec<_> = layout.split(values, blocks)?.map(|block| (block, seeds.fork())).collect();
    parts.into_par_iter().enumerate().try_for_each(|(index, (block, mut random))| {
        for row in block.chunks_exact_mut(layout.stride()) {
            job.check()?;
            let (parameters, sums) = row.split_at_mut(layout.width());
            let (used, padding) = parameters.split_at_mut(BIAS_LANES + layout.dim);
            used.fill_with(|| (random.f32() - 0.5) / layout.dim as f32);
            used[usize::from(index < blocks)] = 1.0;
            padding.fill(0.0);
            sums.fill(1.0);
        }
        Ok(())
    })
}
