//! The sum of sparse matrices: of the chunks of one corpus, or of finished counts.

use std::ops::Range;

use super::Source;
use super::sums::Adder;
use crate::{Job, Result};

/// A value that can be added to an accumulator's 64 bits.
pub trait Term: Copy + Sync {
    fn add_to(self, sum: &mut u64);
}

/// A fixed-point sum.
impl Term for u64 {
    #[inline(always)]
    fn add_to(self, sum: &mut u64) {
        *sum += self;
    }
}

/// A finished count. The accumulator holds the bits of an `f64`.
impl Term for f32 {
    #[inline(always)]
    fn add_to(self, sum: &mut u64) {
        *sum = (f64::from_bits(*sum) + f64::from(self)).to_bits();
    }
}

/// Row `i` of the sum takes the cells `starts[i]..stops[i]`.
pub struct Matrix<'a, T> {
    pub starts: &'a [i64],
    pub stops: &'a [i64],
    pub columns: &'a [i32],
    pub values: &'a [T],
    /// The sum's column for each of this matrix's, if they differ.
    pub new_columns: Option<&'a [u32]>,
}

impl<T> Matrix<'_, T> {
    fn cells(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.stops[row] as usize
    }
}

pub struct Sum<'a, T>(pub Vec<Matrix<'a, T>>);

impl<T: Term> Source for Sum<'_, T> {
    fn row_count(&self) -> usize {
        self.0.iter().map(|matrix| matrix.starts.len().min(matrix.stops.len())).min().unwrap_or(0)
    }

    fn items(&self, row: usize) -> usize {
        self.0.iter().map(|matrix| matrix.cells(row).len()).sum()
    }

    fn additions(&self, row: usize) -> u64 {
        self.items(row) as u64
    }

    #[inline(always)]
    fn add<const MARKS: u8>(
        &self,
        row: usize,
        _: Range<usize>,
        mut sums: Adder<'_, MARKS>,
        job: &Job,
    ) -> Result<()> {
        for matrix in &self.0 {
            job.check()?;
            for (&column, value) in
                matrix.columns[matrix.cells(row)].iter().zip(&matrix.values[matrix.cells(row)])
            {
                let column =
                    matrix.new_columns.map_or(Some(column as u32), |new| new.get(column as usize).copied());
                if let Some(sum) = column.and_then(|column| sums.at(column)) {
                    value.add_to(sum);
                }
            }
        }
        Ok(())
    }

    fn splits(&self) -> bool {
        false
    }
}
