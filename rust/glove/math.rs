//! The functions that training needs at SIMD speed.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{Level, kernel};

/// 1 / √x, to 11 bits or more. It only scales a step, and exact division would take most of the time.
#[inline(always)]
pub fn inverse_sqrt<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    macro_rules! through {
        ($token:ident: $level:ident, $vector:ident, |$x:ident| $body:expr) => {{
            use fearless_simd::$vector;
            kernel!(
                #[inline(always)]
                fn estimate(
                    token: $level,
                    x: $vector<fearless_simd::$level>,
                ) -> $vector<fearless_simd::$level> {
                    let $x = x.into();
                    let estimate = $body;
                    estimate.simd_into(token)
                }
            );
            S::f32s::from_slice(simd, estimate($token, $vector::from_slice($token, x.as_slice())).as_slice())
        }};
    }
    #[cfg(target_arch = "aarch64")]
    use std::arch::aarch64::{vmulq_f32, vrsqrteq_f32, vrsqrtsq_f32};
    #[cfg(target_arch = "x86_64")]
    use std::arch::x86_64::{_mm256_rsqrt_ps, _mm512_rsqrt14_ps};

    match (simd.level(), S::f32s::LEN) {
        #[cfg(target_arch = "x86_64")]
        (Level::Avx512(token), 16) => through!(token: Avx512, f32x16, |x| _mm512_rsqrt14_ps(x)),
        #[cfg(target_arch = "x86_64")]
        (Level::Avx2(token), 8) => through!(token: Avx2, f32x8, |x| _mm256_rsqrt_ps(x)),
        #[cfg(target_arch = "aarch64")]
        (Level::Neon(token), 4) => through!(token: Neon, f32x4, |x| {
            let rough = vrsqrteq_f32(x);
            vmulq_f32(rough, vrsqrtsq_f32(vmulq_f32(x, rough), rough))
        }),
        _ => S::f32s::splat(simd, 1.0) / x.sqrt(),
    }
}

/// ln x for a finite x > 0, in operations that the compiler vectorises.
///
/// With x = 2ᵏ m and m within a factor √2 of 1, ln m = 2 artanh z, where z = (m − 1) / (m + 1).
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let (normal, shift) = if x < f32::MIN_POSITIVE { (x * (1 << 24) as f32, 24) } else { (x, 0) };
    let bits = normal.to_bits().cast_signed();
    let k = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let m = f32::from_bits(bits.wrapping_sub(k << 23).cast_unsigned());
    let z = (m - 1.0) / (m + 1.0);
    let square = z * z;
    (k - shift) as f32 * LN_2 + z * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0))))
}

/// min(1, eˣ), in operations that the compiler vectorises. It stops at e⁻⁴⁰, far from slow subnormals.
#[inline(always)]
pub fn capped_exp(x: f32) -> f32 {
    // Adding this rounds to a whole number k, and leaves k + 127 in the lowest bits.
    const ROUND: f32 = ((3 << 22) + 127) as f32;
    let x = x.clamp(-40.0, 0.0);
    let shifted = x * LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * LN_2;
    let series = [120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 720.0, |sum, factorial| sum * r + 1.0 / factorial);
    series * f32::from_bits(shifted.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_matches_float64_on_every_scale() {
        for x in (1..f32::INFINITY.to_bits()).step_by(9973).map(f32::from_bits) {
            let exact = f64::from(x).ln();
            assert!((f64::from(ln(x)) - exact).abs() <= 3e-7 * exact.abs(), "{x}");
        }
    }

    #[test]
    fn capped_exp_matches_float64() {
        for x in (-40_000..5_000).map(|step| step as f32 / 1000.0) {
            assert!((f64::from(capped_exp(x)) / f64::from(x).exp().min(1.0) - 1.0).abs() < 3e-6, "{x}");
        }
    }
}
