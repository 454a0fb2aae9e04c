//! The exact k best keys for each query: limit embeddings, and nearest neighbours.

use std::cmp::Ordering;
use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::quantized::Index;
use super::scan::{Query, Scan, TASK, Wanted};
use super::tile::ROWS;
use super::{contiguous, ensure, task_rows};
use crate::{Job, Result};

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
    let whole = checked(index, keys, queries, k, job)?;
    let (rows, dim) = queries.dim();

    // With too few queries to occupy the threads, the keys are split as well.
    let threads = rayon::current_num_threads();
    let task = task_rows(rows, TASK, 8 * ROWS);
    let panels = index.n.div_ceil(index.lanes);
    let part = panels.div_ceil(threads.div_ceil(rows.div_ceil(task).max(1))).max(64);

    let mut hits = vec![Hit::NONE; rows * k];
    hits.par_chunks_mut(task * k)
        .zip(whole.queries.par_chunks(task * dim))
        .enumerate()
        .with_max_len(1)
        .try_for_each(|(number, (hits, queries))| {
            let (scan, exclude) =
                (Scan { queries, ..whole }, exclude.get(number * task..).unwrap_or_default());
            let parts: Vec<_> = (0..panels)
                .into_par_iter()
                .step_by(part)
                .map(|first| best_in(scan, first..panels.min(first + part), k, exclude))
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
    let found =
        best_in(checked(index, keys, queries, k, job)?, 0..index.n.div_ceil(index.lanes), k, exclude)?;
    let mut hits = vec![Hit::NONE; found.len() * k];
    merge(&[found], &mut hits, k);
    Ok(Array2::from_shape_vec((queries.nrows(), k), hits).expect("k hits for each query"))
}

/// Each query's best hits over all the parts of the keys.
fn merge(parts: &[Vec<Best>], hits: &mut [Hit], k: usize) {
    for (query, hits) in hits.chunks_mut(k).enumerate() {
        let mut found: Vec<Hit> = parts.iter().flat_map(|part| &part[query].hits).copied().collect();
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

fn checked<'a>(
    index: &'a Index,
    keys: ArrayView2<'a, f32>,
    queries: ArrayView2<'a, f32>,
    k: usize,
    job: &'a Job,
) -> Result<Scan<'a>> {
    let fits = keys.dim() == (index.n, index.dim) && queries.ncols() == index.dim;
    ensure(fits, "queries, keys and index differ in shape")?;
    ensure((1..=index.n).contains(&k), "k must be from 1 to the number of keys")?;
    Ok(Scan { index, keys: contiguous(keys)?, queries: contiguous(queries)?, job })
}

fn best_in<'a>(
    scan: Scan<'a>,
    panels: Range<usize>,
    k: usize,
    exclude: &'a Exclusions,
) -> Result<Vec<Best<'a>>> {
    let mut best: Vec<_> = (0..scan.queries.len() / scan.index.dim)
        .map(|query| exclude.get(query).copied().unwrap_or_default())
        .map(|excluded| Best { k, excluded, biases: &scan.index.biases, hits: Vec::new() })
        .collect();
    scan.over(panels, &mut best)?;
    Ok(best)
}

/// One query's best keys so far.
struct Best<'a> {
    k: usize,
    excluded: &'a [i64],
    biases: &'a [f64],
    hits: Vec<Hit>,
}

impl Wanted for Best<'_> {
    fn patience(&self) -> usize {
        WAITING * self.k
    }

    /// The keys with the k highest bounds are scored first, and rule out most others.
    #[inline(never)]
    fn settle<S: Simd>(&mut self, simd: S, query: &mut Query) {
        query.waiting.retain(|&(_, row)| self.excluded.binary_search(&row.into()).is_err());
        let split = query.waiting.len().saturating_sub(self.k);
        if split > 0 {
            query.waiting.select_nth_unstable_by(split, |a, b| a.0.total_cmp(&b.0));
        }
        for from in [split, 0] {
            query.products(simd, from..query.waiting.len(), |row, product| {
                let score = product + self.biases.get(row).unwrap_or(&0.0) + 0.0;
                self.hits.push(Hit { row: row as i64, score });
            });
            query.waiting.truncate(from);
            if let Some(worst) = keep_best(&mut self.hits, self.k) {
                query.raise(worst.score);
            }
        }
    }
}
