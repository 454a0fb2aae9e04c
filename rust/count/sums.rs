//! The dense accumulator of one row.

use fearless_simd::{Simd, prelude::*, u64x8};

use crate::Result;
use crate::zeroed::Zeroed;

/// A sum per column, under two levels of bits that say which are in use: a bit per sum, and a bit per word of
/// those bits. All are zero between rows.
///
/// A row keeps as many levels up to date, `MARKS`, as pays for its length. The others are found by a scan.
pub struct Sums {
    columns: usize,
    pub(super) sums: Zeroed<u64>,
    marks: Vec<u64>,
    summary: Vec<u64>,
}

/// The way into [`Sums`] for an inner loop.
pub struct Adder<'a, const MARKS: u8> {
    sums: &'a mut [u64],
    marks: &'a mut [u64],
    summary: &'a mut [u64],
}

impl<const MARKS: u8> Adder<'_, MARKS> {
    /// The sum of a column, or `None` for an id that is no column, such as the end of a document.
    #[inline(always)]
    pub fn at(&mut self, column: u32) -> Option<&mut u64> {
        let column = column as usize;
        let sum = self.sums.get_mut(column)?;
        // SAFETY: `Sums::new` makes a bit of `marks` for each sum, and a bit of `summary` for each word of those.
        unsafe {
            if MARKS >= 1 {
                *self.marks.get_unchecked_mut(column / 64) |= 1 << (column % 64);
            }
            if MARKS >= 2 {
                *self.summary.get_unchecked_mut(column / 4096) |= 1 << (column / 64 % 64);
            }
        }
        Some(sum)
    }
}

/// The cells of consecutive rows. The buffers only grow, and are in use up to `len`.
#[derive(Default)]
pub struct Cells<T> {
    pub lengths: Vec<i64>,
    pub columns: Vec<i32>,
    pub values: Vec<T>,
    pub len: usize,
}

impl Sums {
    pub fn new(columns: usize) -> Result<Self> {
        let groups = columns.div_ceil(4096);
        let (marks, summary) = (vec![0; groups * 64], vec![0; groups.next_multiple_of(64)]);
        Ok(Self { columns, sums: Zeroed::new(groups * 4096)?, marks, summary })
    }

    /// The cheapest `MARKS` for a row of so many additions.
    pub fn marks_for(&self, additions: u64) -> u8 {
        let columns = self.columns as u64;
        u8::from(additions < columns / 4) + u8::from(additions < columns / 512)
    }

    #[inline(always)]
    pub fn adder<const MARKS: u8>(&mut self) -> Adder<'_, MARKS> {
        Adder { sums: &mut self.sums[..self.columns], marks: &mut self.marks, summary: &mut self.summary }
    }

    /// Moves the sums that are not zero to a new row of `cells`, in the order of their columns.
    #[inline(always)]
    pub fn drain<S: Simd, T: Copy + Default>(
        &mut self,
        simd: S,
        marks: u8,
        finish: impl Fn(u64) -> T,
        cells: &mut Cells<T>,
    ) {
        let sums = &mut self.sums[..];
        if marks < 1 {
            mark_nonzero(simd, sums, &mut self.marks);
        }
        if marks < 2 {
            mark_nonzero(simd, &self.marks, &mut self.summary);
        }
        let (start, mut end) = (cells.len, cells.len);
        for (top, summary) in self.summary.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut groups = nonzero(simd, summary);
            while let Some(group) = pop_bit(&mut groups) {
                if cells.columns.len() < end + 4096 + 4 {
                    cells.columns.resize(end + 2 * 4096, 0);
                    cells.values.resize(end + 2 * 4096, T::default());
                }
                let (columns, mut words) = (&mut cells.columns[..], std::mem::take(&mut summary[group]));
                while let Some(word) = pop_bit(&mut words) {
                    let word = (top * 64 + group) * 64 + word;
                    end += list_bits(std::mem::take(&mut self.marks[word]), 64 * word, &mut columns[end..]);
                }
            }
        }

        let (columns, values) = (&mut cells.columns[start..end], &mut cells.values[start..end]);
        let mut kept = 0;
        for at in 0..columns.len() {
            let column = columns[at];
            let sum = std::mem::take(&mut sums[column as usize]);
            (columns[kept], values[kept]) = (column, finish(sum));
            kept += usize::from(sum != 0); // a weight can be zero
        }
        cells.lengths.push(kept as i64);
        cells.len += kept;
    }
}

#[inline(always)]
fn pop_bit(bits: &mut u64) -> Option<usize> {
    let lowest = (*bits != 0).then(|| bits.trailing_zeros() as usize);
    *bits &= bits.wrapping_sub(1);
    lowest
}

/// Writes `base` plus the place of each set bit, and says how many. It writes four at a time, and so up to
/// three too many, since a branch after each would be hard to predict.
#[inline(always)]
fn list_bits(mut bits: u64, base: usize, out: &mut [i32]) -> usize {
    let count = bits.count_ones() as usize;
    for four in out.as_chunks_mut::<4>().0 {
        for column in four {
            *column = (base as u32 + bits.trailing_zeros()) as i32;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

#[inline(always)]
fn mark_nonzero<S: Simd>(simd: S, values: &[u64], bits: &mut [u64]) {
    for (values, bits) in values.as_chunks().0.iter().zip(bits) {
        *bits = nonzero(simd, values);
    }
}

#[inline(always)]
fn nonzero<S: Simd>(simd: S, values: &[u64; 64]) -> u64 {
    let mut zeros = 0;
    for (index, eight) in values.chunks_exact(8).enumerate() {
        zeros |= u64x8::from_slice(simd, eight).simd_eq(0).to_bitmask() << (8 * index);
    }
    !zeros
}
