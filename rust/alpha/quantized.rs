//! Vectors in 8-bit integers, with a bound on what the rounding can do to a score.

use fearless_simd::prelude::*;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::table::{Line, lines};
use super::tile::is_wide;
use super::{contiguous, ensure};
use crate::simd::Level;
use crate::{Job, Result};

/// Keys are stored in 7 bits, plus this offset, so that AVX2's sums of two products can't saturate.
pub(super) const KEY_OFFSET: i32 = 64;
/// Keeps every integer score within an i32.
const MAX_DIM: usize = 1 << 16;

/// x ≈ `scale` · codes, with ‖x − `scale` · codes‖ ≤ `error` and ‖x‖ + `error` ≤ `length`.
pub(super) struct Rounded {
    pub scale: f32,
    pub length: f32,
    pub error: f32,
}

/// Rounds `x` to whole numbers from −`top` to `top`, in place.
#[inline(always)]
pub(super) fn round<S: Simd>(simd: S, x: &mut [f64], top: f64) -> Rounded {
    let (mut largest, mut length, mut error) =
        (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0));
    for x in x.chunks_exact(S::f64s::LEN) {
        let x = S::f64s::from_slice(simd, x);
        (largest, length) = (largest.max(x.abs()), x.mul_add(x, length));
    }
    let scale = ((largest.reduce_max() / top) as f32).max(f32::MIN_POSITIVE);
    for x in x.chunks_exact_mut(S::f64s::LEN) {
        let exact = S::f64s::from_slice(simd, x);
        let code = (exact * (1.0 / f64::from(scale))).round_ties_even();
        let lost = exact - code * f64::from(scale);
        error = lost.mul_add(lost, error);
        code.store_slice(x);
    }
    let length = length.reduce_sum().sqrt();
    // The margin covers the float32 arithmetic that applies the bound.
    let error = error.reduce_sum().sqrt() + 1e-5 * length;
    Rounded { scale, length: (length + error) as f32, error: error as f32 }
}

/// Room for a vector in whole SIMD vectors of f64.
pub(super) fn padded(dim: usize) -> Vec<f64> {
    vec![0.0; dim.next_multiple_of(8)]
}

/// Four whole numbers as the bytes of one word.
#[inline(always)]
pub(super) fn word(codes: &[f64], offset: i32) -> i32 {
    // Adding 1.5 · 2^52 leaves a whole number in the lowest bits.
    let byte = |index: usize| (codes[index] + f64::from(offset) + 6_755_399_441_055_744.0).to_bits() as u8;
    i32::from_ne_bytes([byte(0), byte(1), byte(2), byte(3)])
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

/// Keys for [`super::search`], which ranks them by weight · (query · key) + bias.
pub struct Index {
    pub(super) level: Level,
    /// Keys in a panel.
    pub(super) lanes: usize,
    pub(super) dim: usize,
    /// For each panel: a row of lanes per four coordinates, then rows of scales, lengths, errors and biases.
    pub(super) panels: Vec<Line>,
    /// Taken from every weighted key before rounding: it moves a query's scores alike, and would waste bits.
    pub(super) centre: Vec<f64>,
    pub(super) weights: Vec<f64>,
    pub(super) biases: Vec<f64>,
}

impl Index {
    /// With `cosine`, a key's weight takes it to unit length. Otherwise it is 1.
    pub fn new(
        level: Level,
        keys: ArrayView2<f32>,
        biases: Vec<f64>,
        cosine: bool,
        job: &Job,
    ) -> Result<Self> {
        let (n, dim) = keys.dim();
        ensure(biases.len() == n && n <= u32::MAX as usize && dim <= MAX_DIM, "the keys don't fit an index")?;
        let keys = contiguous(keys)?;
        let weight = |key: &[f32]| match if cosine {
            fearless_simd::dispatch!(level, _simd => dot(key, key))
        } else {
            1.0
        } {
            0.0 => 0.0,
            square => 1.0 / f64::sqrt(square),
        };
        let weights: Vec<f64> = keys.par_chunks(dim).with_min_len(256).map(weight).collect();

        let mut centre = vec![0.0; dim];
        let sample = keys.chunks(dim).zip(&weights).step_by(n / 512 + 1);
        let share = 1.0 / sample.len() as f64;
        for (key, weight) in sample {
            centre.iter_mut().zip(key).for_each(|(centre, &x)| *centre += f64::from(x) * weight * share);
        }

        let lanes = fearless_simd::dispatch!(level, simd => panel_lanes(simd));
        let mut index = Self { level, lanes, dim, panels: Vec::new(), centre, weights, biases };
        let mut panels = lines(n.div_ceil(lanes) * index.panel_len())?;
        (bytemuck::cast_slice_mut(&mut panels).par_chunks_mut(index.panel_len()))
            .zip(keys.par_chunks(lanes * dim).enumerate())
            .try_for_each(|(panel, (number, keys))| {
                fearless_simd::dispatch!(level, simd => index.pack(simd, keys, number * lanes, panel));
                job.check()
            })?;
        index.panels = panels;
        Ok(index)
    }

    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn words(&self) -> usize {
        self.dim.div_ceil(4)
    }

    pub(super) fn panel_len(&self) -> usize {
        (self.words() + 4) * self.lanes
    }

    #[inline(always)]
    fn pack<S: Simd>(&self, simd: S, keys: &[f32], first: usize, panel: &mut [i32]) {
        let mut codes = padded(self.dim);
        let (words, bounds) = panel.split_at_mut(self.words() * self.lanes);
        for (lane, key) in keys.chunks(self.dim).enumerate() {
            let (weight, bias) = (self.weights[first + lane], self.biases[first + lane]);
            for ((code, &x), centre) in codes.iter_mut().zip(key).zip(&self.centre) {
                *code = f64::from(x) * weight - centre;
            }
            let Rounded { scale, length, error } = round(simd, &mut codes, f64::from(KEY_OFFSET - 1));
            for (row, codes) in words.chunks_exact_mut(self.lanes).zip(codes.chunks_exact(4)) {
                row[lane] = word(codes, KEY_OFFSET);
            }
            let bias = (bias + 1e-6 * bias.abs()) as f32;
            for (row, bound) in bounds.chunks_exact_mut(self.lanes).zip([scale, length, error, bias]) {
                row[lane] = bytemuck::cast(bound);
            }
        }
    }
}

#[inline(always)]
fn panel_lanes<S: Simd>(simd: S) -> usize {
    S::f32s::LEN * if is_wide(simd) { 4 } else { 2 }
}

/// The dot product in f64, in an order that is the same on every level.
#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += f64::from(a[lane]) * f64::from(b[lane]);
        }
    }
    let mut sum = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum += f64::from(a) * f64::from(b);
    }
    for lane in 0..8 {
        sum += sums[lane] + sums[lane + 8];
    }
    sum
}
