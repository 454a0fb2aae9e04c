//! Running sums of q · expm1(β t) · value, one per lane, in a form that neither overflows nor cancels.
//!
//! Write β t log₂e = k + r with k whole, and q = m · 2^j. Then, under a running exponent K,
//!
//! ```text
//! q · expm1(β t) / 2^K = m · (a · (2^r − 1) + (a − b)),    a = 2^(k + j − K),  b = 2^(j − K)
//! ```
//!
//! Where β t is small, k = 0 and a = b, which leaves expm1 at full precision. Where it is large, this is the
//! softmax of attention with its running maximum. Rescaling is by powers of two, so it is exact.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::table::Table;
use super::tile::{Panel, ROWS, add_outer, lane, splat};

/// Terms below 2^this are dropped, before their products become slow subnormals.
const NEGLIGIBLE: f32 = -90.0;

/// A positive weight `mantissa` · 2^`exponent`, with the mantissa from 1 to 2.
#[derive(Clone, Copy, Default)]
pub struct Mass {
    pub mantissa: f32,
    pub exponent: f32,
}

impl Mass {
    pub fn from_log(log: f64) -> Self {
        let exponent = (log * LOG2_E).floor();
        Self { mantissa: (log * LOG2_E - exponent).exp2() as f32, exponent: exponent as f32 }
    }
}

pub struct Softmax<S: Simd, const V: usize> {
    /// β log₂e
    rate: Panel<S, V>,
    exponent: Panel<S, V>,
    sums: Vec<[Panel<S, V>; ROWS]>,
}

impl<S: Simd, const V: usize> Softmax<S, V> {
    /// Empty sums of `width` values. Lanes take their β from `betas` in turn.
    #[inline(always)]
    pub fn new(simd: S, betas: &[f64], width: usize) -> Self {
        let zero = splat::<S, V>(simd, 0.0);
        let mut rate = zero;
        for (rate, beta) in rate.iter_mut().flat_map(S::f32s::as_mut_slice).zip(betas.iter().cycle()) {
            *rate = (beta * LOG2_E) as f32;
        }
        let sums = vec![[zero; ROWS]; width.div_ceil(ROWS)];
        Self { rate, exponent: splat::<S, V>(simd, f32::MIN), sums }
    }

    /// Adds a run of contexts, whose values are the rows of `values` from `first` on. Overwrites `logits`.
    #[inline(always)]
    pub fn add(
        &mut self,
        simd: S,
        logits: &mut [Panel<S, V>],
        masses: &[Mass],
        values: &Table,
        first: usize,
    ) {
        let shrink = self.weigh(logits, masses);
        for (group, sums) in self.sums.iter_mut().enumerate() {
            let mut tile = [splat::<S, V>(simd, 0.0); ROWS];
            let columns = &values.tail(first)[group * ROWS..];
            for (context, weights) in logits.iter().enumerate() {
                add_outer::<S, V>(&mut tile, &columns[context * values.stride..], weights);
            }
            for (sums, added) in sums.iter_mut().zip(tile) {
                for v in 0..V {
                    sums[v] = sums[v].mul_add(shrink[v], added[v]);
                }
            }
        }
    }

    /// Turns logits into weights, and returns the factor that takes older sums to the new exponent.
    #[inline(always)]
    fn weigh(&mut self, logits: &mut [Panel<S, V>], masses: &[Mass]) -> Panel<S, V> {
        let mut top = self.exponent;
        for (logits, mass) in logits.iter_mut().zip(masses) {
            for v in 0..V {
                logits[v] *= self.rate[v];
                top[v] = top[v].max(logits[v].max(0.0) + mass.exponent);
            }
        }
        let mut shrink = top;
        for v in 0..V {
            top[v] = top[v].ceil();
            shrink[v] = power_of_two::<S>(self.exponent[v] - top[v]);
        }
        for (logits, mass) in logits.iter_mut().zip(masses) {
            for v in 0..V {
                let whole = logits[v].round_ties_even();
                let a = power_of_two::<S>(whole + mass.exponent - top[v]);
                let b = power_of_two::<S>(-top[v] + mass.exponent);
                logits[v] = a.mul_add(exp2_minus_one::<S>(logits[v] - whole), a - b) * mass.mantissa;
            }
        }
        self.exponent = top;
        shrink
    }

    /// Writes one lane's sums, and returns their exponent K.
    #[inline(always)]
    pub fn read(&self, index: usize, out: &mut [f32]) -> f64 {
        for (out, sums) in out.iter_mut().zip(self.sums.as_flattened()) {
            *out = lane::<S, V>(sums, index);
        }
        lane::<S, V>(&self.exponent, index).into()
    }
}

/// 2^n for a whole n of at most 127, or 0 where that is negligible.
#[inline(always)]
fn power_of_two<S: Simd>(n: S::f32s) -> S::f32s {
    // Adding 2^23 moves the biased exponent into the lowest bits.
    let power = S::f32s::from_bits((n + (8_388_608.0 + 127.0)).to_bits() << 23);
    n.simd_lt(NEGLIGIBLE).select(S::f32s::splat(n.token(), 0.0), power)
}

/// 2^r − 1 for |r| ≤ ½, by its Taylor series, to a relative 4e-7.
#[inline(always)]
fn exp2_minus_one<S: Simd>(r: S::f32s) -> S::f32s {
    const TERMS: [f32; 6] = {
        let (mut terms, mut term, mut n) = ([0.0; 6], 1.0, 0);
        while n < 6 {
            term *= LN_2 / (n + 1) as f64;
            terms[n] = term as f32;
            n += 1;
        }
        terms
    };
    let mut sum = S::f32s::splat(r.token(), TERMS[5]);
    for n in (0..5).rev() {
        sum = sum.mul_add(r, TERMS[n]);
    }
    sum * r
}
