//! The exact k best keys for each query: limit embeddings, and nearest neighbours.
//!
//! An integer product gives an upper bound on every score. Only a key whose bound reaches the k-th best
//! score so far is scored in f64, so the result is that of f64 at the speed of int8.

use std::cmp::Ordering;
use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::quantized::{Index, KEY_OFFSET, Rounder, add_dots, dot};
use super::tile::{ROWS, dispatch_panel, load};
use super::{contiguous, ensure};
use crate::simd::prefetch;
use crate::{Job, Result};

/// Queries in a task. They share each panel of keys while it is in the first cache.
const TASK: usize = 32 * ROWS;
/// Keys that may wait for their scores, per hit. More of them leave the floor lower, but fewer need a score.
const WAITING: usize = 8;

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
    let whole = Scan::new(index, keys, queries, k, exclude, job)?;
    let (rows, dim) = queries.dim();

    // With too few queries to occupy the threads, the keys are split as well.
    let threads = rayon::current_num_threads();
    let task = TASK.min(rows.div_ceil(threads).next_multiple_of(8 * ROWS)).max(1);
    let panels = index.n.div_ceil(index.lanes);
    let part = panels.div_ceil(threads.div_ceil(rows.div_ceil(task).max(1))).max(64);

    let mut hits = vec![Hit::NONE; rows * k];
    hits.par_chunks_mut(task * k)
        .zip(whole.queries.par_chunks(task * dim))
        .enumerate()
        .with_max_len(1)
        .try_for_each(|(number, (hits, queries))| {
            let scan = Scan { queries, exclude: exclude.get(number * task..).unwrap_or_default(), ..whole };
            let parts: Vec<_> = (0..panels)
                .into_par_iter()
                .step_by(part)
                .map(|first| scan.over(first..panels.min(first + part)))
                .collect::<Result<_>>()?;
            merge(&parts, hits, k);
            job.advance((hits.len() / k) as u64)
        })?;
    Ok(Array2::from_shape_vec((rows, k), hits).expect("k hits for each query"))
}

/// [`search`] on the calling thread, for work that is done sooner than threads are started.
pub fn search_here(
    index: &Index,
    keys: ArrayView2<f32>,
    queries: ArrayView2<f32>,
    k: usize,
    exclude: &Exclusions,
) -> Result<Array2<Hit>> {
    let job = &Job::default();
    let found = Scan::new(index, keys, queries, k, exclude, job)?.over(0..index.n.div_ceil(index.lanes))?;
    let mut hits = vec![Hit::NONE; found.len() * k];
    merge(&[found], &mut hits, k);
    Ok(Array2::from_shape_vec((queries.nrows(), k), hits).expect("k hits for each query"))
}

/// Each query's best hits over all the parts of the keys.
fn merge(parts: &[Vec<Query>], hits: &mut [Hit], k: usize) {
    for (query, hits) in hits.chunks_mut(k).enumerate() {
        let mut found: Vec<Hit> = parts.iter().flat_map(|part| &part[query].best).copied().collect();
        keep_best(&mut found, k);
        found.sort_unstable();
        hits[..found.len()].copy_from_slice(&found);
    }
}

/// Keeps the `k` best, and gives the worst of them if there are so many.
fn keep_best(hits: &mut Vec<Hit>, k: usize) -> Option<Hit> {
    let worst = (hits.len() >= k).then(|| *hits.select_nth_unstable(k - 1).1);
    hits.truncate(k);
    worst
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
struct Query<'a> {
    values: &'a [f32],
    weight: f64,
    excluded: &'a [i64],
    /// Its product with the index's centre.
    shift: f64,
    /// The bounds and rows of the keys that wait for their scores.
    waiting: Vec<(f32, u32)>,
    best: Vec<Hit>,
}

/// What a tile needs of a query: how it was rounded, and what a key must reach.
#[derive(Clone, Copy, Default)]
struct Filter {
    scale: f32,
    length: f32,
    error: f32,
    /// Cancels the keys' offset in the integer product.
    start: i32,
    /// A key whose bound is below this can't be among the best.
    floor: f32,
}

impl<'a> Scan<'a> {
    fn new(
        index: &'a Index,
        keys: ArrayView2<'a, f32>,
        queries: ArrayView2<'a, f32>,
        k: usize,
        exclude: &'a Exclusions<'a>,
        job: &'a Job,
    ) -> Result<Self> {
        let dim = index.dim;
        ensure(
            keys.dim() == (index.n, dim) && queries.ncols() == dim,
            "queries, keys and index differ in shape",
        )?;
        ensure((1..=index.n).contains(&k), "k must be from 1 to the number of keys")?;
        Ok(Self { index, keys: contiguous(keys)?, queries: contiguous(queries)?, k, exclude, job })
    }

    fn over(&self, panels: Range<usize>) -> Result<Vec<Query<'a>>> {
        dispatch_panel!(self.index.level, scan_panels(self, panels))
    }

    /// Rounds the queries. Their filters and words are in groups of `R`.
    #[inline(always)]
    fn prepare<S: Simd, const R: usize>(&self, simd: S) -> (Vec<Query<'a>>, Vec<[Filter; R]>, Vec<[i32; R]>) {
        let Index { dim, ref centre, cosine, .. } = *self.index;
        let (len, depth, groups) = (S::i32s::LEN, dim.div_ceil(4), (self.queries.len() / dim).div_ceil(R));
        let mut filters = vec![[Filter { floor: f32::INFINITY, ..Filter::default() }; R]; groups];
        let (mut queries, mut words) = (Vec::new(), vec![[0; R]; groups * depth]);
        let (origin, mut codes) = (vec![0.0; 4 * depth], vec![0; depth * len]);
        let mut rounder = Rounder::new(&origin, dim, cosine, (127, 0));
        for some in self.queries.chunks(len * dim) {
            let rounded = rounder.round(simd, some, &mut codes, len);
            for (lane, values) in some.chunks(dim).enumerate() {
                let (number, mut sum) = (queries.len(), 0);
                for (words, codes) in words[number / R * depth..].iter_mut().zip(codes.chunks_exact(len)) {
                    words[number % R] = codes[lane];
                    sum += codes[lane].to_ne_bytes().iter().map(|&code| i32::from(code as i8)).sum::<i32>();
                }
                filters[number / R][number % R] = Filter {
                    scale: rounded.scale[lane],
                    length: rounded.length[lane],
                    error: rounded.error[lane],
                    start: -KEY_OFFSET * sum,
                    floor: f32::NEG_INFINITY,
                };
                let weight = rounded.weights[2 * lane / len][lane % (len / 2)];
                let shift = weight * values.iter().zip(centre).map(|(&x, y)| f64::from(x) * y).sum::<f64>();
                let excluded = self.exclude.get(number).copied().unwrap_or_default();
                queries.push(Query {
                    values,
                    weight,
                    excluded,
                    shift,
                    waiting: Vec::new(),
                    best: Vec::new(),
                });
            }
        }
        (queries, filters, words)
    }

    /// Scores the waiting keys exactly. Those with the k highest bounds go first, and rule out most others.
    #[inline(never)]
    fn settle<S: Simd>(&self, simd: S, query: &mut Query, floor: &mut f32) {
        let Index { dim, weights, biases, .. } = self.index;
        let key = |row: u32| &self.keys[row as usize * dim..][..*dim];
        let split = query.waiting.len().saturating_sub(self.k);
        if split > 0 {
            query.waiting.select_nth_unstable_by(split, |a, b| a.0.total_cmp(&b.0));
        }
        for from in [split, 0] {
            let batch = &query.waiting[from..];
            simd.vectorize(
                #[inline(always)]
                || {
                    for (place, &(_, row)) in batch.iter().enumerate() {
                        if let Some(&(_, ahead)) = batch.get(place + 4) {
                            key(ahead).iter().step_by(16).chain(key(ahead).last()).for_each(prefetch);
                            prefetch(&weights[ahead as usize]);
                        }
                        let product =
                            weights[row as usize] * dot(simd, query.values, key(row)) * query.weight;
                        let score = product + biases.get(row as usize).unwrap_or(&0.0) + 0.0;
                        query.best.push(Hit { row: row.into(), score });
                    }
                },
            );
            query.waiting.truncate(from);
            if let Some(worst) = keep_best(&mut query.best, self.k) {
                let least = worst.score - query.shift;
                *floor = (least - 1e-6 * least.abs() - 1e-12 * query.shift.abs() - 1e-30) as f32;
                query.waiting.retain(|&(bound, _)| bound >= *floor || bound.is_nan());
            }
        }
    }
}

#[inline(always)]
fn scan_panels<'a, S: Simd, const V: usize>(
    simd: S,
    scan: &Scan<'a>,
    panels: Range<usize>,
) -> Result<Vec<Query<'a>>> {
    if scan.queries.len() == scan.index.dim {
        scan_tiles::<S, V, 1>(simd, scan, panels)
    } else {
        scan_tiles::<S, V, ROWS>(simd, scan, panels)
    }
}

/// A tile is `R` queries by a panel of `V` vectors of keys.
#[inline(always)]
fn scan_tiles<'a, S: Simd, const V: usize, const R: usize>(
    simd: S,
    scan: &Scan<'a>,
    panels: Range<usize>,
) -> Result<Vec<Query<'a>>> {
    let (index, len, lanes, depth) = (scan.index, S::i32s::LEN, V * S::i32s::LEN, scan.index.dim.div_ceil(4));
    let (mut queries, mut filters, words) = scan.prepare::<S, R>(simd);
    let mut bounds = [[0.0; 64]; R];
    for (number, panel) in
        panels.clone().zip(index.panels.chunks_exact((depth + 4) * lanes).skip(panels.start))
    {
        scan.job.check()?;
        let (codes, facts) = panel.split_at(depth * lanes);
        let facts: &[f32] = &bytemuck::cast_slice(facts)[..4 * lanes];

        for ((queries, filters), words) in
            queries.chunks_mut(R).zip(&mut filters).zip(words.chunks_exact(depth))
        {
            let mut tile = [[S::i32s::splat(simd, 0); V]; R];
            for (words, codes) in words.iter().zip(codes.chunks_exact(lanes)) {
                for row in 0..R {
                    let query = S::i32s::splat(simd, words[row]);
                    for v in 0..V {
                        let keys = S::i32s::from_slice(simd, &codes[v * len..][..len]);
                        tile[row][v] = add_dots(simd, tile[row][v], keys, query);
                    }
                }
            }

            let (scales, lengths) = (load::<S, V>(simd, facts), load::<S, V>(simd, &facts[lanes..]));
            let (errors, biases) =
                (load::<S, V>(simd, &facts[2 * lanes..]), load::<S, V>(simd, &facts[3 * lanes..]));
            let mut below = S::mask32s::splat(simd, true);
            for row in 0..R {
                let Filter { scale, length, error, start, floor } = filters[row];
                for v in 0..V {
                    // q · k ≤ q̂ · k̂ + ‖q − q̂‖ ‖k̂‖ + ‖q‖ ‖k − k̂‖
                    let slack = lengths[v].mul_add(error, errors[v].mul_add(length, biases[v]));
                    let bound =
                        ((tile[row][v] + start).to_float::<S::f32s>() * scales[v]).mul_add(scale, slack);
                    bound.store_slice(&mut bounds[row][v * len..][..len]);
                    // A bound that overflowed to NaN stays a candidate.
                    below &= bound.simd_lt(floor);
                }
            }
            if below.all_true() {
                continue;
            }
            for ((query, Filter { floor, .. }), bounds) in queries.iter_mut().zip(filters).zip(&bounds) {
                let mut candidates = 0;
                for (v, bound) in load::<S, V>(simd, bounds).iter().enumerate() {
                    candidates |= (!bound.simd_lt(*floor)).to_bitmask() << (v * len);
                }
                while candidates != 0 {
                    let lane = candidates.trailing_zeros() as usize;
                    let row = number * lanes + lane;
                    if row < index.n && query.excluded.binary_search(&(row as i64)).is_err() {
                        query.waiting.push((bounds[lane], row as u32));
                    }
                    candidates &= candidates - 1;
                }
                if query.waiting.len() >= WAITING * scan.k {
                    scan.settle(simd, query, floor);
                }
            }
        }
    }
    for (query, filter) in queries.iter_mut().zip(filters.as_flattened_mut()) {
        scan.settle(simd, query, &mut filter.floor);
    }
    Ok(queries)
}
