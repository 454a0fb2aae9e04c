//! One α: tiles of queries × contexts, as in attention, with no n × n array.

use fearless_simd::prelude::*;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::contexts::{Contexts, Row, Sums};
use super::logits::{TILE, transposed};
use super::peaks::sum_peaked_rows;
use super::softmax::Softmax;
use super::table::LINE;
use super::tile::{dispatch_panel, splat};
use crate::simd::{Level, prefetch};
use crate::{Job, Result};

/// Queries in a task. They share each tile of contexts while it is in the second cache.
const TASK: usize = 512;

/// The sums for a range of queries, at up to 4·n·d flops each. A row's bits don't depend on the other rows.
pub fn attend(
    level: Level,
    queries: ArrayView2<f32>,
    contexts: &Contexts,
    beta: f64,
    job: &Job,
) -> Result<Sums> {
    let mut sums = Sums::zeros(queries.nrows(), contexts.values.width);
    let mut rows = sum_peaked_rows(level, contexts.rows(queries, &mut sums)?, contexts, beta, job)?;
    let task = super::task_rows(rows.len(), TASK, 64);
    rows.par_chunks_mut(task).with_max_len(1).try_for_each(|rows| {
        dispatch_panel!(level, sum_in_tiles(rows, contexts, beta, job))?;
        job.advance(rows.len() as u64)
    })?;
    Ok(sums)
}

#[inline(always)]
fn sum_in_tiles<S: Simd, const V: usize>(
    simd: S,
    rows: &mut [Row],
    contexts: &Contexts,
    beta: f64,
    job: &Job,
) -> Result<()> {
    let (lanes, values) = (V * S::f32s::LEN, contexts.values);
    let mut panels = Vec::new();
    for rows in rows.chunks(lanes) {
        let softmax = Softmax::<S, V>::new(simd, &[beta], values.width);
        panels.push((transposed::<S, V>(simd, rows), softmax));
    }
    let mut logits = [splat::<S, V>(simd, 0.0); TILE];
    for (first, masses) in (0..).step_by(TILE).zip(contexts.masses.chunks(TILE)) {
        job.check()?;
        // The values are read by columns, which the hardware doesn't foresee.
        values.tail(first)[..masses.len() * values.stride].iter().step_by(LINE).for_each(prefetch);
        let logits = &mut logits[..masses.len()];
        for (queries, softmax) in &mut panels {
            contexts.keys.tile::<S, V>(simd, queries, first, logits);
            softmax.add(simd, logits, masses, values, first);
        }
    }
    for (index, row) in rows.iter_mut().enumerate() {
        row.exponents[0] = panels[index / lanes].1.read(index % lanes, row.sums);
    }
    Ok(())
}
