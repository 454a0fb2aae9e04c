//! A matrix laid out for vector loads.

use ndarray::ArrayView2;

use crate::Result;
use crate::zeroed::Zeroed;

/// 32-bit values in a cache line.
pub const LINE: usize = 16;
/// How far a kernel may read past the end of the last row: one panel.
const SLACK: usize = 4 * LINE;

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
        super::ensure(width > 0, "a table needs at least one column")?;
        // An odd number of lines spreads a column over all the sets of a cache.
        let stride = (width.div_ceil(LINE) | 1) * LINE;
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

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.tail(row)[..self.width]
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
