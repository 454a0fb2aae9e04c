//! Many α at once, for about the cost of ten: each query's contexts are condensed into [`Bins`].

use fearless_simd::prelude::*;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::bins::Bins;
use super::contexts::{Contexts, Row, Sums};
use super::logits::logits;
use super::tile::dispatch_panel;
use crate::simd::Level;
use crate::{Job, Result};

/// Queries in a task. Each holds n logits.
const TASK: usize = 64;
/// Bins read the values in no order. So this many queries take turns on a band that stays in the last cache.
const TURNS: usize = 8;
const BAND_BYTES: usize = 1 << 22;

/// What [`super::attend`] gives for each of `betas`, with the rows ordered by query, then by β.
pub fn sweep(
    level: Level,
    queries: ArrayView2<f32>,
    contexts: &Contexts,
    betas: &[f64],
    job: &Job,
) -> Result<Sums> {
    super::ensure(!betas.is_empty(), "a sweep needs a beta")?;
    let mut sums = Sums::zeros(queries.nrows() * betas.len(), contexts.values.width);
    let task = super::task_rows(queries.nrows(), TASK, TURNS);
    (contexts.rows(queries, &mut sums)?.par_chunks_mut(task).with_max_len(1))
        .try_for_each(|rows| dispatch_panel!(level, sweep_rows(rows, contexts, betas, job)))?;
    Ok(sums)
}

#[inline(always)]
fn sweep_rows<S: Simd, const V: usize>(
    simd: S,
    rows: &mut [Row],
    contexts: &Contexts,
    betas: &[f64],
    job: &Job,
) -> Result<()> {
    let n = contexts.len();
    let band = (BAND_BYTES / 4 / contexts.values.stride).max(1024);
    let logits = logits::<S, V>(simd, &contexts.keys, rows, job)?;
    let (mut group, mut sorted) = (Vec::new(), Vec::new());
    for _ in 0..TURNS.min(rows.len()) {
        group.push(Bins::<S, V>::new(simd, contexts, betas)?);
    }
    for (rows, logits) in rows.chunks_mut(TURNS).zip(logits.chunks(TURNS * n)) {
        for (bins, logits) in group.iter_mut().zip(logits.chunks(n)) {
            bins.start(logits);
        }
        for first in (0..n).step_by(band) {
            for (bins, logits) in group.iter_mut().zip(logits.chunks(n)) {
                job.check()?;
                bins.add(first, &logits[first..n.min(first + band)], &mut sorted);
            }
        }
        for (bins, row) in group.iter_mut().zip(rows) {
            bins.finish(row.sums, row.exponents);
            job.advance(betas.len() as u64)?;
        }
    }
    Ok(())
}
