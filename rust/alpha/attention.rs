//! One α: tiles of queries × contexts, as in attention, with no n × n array.

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::softmax::{Mass, Softmax};
use super::table::{LINE, Table};
use super::tile::{Panel, ROWS, add_outer, dispatch_panel, splat};
use super::{contiguous, ensure};
use crate::simd::{Level, prefetch};
use crate::{Job, Result};

/// Contexts in a tile. Its weights stay in the first cache.
pub(super) const TILE: usize = 16 * ROWS;
/// Queries in a task. They share each tile of contexts while it is in the second cache.
const TASK: usize = 128;

/// The dictionary as the sums see it: t_χ = query · key_χ + offset_χ.
pub struct Contexts<'a> {
    keys: &'a [f32],
    pub(super) dim: usize,
    offsets: &'a [f32],
    pub(super) masses: Vec<Mass>,
    pub(super) values: &'a Table,
}

impl<'a> Contexts<'a> {
    /// `values` may have no columns, which leaves only the sums of the weights.
    pub fn new(
        keys: ArrayView2<'a, f32>,
        offsets: &'a [f32],
        log_q: &[f64],
        values: &'a Table,
    ) -> Result<Self> {
        let n = keys.nrows();
        ensure(
            n > 0 && [offsets.len(), log_q.len(), values.rows] == [n; 3],
            "the contexts differ in number",
        )?;
        let masses = log_q.iter().map(|&log| Mass::from_log(log)).collect();
        Ok(Self { keys: contiguous(keys)?, dim: keys.ncols(), offsets, masses, values })
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len()
    }

    pub(super) fn queries<'q>(&self, queries: ArrayView2<'q, f32>) -> Result<&'q [f32]> {
        ensure(queries.ncols() == self.dim, "queries and keys differ in dimension")?;
        contiguous(queries)
    }

    /// Fills `logits` with t for the contexts from `first` on, and a panel of transposed queries.
    #[inline(always)]
    pub(super) fn logits<S: Simd, const V: usize>(
        &self,
        simd: S,
        queries: &[Panel<S, V>],
        first: usize,
        logits: &mut [Panel<S, V>],
    ) {
        for (first, logits) in (first..).step_by(ROWS).zip(logits.chunks_mut(ROWS)) {
            // Past the end, the last context stands in, and its logits are dropped.
            let contexts: [usize; ROWS] = std::array::from_fn(|row| (first + row).min(self.len() - 1));
            let mut keys = [self.keys; ROWS];
            for (key, context) in keys.iter_mut().zip(contexts) {
                *key = &self.keys[context * self.dim..][..queries.len()];
            }
            let mut tile = [splat::<S, V>(simd, 0.0); ROWS];
            for (column, queries) in queries.iter().enumerate() {
                let mut factors = [0.0; ROWS];
                for row in 0..ROWS {
                    factors[row] = keys[row][column];
                }
                add_outer::<S, V>(&mut tile, &factors, queries);
            }
            for row in 0..ROWS {
                for sum in &mut tile[row] {
                    *sum += self.offsets[contexts[row]];
                }
                if let Some(logits) = logits.get_mut(row) {
                    *logits = tile[row];
                }
            }
        }
    }
}

/// Σ q · expm1(β t) · value = `sums` · 2^exponent, and Σ q · expm1(β t) = total · 2^exponent.
pub struct Sums {
    pub sums: Array2<f32>,
    /// The exponent and the total of each row.
    pub scales: Array2<f32>,
}

/// The sums for a range of queries, at 4·n·d flops each. A row's bits don't depend on the other rows.
pub fn attend(
    level: Level,
    queries: ArrayView2<f32>,
    contexts: &Contexts,
    beta: f64,
    job: &Job,
) -> Result<Sums> {
    let (rows, width) = (queries.nrows(), contexts.values.width.max(1));
    let (mut sums, mut scales) = (vec![0.0; rows * width], vec![[0.0; 2]; rows]);
    let task = TASK.min(rows.div_ceil(rayon::current_num_threads()).next_multiple_of(TASK / 2)).max(1);
    (contexts.queries(queries)?.par_chunks(task * contexts.dim))
        .zip(sums.par_chunks_mut(task * width).zip(scales.par_chunks_mut(task)))
        .with_max_len(1)
        .try_for_each(|(queries, (sums, scales))| {
            dispatch_panel!(level, attend_rows(queries, contexts, beta, sums, scales, job))?;
            job.advance(scales.len() as u64)
        })?;
    Ok(Sums::new(width, sums, scales))
}

impl Sums {
    pub(super) fn new(width: usize, sums: Vec<f32>, scales: Vec<[f32; 2]>) -> Self {
        let sums = Array2::from_shape_vec((scales.len(), width), sums).expect("a row of sums for each scale");
        Self { sums, scales: scales.into() }
    }
}

#[inline(always)]
fn attend_rows<S: Simd, const V: usize>(
    simd: S,
    queries: &[f32],
    contexts: &Contexts,
    beta: f64,
    sums: &mut [f32],
    scales: &mut [[f32; 2]],
    job: &Job,
) -> Result<()> {
    let (lanes, values) = (V * S::f32s::LEN, contexts.values);
    let mut panels = Vec::new();
    for queries in queries.chunks(lanes * contexts.dim) {
        let softmax = Softmax::<S, V>::new(simd, &[beta], values.width);
        panels.push((transposed::<S, V>(simd, queries, contexts.dim), softmax));
    }
    let mut logits = [splat::<S, V>(simd, 0.0); TILE];
    for (first, masses) in (0..).step_by(TILE).zip(contexts.masses.chunks(TILE)) {
        job.check()?;
        // The values are read by columns, which the hardware doesn't foresee.
        values.tail(first)[..masses.len() * values.stride].iter().step_by(LINE).for_each(prefetch);
        let logits = &mut logits[..masses.len()];
        for (queries, softmax) in &mut panels {
            contexts.logits::<S, V>(simd, queries, first, logits);
            softmax.add(simd, logits, masses, values, first);
        }
    }
    for (row, (sums, scale)) in sums.chunks_mut(values.width.max(1)).zip(scales).enumerate() {
        *scale = panels[row / lanes].1.read(row % lanes, sums);
    }
    Ok(())
}

/// A panel per coordinate, with a query in each lane.
#[inline(always)]
pub(super) fn transposed<S: Simd, const V: usize>(simd: S, queries: &[f32], dim: usize) -> Vec<Panel<S, V>> {
    let mut panels = vec![splat::<S, V>(simd, 0.0); dim];
    for (lane, query) in queries.chunks(dim).enumerate() {
        for (panel, &value) in panels.iter_mut().zip(query) {
            panel[lane / S::f32s::LEN][lane % S::f32s::LEN] = value;
        }
    }
    panels
}
