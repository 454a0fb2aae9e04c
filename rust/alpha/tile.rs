//! The register tile of every dense product: six broadcast values against a panel of `V` vectors.

use fearless_simd::prelude::*;

pub const ROWS: usize = 6;

/// One value for each lane of a panel.
pub type Panel<S, const V: usize> = [<S as Simd>::f32s; V];

/// Whether the level has 32 vector registers, enough for a tile of 6 × 4. With 16, it is 6 × 2.
#[inline(always)]
pub fn is_wide<S: Simd>(_: S) -> bool {
    S::f32s::LEN == 16 || cfg!(target_arch = "aarch64")
}

/// Calls `kernel::<S, V>(simd, …)` compiled for `level`, with the widest panel that its registers hold.
macro_rules! dispatch_panel {
    ($level:expr, $kernel:ident($($argument:expr),*)) => {
        fearless_simd::dispatch!($level, simd => if $crate::alpha::tile::is_wide(simd) {
            $kernel::<_, 4>(simd, $($argument),*)
        } else {
            $kernel::<_, 2>(simd, $($argument),*)
        })
    };
}
pub(super) use dispatch_panel;

#[inline(always)]
pub fn splat<S: Simd, const V: usize>(simd: S, value: f32) -> Panel<S, V> {
    [S::f32s::splat(simd, value); V]
}

#[inline(always)]
pub fn load<S: Simd, const V: usize>(simd: S, values: &[f32]) -> Panel<S, V> {
    let values = &values[..V * S::f32s::LEN];
    let mut panel = splat::<S, V>(simd, 0.0);
    for (vector, values) in panel.iter_mut().zip(values.chunks_exact(S::f32s::LEN)) {
        *vector = S::f32s::from_slice(simd, values);
    }
    panel
}

#[inline(always)]
pub fn store<S: Simd, const V: usize>(panel: &Panel<S, V>, values: &mut [f32]) {
    for (vector, values) in panel.iter().zip(values[..V * S::f32s::LEN].chunks_exact_mut(S::f32s::LEN)) {
        vector.store_slice(values);
    }
}

#[inline(always)]
pub fn lane<S: Simd, const V: usize>(panel: &Panel<S, V>, lane: usize) -> f32 {
    panel[lane / S::f32s::LEN][lane % S::f32s::LEN]
}

/// sum += factor · panel
#[inline(always)]
pub fn add_scaled<S: Simd, const V: usize>(sum: &mut Panel<S, V>, factor: f32, panel: &Panel<S, V>) {
    for (sum, vector) in sum.iter_mut().zip(panel) {
        *sum = vector.mul_add(factor, *sum);
    }
}

/// One step of a matrix product: tile += column ⊗ panel.
#[inline(always)]
pub fn add_outer<S: Simd, const V: usize>(
    tile: &mut [Panel<S, V>; ROWS],
    column: &[f32],
    panel: &Panel<S, V>,
) {
    for (sum, &factor) in tile.iter_mut().zip(&column[..ROWS]) {
        add_scaled::<S, V>(sum, factor, panel);
    }
}
