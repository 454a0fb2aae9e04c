//! A matrix laid out for vector loads.

use bytemuck::{Pod, Zeroable};
use ndarray::ArrayView2;

use crate::corpus::zeroed::Zeroed;
use crate::{Error, Result};

/// 32-bit values in a cache line.
pub const LINE: usize = 16;
/// How far a kernel may read past the end of the last row: one panel.
const SLACK: usize = 4 * LINE;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line([u32; LINE]);

/// Zeroed, aligned room for `len` 32-bit values.
pub fn lines(len: usize) -> Result<Vec<Line>> {
    bytemuck::allocation::try_zeroed_vec(len.div_ceil(LINE))
        .map_err(|()| Error::Memory(format!("can't allocate {} MB", len / 250_000)))
}

/// Rows that start on cache lines. The slack after the last row lets kernels work in whole vectors, and
/// drop the lanes past the width afterwards.
pub struct Table {
    values: Zeroed<f32>,
    pub rows: usize,
    pub width: usize,
    pub stride: usize,
}

impl Table {
    pub fn zeros(rows: usize, width: usize) -> Result<Self> {
        // An odd number of lines spreads a column over all the sets of a cache.
        let stride = if width == 0 { 0 } else { (width.div_ceil(LINE) | 1) * LINE };
        Ok(Self { values: Zeroed::new(rows * stride + SLACK)?, rows, width, stride })
    }

    pub fn new(values: ArrayView2<f32>) -> Result<Self> {
        let mut table = Self::zeros(values.nrows(), values.ncols())?;
        table.fill(0, values)?;
        Ok(table)
    }

    /// Sets the rows from `start` on.
    pub fn fill(&mut self, start: usize, values: ArrayView2<f32>) -> Result<()> {
        let fits = values.ncols() == self.width && start.saturating_add(values.nrows()) <= self.rows;
        super::ensure(fits, "the rows don't fit the table")?;
        for (row, values) in (start..).zip(values.rows()) {
            ndarray::aview_mut1(&mut self.tail_mut(row)[..values.len()]).assign(&values);
        }
        Ok(())
    }

    /// Everything from the start of `row` on.
    #[inline(always)]
    pub fn tail(&self, row: usize) -> &[f32] {
        &self.values[row * self.stride..]
    }

    #[inline(always)]
    pub fn tail_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.stride..]
    }
}
