//! Stanford GloVe's co-occurrence records, in any order: i32 row, i32 column, f64 value, 1-based.

use std::mem::take;

use rayon::prelude::*;

use super::{reserve, split_lengths};
use crate::{Error, Job, Result};

const RECORD_BYTES: usize = 16;
/// Rows are dealt round to this many shards, which threads sort side by side.
const SHARDS: usize = 128;
const PIECE_RECORDS: usize = 1 << 16;

/// A column and its value.
type Cell = (i32, f32);
type Row = Vec<Cell>;
/// One shard's cells from a piece of the file, each with its row in the shard.
type Hand = Vec<(u32, Cell)>;

pub struct Cells {
    words: usize,
    shards: Vec<Vec<Hand>>,
    records: usize,
}

/// `indptr`, `indices` and `data`.
pub type Csr = (Vec<i64>, Vec<i32>, Vec<f32>);

impl Cells {
    pub fn new(words: usize) -> Self {
        Self { words, shards: vec![Vec::new(); SHARDS], records: 0 }
    }

    /// Adds the records in `block`. Zeros are dropped.
    pub fn read(&mut self, block: &[u8], job: &Job) -> Result<()> {
        let (records, rest) = block.as_chunks::<RECORD_BYTES>();
        let deal = |(number, piece)| self.deal(piece, self.records + number * PIECE_RECORDS);
        let pieces: Vec<_> = records.par_chunks(PIECE_RECORDS).enumerate().map(deal).collect();
        for hands in pieces {
            self.shards.iter_mut().zip(hands?).for_each(|(shard, hand)| shard.push(hand));
        }
        self.records += records.len();
        if !rest.is_empty() {
            return Err(Error::Invalid(format!("record {}: the file is cut short", self.records + 1)));
        }
        job.check()
    }

    fn deal(&self, records: &[[u8; RECORD_BYTES]], before: usize) -> Result<Vec<Hand>> {
        let (words, mut dealt) = (self.words, vec![Vec::new(); SHARDS]);
        for (number, &record) in (before + 1..).zip(records) {
            let bits = u128::from_le_bytes(record);
            let (row, column, value) =
                (bits as i32, (bits >> 32) as i32, f64::from_bits((bits >> 64) as u64));
            if [row, column].iter().any(|&word| word < 1 || word as usize > words) {
                return Err(Error::Invalid(format!(
                    "record {number}: it pairs words {row} and {column}, but the vocabulary has words 1 to \
                     {words}. Pass the uncut cooccurrence file with the vocabulary that it was counted with"
                )));
            }
            if !(0.0..=f64::from(f32::MAX)).contains(&value) {
                let fault = format!("the count {value:e} is negative, NaN or too large for float32");
                return Err(Error::Invalid(format!("record {number}: {fault}")));
            }
            if value as f32 > 0.0 {
                let row = row as usize - 1;
                reserve(&mut dealt[row % SHARDS], 1)?;
                dealt[row % SHARDS].push(((row / SHARDS) as u32, (column - 1, value as f32)));
            }
        }
        dealt.iter_mut().for_each(Vec::shrink_to_fit);
        Ok(dealt)
    }

    /// The matrix, with columns in rising order and repeated cells summed.
    pub fn into_csr(self, job: &Job) -> Result<Csr> {
        let sort = |hands| sorted_rows(hands, self.words.div_ceil(SHARDS), job);
        let mut shards: Vec<_> =
            self.shards.into_par_iter().with_max_len(1).map(sort).collect::<Result<_>>()?;
        let rows: Vec<Row> =
            (0..self.words).map(|row| take(&mut shards[row % SHARDS][row / SHARDS])).collect();
        let lengths = || rows.iter().map(Vec::len);
        let mut indptr = vec![0];
        lengths().for_each(|length| indptr.push(indptr[indptr.len() - 1] + length as i64));

        let total = lengths().sum();
        let no_room = |()| Error::Memory(format!("{total} cells don't fit in memory"));
        let mut indices = bytemuck::try_zeroed_vec(total).map_err(no_room)?;
        let mut data = bytemuck::try_zeroed_vec(total).map_err(no_room)?;
        let targets = (split_lengths(&mut indices, lengths()), split_lengths(&mut data, lengths()));
        targets.into_par_iter().zip(rows).with_max_len(16).try_for_each(|((indices, data), cells)| {
            for ((index, value), cell) in indices.iter_mut().zip(data).zip(cells) {
                (*index, *value) = cell;
            }
            job.check()
        })?;
        Ok((indptr, indices, data))
    }
}

fn sorted_rows(hands: Vec<Hand>, count: usize, job: &Job) -> Result<Vec<Row>> {
    let (mut lengths, mut rows) = (vec![0; count], vec![Row::new(); count]);
    hands.iter().flatten().for_each(|&(row, _)| lengths[row as usize] += 1);
    rows.iter_mut().zip(lengths).try_for_each(|(cells, length)| reserve(cells, length))?;
    for hand in hands {
        hand.into_iter().for_each(|(row, cell)| rows[row as usize].push(cell));
        job.check()?;
    }
    rows.iter_mut().try_for_each(|cells| job.check().and_then(|()| sum_repeats(cells)))?;
    Ok(rows)
}

fn sum_repeats(cells: &mut Row) -> Result<()> {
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
