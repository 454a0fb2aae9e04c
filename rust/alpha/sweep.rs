//! Many α at once, for about the cost of five.
//!
//! A query's contexts are binned by t. Within a bin, e^(β t) is replaced by its polynomial through six
//! Chebyshev nodes, Σ_i e^(β t_i) L_i(t). The bin then acts as six contexts, with logits t_i and values
//! Σ_χ q(χ) L_i(t_χ) value_χ, that serve every β. So each further α costs O(bins · d), not O(n · d).

use fearless_simd::prelude::*;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::attention::{Contexts, Sums, TILE, transposed};
use super::softmax::{Mass, Softmax};
use super::table::{LINE, Table};
use super::tile::{ROWS, add_outer, add_scaled, dispatch_panel, load, splat, store};
use crate::simd::{Level, prefetch};
use crate::{Job, Result};

/// The largest |β| times half a bin's width. A term's relative error is then 2 · (0.8/2)⁶ / 6! ≈ 1e-5.
const REACH: f64 = 0.8;
/// cos((2i + 1) π / 12)
const NODES: [f32; ROWS] = {
    use std::f32::consts::FRAC_1_SQRT_2;
    [0.965_925_8, FRAC_1_SQRT_2, 0.258_819_04, -0.258_819_04, -FRAC_1_SQRT_2, -0.965_925_8]
};
/// Contexts whose values are gathered into the first cache together.
const GATHER: usize = 16;
/// Queries in a task. Each holds n logits.
const TASK: usize = 32;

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
    let (lanes, width) = (V * S::f32s::LEN, contexts.values.width);
    let steepest = betas.iter().fold(0.0, |top, beta| beta.abs().max(top));
    let mut nodes = Table::zeros(TILE, width.next_multiple_of(lanes))?;
    let mut node_logits = [splat::<S, V>(simd, 0.0); TILE];
    let mut sorted = Vec::new();

    let logits = all_logits::<S, V>(simd, queries, contexts, job)?;
    let outputs = sums.chunks_mut(betas.len() * width).zip(scales.chunks_mut(betas.len()));
    for (logits, (sums, scales)) in logits.chunks(contexts.len()).zip(outputs) {
        let mut panels = Vec::new();
        for betas in betas.chunks(lanes) {
            panels.push(Softmax::<S, V>::new(simd, betas, width));
        }
        // Short vectors get a narrow bin, or the rounding of its nodes' values would drown the signal.
        let half_width = logits.iter().fold(0.0, |top, t| t.abs().max(top)).min((REACH / steepest) as f32);
        if half_width > 0.0 {
            sort_into_bins(logits, half_width, &mut sorted);
        } else {
            sorted.clear();
        }
        let bins: Vec<_> = sorted.chunk_by(|a, b| a.bin == b.bin).collect();
        for bins in bins.chunks(TILE / ROWS) {
            job.check()?;
            let mut masses = Vec::with_capacity(TILE);
            for bin in bins {
                let mass = condense::<S, V>(simd, bin, contexts, &mut nodes, masses.len());
                masses.extend([mass; ROWS]);
            }
            for softmax in &mut panels {
                for (node, logit) in node_logits[..masses.len()].iter_mut().enumerate() {
                    let centre = 2.0 * bins[node / ROWS][0].bin;
                    *logit = splat::<S, V>(simd, (centre + NODES[node % ROWS]) * half_width);
                }
                softmax.add(simd, &mut node_logits[..masses.len()], &masses, &nodes, 0);
            }
        }
        for (index, (sums, scale)) in sums.chunks_mut(width).zip(scales).enumerate() {
            *scale = panels[index / lanes].read(index % lanes, sums);
        }
        job.advance(betas.len() as u64)?;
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
            for (lane, row) in rows.chunks_mut(n).enumerate() {
                for (logit, panel) in row[first..].iter_mut().zip(&tile) {
                    *logit = super::tile::lane::<S, V>(panel, lane);
                }
            }
        }
    }
    Ok(all)
}

/// A context at t = (2 · `bin` + `place`) half-widths.
#[derive(Clone, Copy)]
struct Binned {
    bin: f32,
    place: f32,
    context: u32,
}

#[inline(always)]
fn sort_into_bins(logits: &[f32], half_width: f32, sorted: &mut Vec<Binned>) {
    sorted.clear();
    sorted.extend(logits.iter().zip(0..).map(|(t, context)| {
        let steps = t / half_width;
        let bin = (steps / 2.0).round_ties_even() + 0.0; // −0 becomes 0
        Binned { bin, place: steps - 2.0 * bin, context }
    }));
    // Bins need only stay together, in any order.
    sorted.sort_by_key(|binned| binned.bin.to_bits());
}

/// Writes the values of a bin's nodes to the six rows of `nodes` from `first` on, and returns their mass.
#[inline(always)]
fn condense<S: Simd, const V: usize>(
    simd: S,
    bin: &[Binned],
    contexts: &Contexts,
    nodes: &mut Table,
    first: usize,
) -> Mass {
    let (lanes, values) = (V * S::f32s::LEN, contexts.values);
    let mass = |binned: &Binned| contexts.masses[binned.context as usize];
    let exponent = bin.iter().fold(f32::MIN, |top, binned| mass(binned).exponent.max(top));
    let len = ROWS * nodes.stride;
    nodes.tail_mut(first)[..len].fill(0.0);

    for (start, gathered) in (0..).step_by(GATHER).zip(bin.chunks(GATHER)) {
        let mut weights = [[0.0; ROWS]; GATHER];
        for (weights, binned) in weights.iter_mut().zip(gathered) {
            let Mass { mantissa, exponent: own } = mass(binned);
            let q = mantissa * f32::from_bits(((own - exponent + 127.0).max(0.0) as u32) << 23);
            *weights = lagrange(binned.place, q);
        }
        for column in (0..values.width).step_by(lanes) {
            let mut tile = [splat::<S, V>(simd, 0.0); ROWS];
            for (index, (weights, binned)) in weights.iter().zip(gathered).enumerate() {
                if let Some(later) = bin.get(start + GATHER + index) {
                    values.tail(later.context as usize)[column..][..lanes]
                        .iter()
                        .step_by(LINE)
                        .for_each(prefetch);
                }
                let row = load::<S, V>(simd, &values.tail(binned.context as usize)[column..]);
                add_outer::<S, V>(&mut tile, weights, &row);
            }
            for (node, mut added) in tile.into_iter().enumerate() {
                let row = &mut nodes.tail_mut(first + node)[column..];
                add_scaled::<S, V>(&mut added, 1.0, &load::<S, V>(simd, row));
                store::<S, V>(&added, row);
            }
        }
    }
    Mass { mantissa: 1.0, exponent }
}

/// `scale` times each node's Lagrange polynomial at `x`.
#[inline(always)]
fn lagrange(x: f32, scale: f32) -> [f32; ROWS] {
    let mut weights = [scale; ROWS];
    for shift in 1..ROWS {
        for (node, weight) in weights.iter_mut().enumerate() {
            let other = NODES[(node + shift) % ROWS];
            *weight *= (x - other) * (1.0 / (NODES[node] - other));
        }
    }
    weights
}
