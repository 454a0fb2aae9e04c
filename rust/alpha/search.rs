//! The exact k best keys for each query: limit embeddings, and nearest neighbours.
//!
//! An integer product gives an upper bound on every score. Only a key whose bound reaches the k-th best
//! score so far is scored in f64, so the result is that of f64 at the speed of int8.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::quantized::{Index, KEY_OFFSET, Rounded, add_dots, dot, padded, round, word};
use super::tile::{ROWS, dispatch_panel, load};
use super::{contiguous, ensure};
use crate::simd::Level;
use crate::{Job, Result};

/// Queries in a task. They share each panel of keys while it is in the first cache.
const TASK: usize = 32 * ROWS;

/// A key and its score. The better of two hits is the lesser, and ties go to the lower row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub row: i64,
    pub score: f64,
}

impl Hit {
    pub const NONE: Self = Self { row: -1, score: f64::NEG_INFINITY };
}

impl Eq for Hit {}

impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.row.cmp(&other.row))
    }
}

impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For each query, the rows to leave out, in rising order. Queries past the end leave none out.
pub type Exclusions<'a> = [&'a [i64]];

/// `k` hits per query, best first, padded with [`Hit::NONE`]. `keys` are those that `index` was made from.
pub fn search(
    index: &Index,
    keys: ArrayView2<f32>,
    queries: ArrayView2<f32>,
    k: usize,
    exclude: &Exclusions,
    job: &Job,
) -> Result<Array2<Hit>> {
    let (rows, dim) = queries.dim();
    ensure(keys.dim() == (index.len(), dim) && dim == index.dim, "queries, keys and index differ in shape")?;
    ensure((1..=index.len()).contains(&k), "k must be from 1 to the number of keys")?;
    let (keys, queries) = (contiguous(keys)?, contiguous(queries)?);

    // With too few queries to occupy the threads, the keys are split as well.
    let threads = rayon::current_num_threads();
    let task = TASK.min(rows.div_ceil(threads).next_multiple_of(8 * ROWS)).max(1);
    let panels = index.len().div_ceil(index.lanes);
    let part = panels.div_ceil(threads.div_ceil(rows.div_ceil(task).max(1))).max(64);

    let mut hits = vec![Hit::NONE; rows * k];
    hits.par_chunks_mut(task * k)
        .zip(queries.par_chunks(task * dim))
        .enumerate()
        .with_max_len(1)
        .try_for_each(|(number, (hits, queries))| {
            let exclude = exclude.get(number * task..).unwrap_or_default();
            let scan = Scan { index, keys, queries, k, exclude, job };
            let parts: Vec<_> = (0..panels)
                .into_par_iter()
                .step_by(part)
                .map(|first| scan.over(index.level, first..panels.min(first + part)))
                .collect::<Result<_>>()?;
            for (query, hits) in hits.chunks_mut(k).enumerate() {
                let mut found: Vec<Hit> = parts.iter().flat_map(|part| &part[query].best).copied().collect();
                found.sort_unstable();
                hits.iter_mut().zip(found).for_each(|(hit, found)| *hit = found);
            }
            job.advance((hits.len() / k) as u64)
        })?;
    Ok(Array2::from_shape_vec((rows, k), hits).expect("k hits for each query"))
}

struct Scan<'a> {
    index: &'a Index,
    keys: &'a [f32],
    queries: &'a [f32],
    k: usize,
    exclude: &'a Exclusions<'a>,
    job: &'a Job,
}

/// One query's progress through the keys.
struct Query {
    rounded: Rounded,
    /// Cancels the keys' offset in the integer product.
    start: i32,
    /// Its product with the index's centre.
    shift: f64,
    /// A key whose bound is below this can't enter `best`.
    floor: f32,
    best: BinaryHeap<Hit>,
}

impl Scan<'_> {
    fn over(&self, level: Level, panels: Range<usize>) -> Result<Vec<Query>> {
        dispatch_panel!(level, scan_panels(self, panels))
    }

    /// Rounds the queries. Their words are interleaved in groups of [`ROWS`].
    #[inline(always)]
    fn prepare<S: Simd>(&self, simd: S) -> (Vec<Query>, Vec<[i32; ROWS]>) {
        let (dim, len) = (self.index.dim, self.index.words());
        let mut words = vec![[0; ROWS]; (self.queries.len() / dim).div_ceil(ROWS) * len];
        let (mut states, mut codes) = (Vec::new(), padded(dim));
        for (number, query) in self.queries.chunks(dim).enumerate() {
            codes.iter_mut().zip(query).for_each(|(code, &x)| *code = f64::from(x));
            let shift = codes.iter().zip(&self.index.centre).map(|(x, centre)| x * centre).sum();
            let rounded = round(simd, &mut codes, 127.0);
            for (words, codes) in words[number / ROWS * len..][..len].iter_mut().zip(codes.chunks_exact(4)) {
                words[number % ROWS] = word(codes, 0);
            }
            let start = -KEY_OFFSET * codes.iter().sum::<f64>() as i32;
            states.push(Query { rounded, start, shift, floor: f32::NEG_INFINITY, best: BinaryHeap::new() });
        }
        (states, words)
    }

    /// Scores a key exactly, and keeps it if it is among the best.
    #[inline(always)]
    fn offer(&self, number: usize, query: &mut Query, row: usize) {
        let Index { dim, weights, biases, .. } = self.index;
        let excluded = self.exclude.get(number).is_some_and(|rows| rows.binary_search(&(row as i64)).is_ok());
        if row >= weights.len() || excluded {
            return;
        }
        let product = dot(&self.queries[number * dim..][..*dim], &self.keys[row * dim..][..*dim]);
        let hit = Hit { row: row as i64, score: weights[row] * product + biases[row] + 0.0 };
        if query.best.len() < self.k {
            query.best.push(hit);
        } else if let Some(mut worst) = query.best.peek_mut()
            && hit < *worst
        {
            *worst = hit;
        }
        if query.best.len() == self.k
            && let Some(worst) = query.best.peek()
        {
            let floor = worst.score - query.shift;
            query.floor = (floor - 1e-6 * floor.abs() - 1e-12 * query.shift.abs() - 1e-30) as f32;
        }
    }
}

#[inline(always)]
fn scan_panels<S: Simd, const V: usize>(simd: S, scan: &Scan, panels: Range<usize>) -> Result<Vec<Query>> {
    let (index, len, lanes) = (scan.index, S::i32s::LEN, V * S::i32s::LEN);
    let (mut queries, words) = scan.prepare(simd);
    for number in panels {
        scan.job.check()?;
        let panel: &[i32] =
            &bytemuck::cast_slice(&index.panels)[number * index.panel_len()..][..index.panel_len()];
        let (codes, bounds) = panel.split_at(index.words() * lanes);
        let bounds: &[f32] = &bytemuck::cast_slice(bounds)[..4 * lanes];

        for (group, (queries, words)) in
            queries.chunks_mut(ROWS).zip(words.chunks_exact(index.words())).enumerate()
        {
            let mut tile = [[S::i32s::splat(simd, 0); V]; ROWS];
            for (words, codes) in words.iter().zip(codes.chunks_exact(lanes)) {
                for row in 0..ROWS {
                    let query = S::i32s::splat(simd, words[row]);
                    for v in 0..V {
                        let keys = S::i32s::from_slice(simd, &codes[v * len..][..len]);
                        tile[row][v] = add_dots(simd, tile[row][v], keys, query);
                    }
                }
            }

            let (scales, lengths) = (load::<S, V>(simd, bounds), load::<S, V>(simd, &bounds[lanes..]));
            let (errors, biases) =
                (load::<S, V>(simd, &bounds[2 * lanes..]), load::<S, V>(simd, &bounds[3 * lanes..]));
            let mut candidates = [0_u64; ROWS];
            for row in 0..ROWS {
                let Some(Query { rounded, start, floor, .. }) = queries.get(row) else { break };
                for v in 0..V {
                    // q · k ≤ q̂ · k̂ + ‖q − q̂‖ ‖k̂‖ + ‖q‖ ‖k − k̂‖
                    let slack =
                        lengths[v].mul_add(rounded.error, errors[v].mul_add(rounded.length, biases[v]));
                    let bound = ((tile[row][v] + *start).to_float::<S::f32s>() * scales[v])
                        .mul_add(rounded.scale, slack);
                    // A bound that overflowed to NaN stays a candidate.
                    candidates[row] |= (!bound.simd_lt(*floor)).to_bitmask() << (v * len);
                }
            }
            for (row, (query, mut candidates)) in queries.iter_mut().zip(candidates).enumerate() {
                while candidates != 0 {
                    scan.offer(
                        group * ROWS + row,
                        query,
                        number * lanes + candidates.trailing_zeros() as usize,
                    );
                    candidates &= candidates - 1;
                }
            }
        }
    }
    Ok(queries)
}
