//! Sums over the cells of sparse rows, at O(cells · d): α-embeddings of any distributions.

use fearless_simd::prelude::*;
use ndarray::Array2;
use rayon::prelude::*;

use super::ensure;
use super::table::Table;
use super::tile::{add_scaled, load, splat};
use crate::simd::Level;
use crate::{Job, Result};

/// A task takes at most this many rows, and stops after the row that brings it to this many cells.
const TASK: (usize, usize) = (256, 1 << 20);
/// Bytes of values that a task's rows share while they are in the second cache.
const BAND_BYTES: usize = 1 << 18;

/// A matrix in CSR form.
#[derive(Clone, Copy)]
pub struct SparseRows<'a, T> {
    pub indptr: &'a [i64],
    pub indices: &'a [i32],
    pub data: &'a [T],
}

/// `rows` · `values`. A row's bits don't depend on the other rows.
pub fn sparse_product(level: Level, rows: SparseRows<f32>, values: &Table, job: &Job) -> Result<Array2<f32>> {
    let copy = |_: &[i32], data: &[f32], weights: &mut Vec<f32>| {
        weights.extend_from_slice(data);
        0.0
    };
    Ok(weighted_sums(level, rows, values, copy, job)?.0)
}

/// (1/β) Σ p^β q^(1−β) · value = sums · e^scale, where each p is a row of positive `rows` over its sum.
///
/// The values must sum to zero under q. A row may lack cells only when β > 0. An infinite β gives the limit:
/// ±value at the first highest ±p/q.
pub fn embed_distributions(
    level: Level,
    rows: SparseRows<f64>,
    log_q: &[f64],
    beta: f64,
    values: &Table,
    job: &Job,
) -> Result<(Array2<f32>, Vec<f64>)> {
    ensure(log_q.len() == values.rows, "the reference and the values differ in length")?;
    let weigh = |columns: &[i32], data: &[f64], weights: &mut Vec<f32>| {
        let log_q = || columns.iter().map(|&column| log_q[column as usize]);
        let log_total = data.iter().sum::<f64>().ln();
        let log_ratios: Vec<f64> =
            data.iter().zip(log_q()).map(|(x, log_q)| x.ln() - log_total - log_q).collect();
        if beta.is_infinite() {
            let signed = |cell: usize| log_ratios[cell] * beta.signum();
            let best =
                (0..data.len()).reduce(|best, cell| if signed(cell) > signed(best) { cell } else { best });
            weights.extend(
                (0..data.len()).map(|cell| if Some(cell) == best { beta.signum() as f32 } else { 0.0 }),
            );
            return 0.0;
        }
        let top = log_ratios
            .iter()
            .zip(log_q())
            .map(|(log_r, log_q)| beta * log_r + log_q)
            .fold(f64::MIN, |top, log| if log > top { log } else { top });

        // With every cell present, q itself adds nothing to the sum. Leaving it out avoids cancellation.
        if columns.len() == values.rows && top < 1.0 {
            weights.extend(log_ratios.iter().zip(log_q()).map(|(&log_r, log_q)| {
                let log_r = if log_r.abs() < 1e-13 { 0.0 } else { log_r }; // p = q, but for rounding
                (if beta == 0.0 {
                    log_q.exp() * log_r
                } else {
                    log_q.exp() * (beta * log_r).min(700.0).exp_m1() / beta
                }) as f32
            }));
            return 0.0;
        }
        let weight =
            |(log_r, log_q): (&f64, f64)| ((beta * log_r + log_q - top) as f32).exp().copysign(beta as f32);
        weights.extend(log_ratios.iter().zip(log_q()).map(weight));
        top - beta.abs().ln()
    };
    weighted_sums(level, rows, values, weigh, job)
}

/// Σ weight · value for each row, with what `weigh` returns as it appends the row's weights.
fn weighted_sums<T: Sync>(
    level: Level,
    rows: SparseRows<T>,
    values: &Table,
    weigh: impl Fn(&[i32], &[T], &mut Vec<f32>) -> f64 + Sync,
    job: &Job,
) -> Result<(Array2<f32>, Vec<f64>)> {
    let SparseRows { indptr, indices, data } = rows;
    let whole =
        indptr.first() == Some(&0) && indptr.last() == Some(&(data.len() as i64)) && indptr.is_sorted();
    ensure(whole && indices.len() == data.len(), "the sparse matrix is malformed")?;
    let count = indptr.len() - 1;
    let (mut sums, mut scales) = (Array2::zeros((count, values.width)), vec![0.0; count]);

    let mut tasks = Vec::new();
    let (mut start, mut sums_left, mut scales_left) =
        (0, sums.as_slice_mut().expect("just made"), &mut scales[..]);
    while start < count {
        let within = indptr[start..count].partition_point(|&cell| ((cell - indptr[start]) as usize) < TASK.1);
        let len = within.min(TASK.0);
        let (sums, scales) =
            (sums_left.split_off_mut(..len * values.width), scales_left.split_off_mut(..len));
        tasks.extend(sums.zip(scales).map(|(sums, scales)| (&indptr[start..=start + len], sums, scales)));
        start += len;
    }
    tasks.into_par_iter().with_max_len(1).try_for_each(|(indptr, sums, scales)| {
        let first = indptr[0] as usize;
        let bounds: Vec<usize> = indptr.iter().map(|&cell| cell as usize - first).collect();
        let columns = &indices[first..][..bounds[scales.len()]];
        let highest = columns.iter().fold(0, |highest, &column| highest.max(column as u32));
        ensure(columns.is_empty() || (highest as usize) < values.rows, "a column is out of range")?;
        let mut weights = Vec::with_capacity(columns.len());
        for (scale, row) in scales.iter_mut().zip(bounds.windows(2)) {
            *scale = weigh(&columns[row[0]..row[1]], &data[first..][row[0]..row[1]], &mut weights);
        }
        fearless_simd::dispatch!(level, simd => multiply(simd, &bounds, columns, &weights, values, sums));
        job.advance(columns.len() as u64)
    })?;
    Ok((sums, scales))
}

/// Walks all the rows through one band of columns before the next, so that they share its values.
#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    bounds: &[usize],
    columns: &[i32],
    weights: &[f32],
    values: &Table,
    out: &mut [f32],
) {
    const V: usize = 4;
    let (rows, lanes) = (bounds.len() - 1, V * S::f32s::LEN);
    let panels = values.width.div_ceil(lanes);
    let mut sums = vec![splat::<S, V>(simd, 0.0); rows * panels];
    // Very sparse rows get wider bands, with 8 cells of a row on average.
    let band = (BAND_BYTES / 4 / values.stride).max(8 * rows * values.rows / columns.len().max(1)).max(1);
    let mut cursors = bounds[..rows].to_vec();
    for end in (1..=values.rows.div_ceil(band)).map(|number| number * band) {
        for (row, cursor) in cursors.iter_mut().enumerate() {
            let left = &columns[*cursor..bounds[row + 1]];
            let columns = &left[..left.iter().take_while(|&&column| (column as usize) < end).count()];
            if columns.is_empty() {
                continue;
            }
            for (panel, kept) in sums[row * panels..][..panels].iter_mut().enumerate() {
                let (mut sum, values_from) = (*kept, &values.tail(0)[panel * lanes..]);
                for (&column, &weight) in columns.iter().zip(&weights[*cursor..]) {
                    add_scaled::<S, V>(
                        &mut sum,
                        weight,
                        &load::<S, V>(simd, &values_from[column as usize * values.stride..]),
                    );
                }
                *kept = sum;
            }
            *cursor += columns.len();
        }
    }
    for (out, sums) in out.chunks_mut(values.width).zip(sums.chunks(panels)) {
        for (out, sum) in out.chunks_mut(S::f32s::LEN).zip(sums.as_flattened()) {
            out.copy_from_slice(&sum.as_slice()[..out.len()]);
        }
    }
}
