//! The choice of instruction set at run time.
//!
//! A kernel is written once, generic over [`fearless_simd::Simd`], and takes a [`Level`] to dispatch on.

pub use fearless_simd::Level;

use crate::{Error, Result};

/// Every level that this CPU can run, with its name, best first.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", best.as_sse2().map(Level::Sse2)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [(if cfg!(target_arch = "aarch64") { "neon" } else { "portable" }, Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// The level with this name, or the best one.
pub fn level(name: Option<&str>) -> Result<Level> {
    let Some(name) = name else { return Ok(Level::new()) };
    let levels = levels();
    levels.iter().find(|(known, _)| *known == name).map(|&(_, level)| level).ok_or_else(|| {
        let known: Vec<_> = levels.iter().map(|&(known, _)| known).collect();
        Error::Invalid(format!("ALPHAEMBED_SIMD is {name:?}, but this CPU runs only {}", known.join(", ")))
    })
}

/// Asks for the cache line that holds `value`, ahead of its use.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch has no effect that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
