//! One query's contexts, binned by t, so that each β costs O(bins · d) and not O(n · d).
//!
//! Within a bin, e^(β t) is replaced by its polynomial through six Chebyshev nodes, Σ_i e^(β t_i) L_i(t). The
//! bin then acts as six contexts, with logits t_i and values Σ_χ q(χ) L_i(t_χ) value_χ, that serve every β.

use fearless_simd::prelude::*;

use super::contexts::Contexts;
use super::logits::TILE;
use super::softmax::{Mass, Softmax};
use super::table::{LINE, Table};
use super::tile::{ROWS, add_outer, add_scaled, load, splat, store};
use crate::Result;
use crate::simd::prefetch;

/// The largest |β| times half a bin's width. A term's relative error is then 2 · (0.8/2)⁶ / 6! ≈ 1e-5.
const REACH: f64 = 0.8;
/// cos((2i + 1) π / 12)
const NODES: [f32; ROWS] = {
    use std::f32::consts::FRAC_1_SQRT_2;
    [0.965_925_8, FRAC_1_SQRT_2, 0.258_819_04, -0.258_819_04, -FRAC_1_SQRT_2, -0.965_925_8]
};
/// With this many bins open, they are added to the sums before the next one opens.
const OPEN: usize = 256;
/// A bin takes contexts whose q is up to 2^this times the largest that it was opened with.
const HEADROOM: f32 = 16.0;
/// Contexts of a bin that are condensed together, while as many later ones are prefetched.
const RUN: usize = 32;
/// Buckets of the sort. Bins that share one come out in several runs, which costs only time.
const BUCKETS: usize = 1024;

/// A context at t = (2 · `bin` + `place`) half-widths.
#[derive(Clone, Copy, Default)]
pub struct Binned {
    bin: f32,
    place: f32,
    context: u32,
    mass: Mass,
}

pub struct Bins<'a, S: Simd, const V: usize> {
    simd: S,
    contexts: &'a Contexts<'a>,
    betas: &'a [f64],
    half_width: f32,
    /// Each open bin, with the exponent that its six rows of `nodes` lack.
    open: Vec<(f32, f32)>,
    nodes: Table,
    sums: Vec<Softmax<S, V>>,
}

impl<'a, S: Simd, const V: usize> Bins<'a, S, V> {
    const LANES: usize = V * S::f32s::LEN;

    pub fn new(simd: S, contexts: &'a Contexts, betas: &'a [f64]) -> Result<Self> {
        let nodes = Table::zeros(OPEN * ROWS, contexts.values.width.next_multiple_of(Self::LANES))?;
        Ok(Self { simd, contexts, betas, half_width: 0.0, open: Vec::new(), nodes, sums: Vec::new() })
    }

    /// Begins the query that has these logits.
    #[inline(always)]
    pub fn start(&mut self, logits: &[f32]) {
        // Short vectors get narrow bins, or the rounding of their nodes' values would drown the signal.
        let farthest = f32::from_bits(logits.iter().fold(0, |top, t| t.abs().to_bits().max(top)));
        let steepest = self.betas.iter().fold(0.0, |top, beta| beta.abs().max(top));
        self.half_width = farthest.min((REACH / steepest) as f32);
        self.sums.clear();
        for betas in self.betas.chunks(Self::LANES) {
            self.sums.push(Softmax::new(self.simd, betas, self.contexts.values.width));
        }
    }

    /// Adds the contexts from `first` on. `sorted` is scratch space.
    #[inline(always)]
    pub fn add(&mut self, first: usize, logits: &[f32], sorted: &mut Vec<Binned>) {
        if self.half_width == 0.0 {
            return;
        }
        sort(first, logits, &self.contexts.masses[first..], self.half_width, sorted);
        let mut left = &sorted[..];
        while let Some(Binned { bin, .. }) = left.first() {
            let others = left[1..].iter().take(RUN - 1).take_while(|other| other.bin == *bin).count();
            self.condense(&left[..=others], left.get(RUN..).unwrap_or_default());
            left = &left[others + 1..];
        }
    }

    /// Writes the sums and exponents of each β.
    #[inline(always)]
    pub fn finish(&mut self, sums: &mut [f32], exponents: &mut [f64]) {
        self.close();
        for (index, (sums, exponent)) in
            sums.chunks_mut(self.contexts.values.width).zip(exponents).enumerate()
        {
            *exponent = self.sums[index / Self::LANES].read(index % Self::LANES, sums);
        }
    }

    /// Adds contexts of one bin to its nodes, and prefetches the values of the `later` ones.
    #[inline(always)]
    fn condense(&mut self, run: &[Binned], later: &[Binned]) {
        let (simd, values) = (self.simd, self.contexts.values);
        let (mut places, mut mantissas, mut exponents) = ([0.0; RUN], [0.0; RUN], [f32::MIN; RUN]);
        let (mut rows, mut top) = ([(0, 0); RUN], f32::MIN);
        for (index, binned) in run.iter().enumerate().take(RUN) {
            let Mass { mantissa, exponent } = binned.mass;
            (places[index], mantissas[index], exponents[index]) = (binned.place, mantissa, exponent);
            top = if exponent > top { exponent } else { top };
            let ahead = later.get(index).unwrap_or(binned);
            rows[index] = (binned.context as usize * values.stride, ahead.context as usize * values.stride);
        }
        let slot = self.slot(run[0].bin, top);
        let mut weights = [[0.0; ROWS]; RUN];
        for index in 0..RUN {
            // Adding 2^23 moves the biased exponent into the lowest bits.
            let biased = (exponents[index] - self.open[slot].1 + 127.0).max(0.0) + 8_388_608.0;
            let q = mantissas[index] * f32::from_bits(biased.to_bits() << 23);
            for (node, weight) in weights[index].iter_mut().enumerate() {
                *weight = q * lagrange(node, places[index]);
            }
        }

        for column in (0..values.width).step_by(Self::LANES) {
            let columns = &values.tail(0)[column..];
            for node in 0..ROWS {
                Self::prefetch_panel(&self.nodes.tail(slot * ROWS + node)[column..]);
            }
            let mut tile = [splat::<S, V>(simd, 0.0); ROWS];
            for (weights, &(row, ahead)) in weights.iter().zip(&rows[..run.len()]) {
                Self::prefetch_panel(&columns[ahead..]);
                add_outer::<S, V>(&mut tile, weights, &load::<S, V>(simd, &columns[row..]));
            }
            for (node, mut added) in tile.into_iter().enumerate() {
                let row = &mut self.nodes.tail_mut(slot * ROWS + node)[column..];
                add_scaled::<S, V>(&mut added, 1.0, &load::<S, V>(simd, row));
                store::<S, V>(&added, row);
            }
        }
    }

    #[inline(always)]
    fn prefetch_panel(values: &[f32]) {
        for line in 0..Self::LANES.div_ceil(LINE) {
            prefetch(&values[..Self::LANES][line * LINE]);
        }
    }

    /// The place among the open bins for contexts of `bin` with q up to 2^`exponent`.
    #[inline(always)]
    fn slot(&mut self, bin: f32, exponent: f32) -> usize {
        if let Some(slot) = self.open.iter().position(|open| open.0 == bin && exponent <= open.1 + HEADROOM) {
            return slot;
        }
        if self.open.len() == OPEN {
            self.close();
        }
        let len = ROWS * self.nodes.stride;
        self.nodes.tail_mut(self.open.len() * ROWS)[..len].fill(0.0);
        self.open.push((bin, exponent));
        self.open.len() - 1
    }

    /// Adds the nodes of the open bins to the sums, as contexts.
    #[inline(always)]
    fn close(&mut self) {
        let mut logits = [splat::<S, V>(self.simd, 0.0); TILE];
        for (first, bins) in (0..).step_by(TILE).zip(self.open.chunks(TILE / ROWS)) {
            let masses: Vec<_> =
                bins.iter().flat_map(|&(_, exponent)| [Mass { mantissa: 1.0, exponent }; ROWS]).collect();
            let logits = &mut logits[..masses.len()];
            for softmax in &mut self.sums {
                for (node, logit) in logits.iter_mut().enumerate() {
                    let steps = 2.0 * bins[node / ROWS].0 + NODES[node % ROWS];
                    *logit = splat::<S, V>(self.simd, steps * self.half_width);
                }
                softmax.add(self.simd, logits, &masses, &self.nodes, first);
            }
        }
        self.open.clear();
    }
}

/// A counting sort of the contexts from `first` on, by bin.
#[inline(always)]
fn sort(first: usize, logits: &[f32], masses: &[Mass], half_width: f32, sorted: &mut Vec<Binned>) {
    let len = logits.len();
    sorted.resize(2 * len, Binned::default());
    let (in_order, unsorted) = sorted.split_at_mut(len);
    for ((binned, (t, &mass)), context) in
        unsorted.iter_mut().zip(logits.iter().zip(masses)).zip(first as u32..)
    {
        let steps = t / half_width;
        let bin = (steps / 2.0).round_ties_even();
        *binned = Binned { bin, place: steps - 2.0 * bin, context, mass };
    }
    // Adding 1.5 · 2^23 leaves a whole number in the lowest bits.
    let bucket = |binned: &Binned| (binned.bin + 12_582_912.0).to_bits() as usize % BUCKETS;
    let (mut ends, mut start) = ([0_u32; BUCKETS], 0);
    for binned in &*unsorted {
        ends[bucket(binned)] += 1;
    }
    for end in &mut ends {
        start += std::mem::replace(end, start);
    }
    for binned in &*unsorted {
        let end = &mut ends[bucket(binned)];
        in_order[*end as usize] = *binned;
        *end += 1;
    }
    sorted.truncate(len);
}

/// The Lagrange polynomial of `node` at `x`.
#[inline(always)]
fn lagrange(node: usize, x: f32) -> f32 {
    let (mut product, mut at_node) = (1.0, 1.0);
    for shift in 1..ROWS {
        product *= x - NODES[(node + shift) % ROWS];
        at_node *= NODES[node] - NODES[(node + shift) % ROWS];
    }
    product * (1.0 / at_node)
}
