//! A pass of queries over an [`Index`], for the few keys that can reach a score.
//!
//! An integer product gives an upper bound on every score. Only a key whose bound reaches its query's floor
//! is scored in f64, so the result is that of f64 at the speed of int8.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantized::{Index, KEY_OFFSET, Rounder, add_dots, dot};
use super::tile::{ROWS, dispatch_panel, load};
use crate::simd::prefetch;
use crate::{Job, Result};

/// Queries in a task. They share each panel of keys while it is in the first cache.
pub const TASK: usize = 32 * ROWS;

/// Which keys a query is after.
pub trait Wanted {
    /// How many keys may wait before `settle` is called.
    fn patience(&self) -> usize;

    /// Looks at the waiting keys, and raises the floor. It is also called first and last.
    fn settle<S: Simd>(&mut self, simd: S, query: &mut Query);
}

/// `keys` are those that `index` was made from.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub index: &'a Index,
    pub keys: &'a [f32],
    pub queries: &'a [f32],
    pub job: &'a Job,
}

/// One query's progress through the keys.
pub struct Query<'a> {
    scan: Scan<'a>,
    values: &'a [f32],
    weight: f64,
    /// Its product with the index's centre, which the bounds lack.
    pub shift: f64,
    floor: f32,
    /// The bounds and rows of the keys that have reached the floor.
    pub waiting: Vec<(f32, u32)>,
}

impl Query<'_> {
    /// Passes over the keys that can't score `least`, from now on and among those that wait.
    pub fn raise(&mut self, least: f64) {
        let least = least - self.shift;
        self.floor = (least - 1e-6 * least.abs() - 1e-12 * self.shift.abs() - 1e-30) as f32;
        // `retain` would branch on each key, as if on a coin.
        let mut kept = 0;
        for place in 0..self.waiting.len() {
            let (bound, row) = self.waiting[place];
            self.waiting[kept] = (bound, row);
            kept += usize::from((bound >= self.floor) | bound.is_nan());
        }
        self.waiting.truncate(kept);
    }

    /// Passes over all keys.
    pub fn give_up(&mut self) {
        (self.floor, self.waiting) = (f32::INFINITY, Vec::new());
    }

    /// Gives `take` the row and the exact product, without the bias, of the waiting keys in `places`.
    #[inline(never)]
    pub fn products<S: Simd>(&self, simd: S, places: Range<usize>, mut take: impl FnMut(usize, f64)) {
        let (Index { dim, weights, .. }, batch) = (self.scan.index, &self.waiting[places]);
        let key = |row: u32| &self.scan.keys[row as usize * dim..][..*dim];
        simd.vectorize(
            #[inline(always)]
            || {
                for (place, &(_, row)) in batch.iter().enumerate() {
                    if let Some(&(_, ahead)) = batch.get(place + 4) {
                        key(ahead).iter().step_by(16).chain(key(ahead).last()).for_each(prefetch);
                        prefetch(&weights[ahead as usize]);
                    }
                    take(
                        row as usize,
                        weights[row as usize] * dot(simd, self.values, key(row)) * self.weight,
                    );
                }
            },
        );
    }
}

/// What a tile needs of a query: how it was rounded, and what a key must reach.
#[derive(Clone, Copy, Default)]
struct Filter {
    scale: f32,
    length: f32,
    error: f32,
    /// Cancels the keys' offset in the integer product.
    start: i32,
    /// A key whose bound is below this isn't wanted.
    floor: f32,
}

impl<'a> Scan<'a> {
    /// Takes each query, with what it wants, through a range of the index's panels.
    pub fn over(&self, panels: Range<usize>, wanted: &mut [impl Wanted]) -> Result<Vec<Query<'a>>> {
        dispatch_panel!(self.index.level, scan_panels(self, panels, wanted))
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
                let floor = f32::NEG_INFINITY;
                queries.push(Query { scan: *self, values, weight, shift, floor, waiting: Vec::new() });
            }
        }
        (queries, filters, words)
    }
}

#[inline(always)]
fn scan_panels<'a, S: Simd, const V: usize>(
    simd: S,
    scan: &Scan<'a>,
    panels: Range<usize>,
    wanted: &mut [impl Wanted],
) -> Result<Vec<Query<'a>>> {
    if wanted.len() == 1 {
        scan_tiles::<S, V, 1>(simd, scan, panels, wanted)
    } else {
        scan_tiles::<S, V, ROWS>(simd, scan, panels, wanted)
    }
}

/// A tile is `R` queries by a panel of `V` vectors of keys.
#[inline(always)]
fn scan_tiles<'a, S: Simd, const V: usize, const R: usize>(
    simd: S,
    scan: &Scan<'a>,
    panels: Range<usize>,
    wanted: &mut [impl Wanted],
) -> Result<Vec<Query<'a>>> {
    let (index, len, lanes, depth) = (scan.index, S::i32s::LEN, V * S::i32s::LEN, scan.index.dim.div_ceil(4));
    let (mut queries, mut filters, words) = scan.prepare::<S, R>(simd);
    for ((query, wanted), filter) in queries.iter_mut().zip(&mut *wanted).zip(filters.as_flattened_mut()) {
        wanted.settle(simd, query);
        filter.floor = query.floor;
    }
    let mut bounds = [[0.0; 64]; R];
    for (number, panel) in
        panels.clone().zip(index.panels.chunks_exact((depth + 4) * lanes).skip(panels.start))
    {
        scan.job.check()?;
        let present = u64::MAX >> (64 - lanes.min(index.n - number * lanes));
        let (codes, facts) = panel.split_at(depth * lanes);
        let facts: &[f32] = &bytemuck::cast_slice(facts)[..4 * lanes];

        for (group, (filters, words)) in filters.iter_mut().zip(words.chunks_exact(depth)).enumerate() {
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
                    // The scales meet first: huge keys alone could overflow, against a tiny query.
                    let product = (tile[row][v] + start).to_float::<S::f32s>();
                    let bound = product.mul_add(scales[v] * scale, slack);
                    bound.store_slice(&mut bounds[row][v * len..][..len]);
                    // A bound that overflowed to NaN stays a candidate.
                    below &= bound.simd_lt(floor);
                }
            }
            if below.all_true() {
                continue;
            }
            let searches = queries[group * R..].iter_mut().zip(&mut wanted[group * R..]);
            for ((query, wanted), (Filter { floor, .. }, bounds)) in
                searches.zip(filters.iter_mut().zip(&bounds))
            {
                let mut candidates = 0_u64;
                for (v, bound) in load::<S, V>(simd, bounds).iter().enumerate() {
                    candidates |= (!bound.simd_lt(*floor)).to_bitmask() << (v * len);
                }
                candidates &= present;
                query.waiting.extend((0..candidates.count_ones()).map(|_| {
                    let lane = candidates.trailing_zeros() % 64;
                    candidates &= candidates - 1;
                    (bounds[lane as usize], (number * lanes) as u32 + lane)
                }));
                if query.waiting.len() >= wanted.patience() {
                    wanted.settle(simd, query);
                    *floor = query.floor;
                }
            }
        }
    }
    for (query, wanted) in queries.iter_mut().zip(wanted) {
        wanted.settle(simd, query);
    }
    Ok(queries)
}
