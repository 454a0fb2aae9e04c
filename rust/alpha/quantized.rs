//! Vectors in 8-bit integers, with a bound on what the rounding can do to a score.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::tile::is_wide;
use super::{contiguous, ensure};
use crate::simd::{Level, prefetch};
use crate::zeroed::Zeroed;
use crate::{Job, Result};

/// Keys are stored in 7 bits, plus this offset, so that AVX2's sums of two products can't saturate.
pub(super) const KEY_OFFSET: i32 = 64;
/// Keeps every integer score within an i32.
const MAX_DIM: usize = 1 << 16;

/// For the vector x in each lane, weight · x − centre ≈ `scale` · codes, with an error of at most `error`.
/// `length` is at least the length of either side.
pub(super) struct Rounded<S: Simd> {
    pub weights: [S::f64s; 2],
    pub scale: S::f32s,
    pub length: S::f32s,
    pub error: S::f32s,
}

/// Rounds vectors to bytes, one in each lane, so that no step waits for a sum across lanes.
pub(super) struct Rounder<'a> {
    /// Has a multiple of four coordinates.
    centre: &'a [f64],
    dim: usize,
    /// Whether the weights take the vectors to unit length. Otherwise they are 1.
    cosine: bool,
    /// The largest code, and what is added to each.
    codes: (i32, i32),
    /// Covers the rounding of an f64 score, which is all the error of a vector that equals the centre.
    noise: f64,
    columns: Vec<f32>,
}

impl<'a> Rounder<'a> {
    pub fn new(centre: &'a [f64], dim: usize, cosine: bool, codes: (i32, i32)) -> Self {
        let noise = 1e-11 * centre.iter().map(|x| x * x).sum::<f64>().sqrt();
        Self { centre, dim, cosine, codes, noise, columns: Vec::new() }
    }

    /// Rounds the first of `vectors`. Each `stride` of `words` gets four codes of each of them.
    #[inline(always)]
    pub fn round<S: Simd>(
        &mut self,
        simd: S,
        vectors: &[f32],
        words: &mut [i32],
        stride: usize,
    ) -> Rounded<S> {
        let (len, (top, offset)) = (S::f32s::LEN, self.codes);
        self.transpose(simd, vectors);
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));

        let mut weights = [one; 2];
        if self.cosine {
            let mut squares = [zero; 2];
            for column in self.columns.chunks_exact(len) {
                let (low, high) = S::f32s::from_slice(simd, column).widen();
                squares = [low.mul_add(low, squares[0]), high.mul_add(high, squares[1])];
            }
            for half in 0..2 {
                weights[half] = squares[half].simd_eq(zero).select(zero, one / squares[half].sqrt());
            }
        }

        let (mut largest, mut length, mut error) = ([zero; 2], [zero; 2], [zero; 2]);
        for (column, &centre) in self.columns.chunks_exact(len).zip(self.centre) {
            let x = centred(simd, column, weights, centre);
            for half in 0..2 {
                largest[half] = largest[half].max(x[half].abs());
                length[half] = x[half].mul_add(x[half], length[half]);
            }
        }
        let scale = (largest[0] / f64::from(top)).narrow(largest[1] / f64::from(top)).max(f32::MIN_POSITIVE);
        let steps: [S::f64s; 2] = scale.widen().into();
        let inverses = [one / steps[0], one / steps[1]];

        let mut ahead = vectors.get(len * self.dim..).unwrap_or_default().chunks_exact(len);
        let fours = self.columns.chunks_exact(4 * len).zip(self.centre.as_chunks::<4>().0);
        for ((columns, centres), words) in fours.zip(words.chunks_mut(stride)) {
            let mut word = S::i32s::splat(simd, 0);
            for byte in 0..4 {
                if let Some(values) = ahead.next() {
                    prefetch(&values[0]);
                }
                let mut x = centred(simd, &columns[byte * len..][..len], weights, centres[byte]);
                for half in 0..2 {
                    let code = (x[half] * inverses[half]).round_ties_even();
                    let lost = code.mul_sub(steps[half], x[half]);
                    (x[half], error[half]) = (code, lost.mul_add(lost, error[half]));
                }
                word |= ((x[0].narrow(x[1]).to_int::<S::i32s>() + offset) & 0xFF) << (8 * byte as u32);
            }
            word.store_slice(&mut words[..len]);
        }
        for half in 0..2 {
            // The margin covers the float32 arithmetic that applies the bound.
            error[half] = error[half].sqrt() + length[half].sqrt() * 1e-5 + self.noise;
            length[half] = length[half].sqrt() + error[half];
        }
        Rounded { weights, scale, length: length[0].narrow(length[1]), error: error[0].narrow(error[1]) }
    }

    /// Puts the first of `vectors` in `columns`, one in each lane.
    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S, vectors: &[f32]) {
        let (len, dim) = (S::f32s::LEN, self.dim);
        self.columns.resize(dim.next_multiple_of(len) * len, 0.0);
        for (number, columns) in self.columns.chunks_exact_mut(len * len).enumerate() {
            let mut square = [S::f32s::splat(simd, 0.0); 16];
            for (lane, row) in square[..len].iter_mut().enumerate() {
                let rest = vectors.get(lane * dim + number * len..).unwrap_or_default();
                match rest.get(..len) {
                    Some(values) => *row = S::f32s::from_slice(simd, values),
                    None => {
                        let mut padded = [0.0; 16];
                        padded[..rest.len()].copy_from_slice(rest);
                        *row = S::f32s::from_slice(simd, &padded[..len]);
                    }
                }
            }
            for _ in 0..len.ilog2() {
                let rows = square;
                for row in 0..len / 2 {
                    (square[2 * row], square[2 * row + 1]) = rows[row].interleave(rows[row + len / 2]);
                }
            }
            for (column, values) in columns.chunks_exact_mut(len).zip(&square) {
                values.store_slice(column);
            }
        }
        self.columns[dim * len..].fill(0.0); // where the next vectors began
    }
}

#[inline(always)]
fn centred<S: Simd>(simd: S, column: &[f32], weights: [S::f64s; 2], centre: f64) -> [S::f64s; 2] {
    let (low, high) = S::f32s::from_slice(simd, column).widen();
    [low.mul_sub(weights[0], centre), high.mul_sub(weights[1], centre)]
}

/// Each lane of `sum` plus the dot product of its four key bytes with four signed query bytes.
#[inline(always)]
pub(super) fn add_dots<S: Simd>(simd: S, sum: S::i32s, keys: S::i32s, query: S::i32s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::*;

        use fearless_simd::{i32x8, i32x16, kernel};
        kernel!(
            #[inline(always)]
            fn vnni(avx512: Avx512, sum: &[i32], keys: &[i32], query: &[i32]) -> [i32; 16] {
                let load = |lanes| i32x16::from_slice(avx512, lanes).into();
                i32x16::simd_from(avx512, _mm512_dpbusd_epi32(load(sum), load(keys), load(query))).to_array()
            }
        );
        kernel!(
            #[inline(always)]
            fn madd(avx2: Avx2, keys: &[i32], query: &[i32]) -> [i32; 8] {
                let load = |lanes| i32x8::from_slice(avx2, lanes).into();
                let pairs = _mm256_maddubs_epi16(load(keys), load(query));
                i32x8::simd_from(avx2, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))).to_array()
            }
        );
        if let Some(avx512) = simd.level().as_avx512() {
            return S::i32s::from_slice(
                simd,
                &vnni(avx512, sum.as_slice(), keys.as_slice(), query.as_slice()),
            );
        }
        if let Some(avx2) = simd.level().as_avx2() {
            return sum + S::i32s::from_slice(simd, &madd(avx2, keys.as_slice(), query.as_slice()));
        }
    }
    let _ = simd;
    sum + keys.bitcast::<S::i8s>().pairwise_dot_product(query.bitcast::<S::i8s>()).pairwise_widening_add()
}

/// Keys for [`super::search`], which ranks them by their product with a query, plus a bias.
pub struct Index {
    pub(super) level: Level,
    /// Keys in a panel.
    pub(super) lanes: usize,
    pub(super) n: usize,
    pub(super) dim: usize,
    /// Whether keys and queries are weighted to unit length.
    pub(super) cosine: bool,
    /// For each panel: a row of lanes per four coordinates, then rows of scales, lengths, errors and biases.
    pub(super) panels: Zeroed<i32>,
    /// Taken from every weighted key before rounding: it moves a query's scores alike, and would waste bits.
    pub(super) centre: Vec<f64>,
    pub(super) weights: Zeroed<f64>,
    pub(super) biases: Vec<f64>,
}

impl Index {
    /// Reads `keys` once. `biases` has one for each key, or none.
    pub fn new(
        level: Level,
        keys: ArrayView2<f32>,
        biases: Vec<f64>,
        cosine: bool,
        job: &Job,
    ) -> Result<Self> {
        let (n, dim) = keys.dim();
        let fits = [0, n].contains(&biases.len()) && n <= u32::MAX as usize && dim <= MAX_DIM;
        ensure(fits, "the keys don't fit an index")?;
        let keys = contiguous(keys)?;

        let mut centre = vec![0.0; dim.next_multiple_of(4)];
        let sample = keys.chunks(dim).step_by(n / 512 + 1);
        let share = 1.0 / sample.len() as f64;
        for key in sample {
            let square =
                if cosine { fearless_simd::dispatch!(level, simd => dot(simd, key, key)) } else { 1.0 };
            let weight = if square > 0.0 { share / square.sqrt() } else { 0.0 };
            centre.iter_mut().zip(key).for_each(|(centre, &x)| *centre += f64::from(x) * weight);
        }

        let lanes = fearless_simd::dispatch!(level, simd => panel_lanes(simd));
        let (count, panel_len) = (n.div_ceil(lanes), (dim.div_ceil(4) + 4) * lanes);
        let (mut panels, mut weights) = (Zeroed::new(count * panel_len)?, Zeroed::new(count * lanes)?);
        panels.par_chunks_mut(panel_len).zip(weights.par_chunks_mut(lanes)).enumerate().try_for_each_init(
            || Rounder::new(&centre, dim, cosine, (KEY_OFFSET - 1, KEY_OFFSET)),
            |rounder, (number, (panel, weights))| {
                let (keys, biases) =
                    (&keys[number * lanes * dim..], biases.get(number * lanes..).unwrap_or_default());
                fearless_simd::dispatch!(level, simd => pack(simd, rounder, keys, biases, panel, weights));
                job.check()
            },
        )?;
        Ok(Self { level, lanes, n, dim, cosine, panels, centre, weights, biases })
    }
}

/// Fills a panel and its weights from the first of `keys` and `biases`.
#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    rounder: &mut Rounder,
    keys: &[f32],
    biases: &[f64],
    panel: &mut [i32],
    weights: &mut [f64],
) {
    let (len, lanes) = (S::f32s::LEN, panel_lanes(simd));
    let (words, facts) = panel.split_at_mut(panel.len() - 4 * lanes);
    let facts: &mut [f32] = bytemuck::cast_slice_mut(facts);
    for lane in (0..lanes).step_by(len) {
        let keys = keys.get(lane * rounder.dim..).unwrap_or_default();
        let rounded = rounder.round(simd, keys, &mut words[lane..], lanes);
        for half in 0..2 {
            rounded.weights[half].store_slice(&mut weights[lane + half * len / 2..][..len / 2]);
        }
        for (row, fact) in [rounded.scale, rounded.length, rounded.error].iter().enumerate() {
            fact.store_slice(&mut facts[row * lanes + lane..][..len]);
        }
    }
    for (fact, bias) in facts[3 * lanes..].iter_mut().zip(biases) {
        *fact = (bias + 1e-6 * bias.abs()) as f32;
    }
}

#[inline(always)]
fn panel_lanes<S: Simd>(simd: S) -> usize {
    S::f32s::LEN * if is_wide(simd) { 4 } else { 2 }
}

/// The dot product in f64, in an order that is the same on every level.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let (mut low, mut high) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (f32x16::from_slice(simd, a).widen(), f32x16::from_slice(simd, b).widen());
        // The products are exact, so it doesn't matter whether these are fused.
        (low, high) = (a.0.mul_add(b.0, low), a.1.mul_add(b.1, high));
    }
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest += f64::from(a) * f64::from(b);
    }
    let (low, high) = (low + high).split();
    let four = low + high;
    (four[0] + four[2]) + (four[1] + four[3]) + rest
}
