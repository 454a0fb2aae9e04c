//! From the rows of X to tiles, in two passes over as many strips as fit in memory.
//!
//! A strip is the rows of one block of words. [`deal`] copies any run of rows to their strips, and [`cut`]
//! sorts one strip, in place, into its tiles.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::{Error, Job, Result};

/// The most words in a block.
pub const MAX_SLOTS: usize = 1 << 16;
/// A tile runs through this many rows at once, so that a cell seldom needs the result of the last few.
const STREAMS: usize = 4;

/// A cell of a tile: the slots of its word and its context in their blocks.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cell {
    pub word: u16,
    pub context: u16,
    pub count: f32,
}

/// Rows of X in CSR form. `indptr` starts at 0.
///
/// They are a run, from number `first` on, of the rows that belong to some consecutive ones of the `blocks`
/// blocks, from `first_block` on.
pub struct Rows<'a> {
    pub blocks: usize,
    pub first_block: usize,
    pub first: usize,
    pub indptr: &'a [i64],
    pub indices: &'a [i32],
    pub data: &'a [f32],
}

/// Fills each block's part of its strip, marks the columns that have a cell, and returns the largest count.
///
/// Until [`cut`], a cell's `word` holds the block of its context.
pub fn deal(rows: &Rows, parts: &mut [&mut [Cell]], used_columns: &[AtomicBool], job: &Job) -> Result<f32> {
    let (blocks, strips) = (rows.blocks, parts.len());
    if blocks > MAX_SLOTS || used_columns.len() > blocks * MAX_SLOTS {
        return Err(Error::Invalid(format!("{blocks} blocks can't hold {} words", used_columns.len())));
    }
    let largest = parts.par_iter_mut().enumerate().map(|(strip, part)| {
        let (mut left, mut largest) = (&mut part[..], 0.0);
        let skip = (strip + strips - rows.first % strips) % strips;
        for (row, ends) in rows.indptr.windows(2).enumerate().skip(skip).step_by(strips) {
            let range = ends[0] as usize..ends[1] as usize;
            let (columns, counts) = rows.indices.get(range.clone()).zip(rows.data.get(range)).ok_or_else(mismatch)?;
            let cells = left.split_off_mut(..counts.len()).ok_or_else(mismatch)?;
            for ((cell, &column), &count) in cells.iter_mut().zip(columns).zip(counts) {
                let Some(used) = used_columns.get(column as usize).filter(|_| count > 0.0 && count.is_finite()) else {
                    return Err(Error::Invalid(format!(
                        "the counts have {count} in row {}, column {column}, but cells must be positive, finite \
                         and within the vocabulary. Make the counts with Cooccurrences.from_scipy",
                        (rows.first + row) / strips * blocks + rows.first_block + strip
                    )));
                };
                if !used.load(Relaxed) {
                    used.store(true, Relaxed);
                }
                if count > largest {
                    largest = count;
                }
                let (column, blocks) = (column as u32, blocks as u32);
                *cell = Cell { word: (column % blocks) as u16, context: (column / blocks) as u16, count };
            }
            job.check()?;
        }
        job.advance(part.len() as u64).map(|()| largest)
    });
    largest.try_reduce(|| 0.0, |a, b| Ok(a.max(b)))
}

/// Sorts a strip, whose rows have `lengths` cells, into `blocks` tiles, and returns their sizes.
///
/// In a tile the rows are shuffled, and each row's cells stay together, so the row stays in cache. That list
/// is then cut into [`STREAMS`] parts, which take turns. `spare` is working space.
pub fn cut(
    strip: &mut [Cell],
    lengths: &[u32],
    blocks: usize,
    seed: u64,
    spare: &mut Vec<Cell>,
    job: &Job,
) -> Result<Vec<usize>> {
    if lengths.len() > MAX_SLOTS
        || lengths.iter().map(|&length| length as usize).sum::<usize>() != strip.len()
    {
        return Err(mismatch());
    }
    spare.clear();
    spare.try_reserve_exact(strip.len()).map_err(|error| Error::Memory(error.to_string()))?;
    let mut sizes = vec![0; blocks];
    for part in strip.chunks(1 << 13) {
        job.check()?;
        spare.extend_from_slice(part);
        for cell in part {
            *sizes.get_mut(usize::from(cell.word)).ok_or_else(mismatch)? += 1;
        }
    }

    let mut left = &spare[..];
    let mut rows: Vec<_> =
        lengths.iter().filter_map(|&length| left.split_off(..length as usize)).zip(0..=u16::MAX).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut rows);

    let mut left = &mut strip[..];
    // Each tile, with the place of its next cell.
    let mut tiles: Vec<_> =
        sizes.iter().filter_map(|&size| left.split_off_mut(..size)).map(|tile| (tile, 0)).collect();
    for (row, slot) in rows {
        job.check()?;
        for cell in row {
            let (tile, next) = &mut tiles[usize::from(cell.word)];
            tile[*next] = Cell { word: slot, ..*cell };
            *next = if *next + STREAMS < tile.len() { *next + STREAMS } else { *next % STREAMS + 1 };
        }
    }
    job.advance(strip.len() as u64)?;
    Ok(sizes)
}

fn mismatch() -> Error {
    Error::Invalid("the counts' indptr doesn't match their cells".into())
}
