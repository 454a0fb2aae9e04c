//! Rows in which a few contexts outweigh all the rest, as most do when α is far from 1.
//!
//! A term q · e^(β t) · value has the size e^(|β| · score), where score = ±t + log(q ‖value‖) / |β|. So a
//! [`Scan`] finds the terms that matter, and only those are summed.

use std::f64::consts::LOG2_E;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use ndarray::{Array1, ArrayView2, aview1};
use rayon::prelude::*;

use super::contexts::{Contexts, Row};
use super::logits::{Keys, TILE, logits};
use super::quantized::{Index, dot};
use super::scan::{Query, Scan, TASK, Wanted};
use super::sparse::multiply;
use super::tile::{ROWS, dispatch_panel};
use crate::simd::Level;
use crate::{Job, Result};

/// All the terms that are left out come to at most this share of the largest one.
const LEFT_OUT: f64 = 3e-5;
/// A row may need at most one term in this many, since each costs over ten times what it does in a tile.
const RARITY: usize = 32;
/// Contexts from which a row's scores are foreseen.
const SAMPLE: usize = 2 * TILE;
/// With fewer contexts, the sample costs too much of what can be saved.
const FEWEST: usize = 10 * SAMPLE;
/// In trained vectors, the best score leads by about this share of ‖query‖ times the mean ‖key‖. A row is tried
/// if that would be enough. One that is tried in vain costs a fifth to two fifths more.
const LEAD: f64 = 0.6;
/// Keys that are found between two looks for a better one.
const BATCH: usize = 64;

/// Sums the rows that are peaked, and gives back the others.
pub(super) fn sum_peaked_rows<'r>(
    level: Level,
    rows: Vec<Row<'r>>,
    contexts: &Contexts,
    beta: f64,
    job: &Job,
) -> Result<Vec<Row<'r>>> {
    let n = contexts.len();
    if n < FEWEST {
        return Ok(rows);
    }
    let gap = (n as f64 / LEFT_OUT).ln() / beta.abs();
    let typical =
        sample(n).map(|context| length(level, contexts.keys.row(context))).sum::<f64>() / SAMPLE as f64;
    let (tried, mut left): (Vec<_>, Vec<_>) = rows
        .into_par_iter()
        .with_min_len(256)
        .partition(|row| LEAD * typical * length(level, row.query) > gap);
    if !tried.is_empty() {
        let peaks = Peaks::new(level, contexts, beta, gap, job)?;
        // Each query may hold a share of the n keys.
        let task = super::task_rows(tried.len(), TASK.min((1 << 24) / n), 4 * ROWS);
        let tasks = tried.into_par_iter().chunks(task).with_max_len(1);
        left.extend(
            tasks.map(|rows| peaks.sum(rows, job)).collect::<Result<Vec<_>>>()?.into_iter().flatten(),
        );
    }
    Ok(left)
}

fn sample(n: usize) -> impl Iterator<Item = usize> {
    (0..SAMPLE).map(move |place| (2 * place + 1) * n / (2 * SAMPLE))
}

fn length(level: Level, vector: &[f32]) -> f64 {
    dispatch!(level, simd => dot(simd, vector, vector)).sqrt()
}

struct Peaks<'a> {
    contexts: &'a Contexts<'a>,
    beta: f64,
    /// How far below the best score a term may be left out.
    gap: f64,
    index: Index,
    /// The keys and offsets whose logits are the scores of the sample.
    sample: (Vec<f32>, Vec<f32>),
    /// Σ q · value, which expm1 takes from every sum.
    mean: Vec<f64>,
    /// The least best score for which taking `mean` away can't cancel many digits.
    least_best: f64,
}

impl<'a> Peaks<'a> {
    fn new(level: Level, contexts: &'a Contexts, beta: f64, gap: f64, job: &Job) -> Result<Self> {
        let (Contexts { keys, log_q, values, .. }, n) = (contexts, contexts.len());
        let mut biases = vec![0.0; n];
        let parts = biases.par_chunks_mut(FEWEST).enumerate().map(|(number, biases)| {
            let (mut mean, mut size) = (Array1::zeros(values.width), 0.0);
            for (context, bias) in (number * FEWEST..).zip(biases) {
                let (q, value) = (log_q[context].exp(), values.row(context));
                let length = length(level, value).max(f64::MIN_POSITIVE);
                mean.zip_mut_with(&aview1(value), |mean, &x| *mean += q * f64::from(x));
                size += q * length;
                *bias = beta.signum() * f64::from(keys.offsets[context])
                    + (log_q[context] + length.ln()) / beta.abs();
            }
            (mean, size)
        });
        let parts = parts.collect::<Vec<_>>().into_iter();
        let (mean, size) = parts.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).expect("there are contexts");
        let least_best = (2.0 * size).ln() / beta.abs();

        let sample = (
            sample(n).flat_map(|context| keys.row(context)).map(|x| beta.signum() as f32 * x).collect(),
            sample(n).map(|context| biases[context] as f32).collect(),
        );
        let rows = ArrayView2::from_shape((n, keys.dim), keys.rows).expect("a key for each context");
        let index = Index::new(level, rows, biases, false, job)?;
        Ok(Self { contexts, beta, gap, index, sample, mean: mean.to_vec(), least_best })
    }

    /// Each row's terms that matter, or none if it has too many.
    fn find<'s>(&'s self, rows: &[Row], signed: &'s [f32], job: &'s Job) -> Result<Vec<Query<'s>>> {
        let index = &self.index;
        let sample = Keys { rows: &self.sample.0, dim: index.dim, offsets: &self.sample.1 };
        let mut scores = dispatch_panel!(index.level, logits(&sample, rows, job))?;
        let mut wanted: Vec<_> = scores
            .chunks_mut(SAMPLE)
            .map(|scores| *scores.select_nth_unstable_by(SAMPLE / RARITY, |a, b| b.total_cmp(a)).1)
            .map(|bar| Near { peaks: self, bar: bar.into(), best: f64::NEG_INFINITY, seen: 0 })
            .collect();
        let scan = Scan { index, keys: self.contexts.keys.rows, queries: signed, job };
        let mut found = scan.over(0..index.n.div_ceil(index.lanes), &mut wanted)?;
        for (query, Near { bar, best, .. }) in found.iter_mut().zip(wanted) {
            if !(best - self.gap >= bar && best >= self.least_best) {
                query.give_up();
            }
        }
        Ok(found)
    }

    /// One task of [`sum_peaked_rows`].
    fn sum<'r>(&self, rows: Vec<Row<'r>>, job: &Job) -> Result<Vec<Row<'r>>> {
        let (level, contexts, sign) = (self.index.level, self.contexts, self.beta.signum());
        let signed: Vec<_> = rows.iter().flat_map(|row| row.query).map(|x| sign as f32 * x).collect();
        let (mut done, mut left) = (Vec::new(), Vec::new());
        let (mut bounds, mut columns, mut weights) = (vec![0], Vec::new(), Vec::new());
        for (query, row) in self.find(&rows, &signed, job)?.into_iter().zip(rows) {
            job.check()?;
            if query.waiting.is_empty() {
                left.push(row);
                continue;
            }
            let mut logs = Vec::with_capacity(query.waiting.len());
            dispatch!(level, simd => query.products(simd, 0..query.waiting.len(), |context, product| {
                let t = sign * product + f64::from(contexts.keys.offsets[context]);
                logs.push((self.beta * t + contexts.log_q[context]) * LOG2_E);
            }));
            let top = logs.iter().fold(f64::MIN, |top, log| log.max(top));
            weights.extend(logs.iter().map(|log| ((log - top) as f32).exp2()));
            columns.extend(query.waiting.iter().map(|&(_, context)| context as i32));
            bounds.push(columns.len());
            row.exponents[0] = top;
            done.push(row);
        }
        let mut sums = vec![0.0; done.len() * self.mean.len()];
        dispatch!(level, simd => multiply(simd, &bounds, &columns, &weights, contexts.values, &mut sums));
        for (row, sums) in done.iter_mut().zip(sums.chunks(self.mean.len())) {
            let scale = (-row.exponents[0]).exp2();
            for ((out, sum), mean) in row.sums.iter_mut().zip(sums).zip(&self.mean) {
                *out = sum - (mean * scale) as f32;
            }
        }
        job.advance(done.len() as u64)?;
        Ok(left)
    }
}

/// The keys that reach the bar, and are within the gap of the best one.
struct Near<'a> {
    peaks: &'a Peaks<'a>,
    /// The score that one in [`RARITY`] of the sample reaches.
    bar: f64,
    best: f64,
    /// The waiting keys that have been looked at.
    seen: usize,
}

impl Wanted for Near<'_> {
    fn patience(&self) -> usize {
        self.seen + BATCH
    }

    /// Scores only the new key with the highest bound.
    #[inline(never)]
    fn settle<S: Simd>(&mut self, simd: S, query: &mut Query) {
        let (Peaks { index, gap, .. }, waiting, before) = (self.peaks, &query.waiting, self.best);
        let highest = waiting[self.seen..].iter().fold(f32::MIN, |top, &(bound, _)| bound.max(top));
        if f64::from(highest) + query.shift > self.best
            && let Some(place) = waiting.iter().rposition(|&(bound, _)| bound == highest)
        {
            query.products(simd, place..place + 1, |row, product| {
                self.best = self.best.max(product + index.biases[row]);
            });
        }
        if query.waiting.len() > index.n / 4 {
            self.bar = f64::INFINITY; // the sample misled
        }
        if self.bar == f64::INFINITY {
            query.give_up();
        } else if self.seen == 0 || self.best > before.max(self.bar + gap) {
            query.raise(self.bar.max(self.best - gap));
        }
        self.seen = query.waiting.len();
    }
}
