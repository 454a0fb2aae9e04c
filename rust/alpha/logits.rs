//! The first product of every sum: t = query · key + offset.

use fearless_simd::prelude::*;

use super::contexts::Row;
use super::tile::{Panel, ROWS, add_outer, lane, splat};
use crate::{Job, Result};

/// Contexts in a tile. Its logits stay in the first cache.
pub const TILE: usize = 16 * ROWS;

/// A key and an offset for each context.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub rows: &'a [f32],
    pub dim: usize,
    pub offsets: &'a [f32],
}

impl<'a> Keys<'a> {
    pub fn row(&self, context: usize) -> &'a [f32] {
        &self.rows[context * self.dim..][..self.dim]
    }
    /// Fills `logits` with t for the contexts from `first` on, and a panel of transposed queries.
    #[inline(always)]
    pub fn tile<S: Simd, const V: usize>(
        &self,
        simd: S,
        queries: &[Panel<S, V>],
        first: usize,
        logits: &mut [Panel<S, V>],
    ) {
        for (first, logits) in (first..).step_by(ROWS).zip(logits.chunks_mut(ROWS)) {
            // Past the end, the last context stands in, and its logits are dropped.
            let contexts: [usize; ROWS] =
                std::array::from_fn(|row| (first + row).min(self.offsets.len() - 1));
            let mut keys = [self.rows; ROWS];
            for (key, context) in keys.iter_mut().zip(contexts) {
                *key = &self.rows[context * self.dim..][..queries.len()];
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

/// A panel per coordinate, with a query in each lane.
#[inline(always)]
pub fn transposed<S: Simd, const V: usize>(simd: S, rows: &[Row]) -> Vec<Panel<S, V>> {
    let mut panels = vec![splat::<S, V>(simd, 0.0); rows[0].query.len()];
    for (lane, row) in rows.iter().enumerate() {
        for (panel, &value) in panels.iter_mut().zip(row.query) {
            panel[lane / S::f32s::LEN][lane % S::f32s::LEN] = value;
        }
    }
    panels
}

/// The n logits of each row's query.
#[inline(always)]
pub fn logits<S: Simd, const V: usize>(simd: S, keys: &Keys, rows: &[Row], job: &Job) -> Result<Vec<f32>> {
    let (lanes, n) = (V * S::f32s::LEN, keys.offsets.len());
    let mut all = vec![0.0; rows.len() * n];
    let mut tile = [splat::<S, V>(simd, 0.0); TILE];
    for (rows, all) in rows.chunks(lanes).zip(all.chunks_mut(lanes * n)) {
        let queries = transposed::<S, V>(simd, rows);
        for first in (0..n).step_by(TILE) {
            job.check()?;
            keys.tile::<S, V>(simd, &queries, first, &mut tile);
            for (query, logits) in all.chunks_mut(n).enumerate() {
                for (logit, panel) in logits[first..].iter_mut().zip(&tile) {
                    *logit = lane::<S, V>(panel, query);
                }
            }
        }
    }
    Ok(all)
}
