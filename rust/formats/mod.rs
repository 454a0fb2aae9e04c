//! Other tools' files. Readers take a block of bytes at a time, and writers give one.

pub mod binary;
pub mod cells;
pub mod text;
pub mod write;

use rayon::prelude::*;

use crate::{Error, Result};

/// The rows read so far.
#[derive(Debug)]
pub struct Table {
    dim: usize,
    /// Rows past this many are not read.
    limit: usize,
    /// Each word's bytes, followed by a line feed.
    pub words: Vec<u8>,
    pub values: Vec<f32>,
}

impl Table {
    pub fn new(dim: usize, limit: usize) -> Result<Self> {
        if dim == 0 || dim > u32::MAX as usize / 4 {
            return Err(Error::Invalid(format!("a vector can't have {dim} values")));
        }
        Ok(Self { dim, limit, words: Vec::new(), values: Vec::new() })
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.dim
    }

    fn push_word(&mut self, word: &[u8]) {
        self.words.extend_from_slice(word);
        self.words.push(b'\n');
    }

    /// Adds `count` zeros to the values, and returns them. All threads touch the new pages.
    fn grow(&mut self, count: usize) -> Result<&mut [f32]> {
        let start = self.values.len();
        reserve(&mut self.values, count)?;
        self.values.par_extend(rayon::iter::repeat_n(0.0, count).with_min_len(1 << 16));
        Ok(&mut self.values[start..])
    }
}

fn reserve<T>(values: &mut Vec<T>, more: usize) -> Result<()> {
    values.try_reserve(more).map_err(|_| Error::Memory("the file's contents don't fit in memory".into()))
}

/// Cuts `values` into consecutive parts of these lengths.
fn split_lengths<T>(mut values: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map_while(|length| values.split_off_mut(..length)).collect()
}

/// The start of a word or a field, for a message.
fn quote(bytes: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(40)]))
}
