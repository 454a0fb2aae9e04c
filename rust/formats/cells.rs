//! Stanford GloVe's co-occurrence records, in any order: i32 row, i32 column, f64 value, 1-based.

use rayon::prelude::*;

use super::{reserve, split_lengths};
use crate::{Error, Job, Result};

pub const RECORD_BYTES: usize = 16;

/// The (column, value) pairs of each row, as they came.
pub struct Cells {
    rows: Vec<Vec<(i32, f32)>>,
    records: u64,
}

/// `indptr`, `indices` and `data`.
pub type Csr = (Vec<i64>, Vec<i32>, Vec<f32>);

impl Cells {
    pub fn new(words: usize) -> Self {
        Self { rows: vec![Vec::new(); words], records: 0 }
    }

    /// Adds the records in `block`. Zeros are dropped.
    pub fn read(&mut self, block: &[u8], job: &Job) -> Result<()> {
        let words = self.rows.len();
        let (records, rest) = block.as_chunks::<RECORD_BYTES>();
        for &record in records {
            self.records += 1;
            let bits = u128::from_le_bytes(record);
            let (row, column, value) =
                (bits as i32, (bits >> 32) as i32, f64::from_bits((bits >> 64) as u64));
            if [row, column].iter().any(|&word| word < 1 || word as usize > words) {
                return Err(Error::Invalid(format!(
                    "record {}: it pairs words {row} and {column}, but the vocabulary has words 1 to {words}. \
                     Pass the uncut cooccurrence file with the vocabulary that it was counted with",
                    self.records
                )));
            }
            if !(0.0..=f64::from(f32::MAX)).contains(&value) {
                let fault = format!("the count {value:e} is negative, NaN or too large for float32");
                return Err(Error::Invalid(format!("record {}: {fault}", self.records)));
            }
            if value as f32 > 0.0 {
                let cells = &mut self.rows[row as usize - 1];
                reserve(cells, 1)?;
                cells.push((column - 1, value as f32));
            }
        }
        if !rest.is_empty() {
            return Err(Error::Invalid(format!("record {}: the file is cut short", self.records + 1)));
        }
        job.check()
    }

    /// The matrix, with columns in rising order and repeated cells summed.
    pub fn into_csr(mut self, job: &Job) -> Result<Csr> {
        self.rows.par_iter_mut().try_for_each(|cells| job.check().and_then(|()| sum_repeats(cells)))?;
        let lengths = || self.rows.iter().map(Vec::len);
        let mut indptr = vec![0];
        lengths().for_each(|length| indptr.push(indptr[indptr.len() - 1] + length as i64));

        let total = lengths().sum();
        let no_room = |()| Error::Memory(format!("{total} cells don't fit in memory"));
        let mut indices = bytemuck::try_zeroed_vec(total).map_err(no_room)?;
        let mut data = bytemuck::try_zeroed_vec(total).map_err(no_room)?;
        let targets = (split_lengths(&mut indices, lengths()), split_lengths(&mut data, lengths()));
        targets.into_par_iter().zip(self.rows).try_for_each(|((indices, data), cells)| {
            for ((index, value), cell) in indices.iter_mut().zip(data).zip(cells) {
                (*index, *value) = cell;
            }
            job.check()
        })?;
        Ok((indptr, indices, data))
    }
}

fn sum_repeats(cells: &mut Vec<(i32, f32)>) -> Result<()> {
    // Values take part in the order, so that a sum doesn't depend on how the file was shuffled.
    cells.sort_unstable_by_key(|&(column, value)| (column as u64) << 32 | u64::from(value.to_bits()));
    if cells.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        let sum =
            |run: &[(i32, f32)]| (run[0].0, run.iter().map(|cell| f64::from(cell.1)).sum::<f64>() as f32);
        *cells = cells.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        if cells.iter().any(|cell| cell.1.is_infinite()) {
            return Err(Error::Invalid("repeated cells: their sum is too large for float32".into()));
        }
    }
    Ok(())
}
