//! Many α at once, for about the cost of five: each query's contexts are condensed into [`Bins`].

use fearless_simd::prelude::*;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::attention::{Contexts, Sums, TILE, transposed};
use super::bins::Bins;
use super::tile::{dispatch_panel, lane, splat};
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
    let (rows, width) = (queries.nrows() * betas.len(), contexts.values.width);
    super::ensure(!betas.is_empty() && width > 0, "a sweep needs values and a beta")?;
    let (mut sums, mut scales) = (vec![0.0; rows * width], vec![[0.0; 2]; rows]);
    (contexts.queries(queries)?.par_chunks(TASK * contexts.dim))
        .zip(sums.par_chunks_mut(TASK * betas.len() * width).zip(scales.par_chunks_mut(TASK * betas.len())))
        .with_max_len(1)
        .try_for_each(|(queries, (sums, scales))| {
            dispatch_panel!(level, sweep_rows(queries, contexts, betas, sums, scales, job))
        })?;
    Ok(Sums::new(width, sums, scales))
}

#[inline(always)]
fn sweep_rows<S: Simd, const V: usize>(
    simd: S,
    queries: &[f32],
    contexts: &Contexts,
    betas: &[f64],
    sums: &mut [f32],
    scales: &mut [[f32; 2]],
    job: &Job,
) -> Result<()> {
    let (n, width) = (contexts.len(), contexts.values.width);
    let band = (BAND_BYTES / 4 / contexts.values.stride).max(1024);
    let logits = all_logits::<S, V>(simd, queries, contexts, job)?;
    let mut outputs = sums.chunks_mut(betas.len() * width).zip(scales.chunks_mut(betas.len()));
    let (mut group, mut sorted) = (Vec::new(), Vec::new());
    for _ in logits.chunks(n).take(TURNS) {
        group.push(Bins::<S, V>::new(simd, contexts, betas)?);
    }
    for logits in logits.chunks(TURNS * n) {
        for (bins, logits) in group.iter_mut().zip(logits.chunks(n)) {
            bins.start(logits);
        }
        for first in (0..n).step_by(band) {
            for (bins, logits) in group.iter_mut().zip(logits.chunks(n)) {
                job.check()?;
                bins.add(first, &logits[first..n.min(first + band)], &mut sorted);
            }
        }
        for (bins, (sums, scales)) in group.iter_mut().zip(&mut outputs) {
            bins.finish(sums, scales);
            job.advance(betas.len() as u64)?;
        }
    }
    Ok(())
}

/// A row of n logits for each query.
#[inline(always)]
fn all_logits<S: Simd, const V: usize>(
    simd: S,
    queries: &[f32],
    contexts: &Contexts,
    job: &Job,
) -> Result<Vec<f32>> {
    let (lanes, n) = (V * S::f32s::LEN, contexts.len());
    let mut all = vec![0.0; queries.len() / contexts.dim * n];
    let mut tile = [splat::<S, V>(simd, 0.0); TILE];
    for (queries, rows) in queries.chunks(lanes * contexts.dim).zip(all.chunks_mut(lanes * n)) {
        let queries = transposed::<S, V>(simd, queries, contexts.dim);
        for first in (0..n).step_by(TILE) {
            job.check()?;
            contexts.logits::<S, V>(simd, &queries, first, &mut tile);
            for (query, row) in rows.chunks_mut(n).enumerate() {
                for (logit, panel) in row[first..].iter_mut().zip(&tile) {
                    *logit = lane::<S, V>(panel, query);
                }
            }
        }
    }
    Ok(all)
}
