//! word2vec's binary rows: a word, a space, little-endian float32 values, and perhaps a line feed.

use memchr::memchr;
use rayon::prelude::*;

use super::{Table, quote};
use crate::{Error, Job, Result};

/// Adds the whole rows at the start of `block`, and returns how many bytes they take.
pub fn read(table: &mut Table, block: &[u8], job: &Job) -> Result<usize> {
    let (dim, first) = (table.dim, table.rows());
    let mut rows = Vec::new();
    let mut rest = block;
    while first + rows.len() < table.limit
        && let Some(space) = memchr(b' ', rest)
        && let Some((values, after)) = rest[space + 1..].split_at_checked(4 * dim)
    {
        let word = &rest[..space];
        let word = word.strip_prefix(b"\n").or_else(|| word.strip_prefix(b"\r\n")).unwrap_or(word);
        // These are the usual signs of a reader that is out of step with the rows.
        if word.is_empty() || word.contains(&b'\n') || word.contains(&0) {
            return Err(Error::Invalid(format!(
                "row {}: {} is not a word. The file is damaged, an earlier word holds a space, \
                 or the vectors aren't {dim} float32 values",
                first + rows.len() + 1,
                quote(word)
            )));
        }
        table.push_word(word);
        rows.push(values);
        rest = after;
    }

    let copy = |(target, bytes): (&mut [f32], &&[u8])| {
        let values = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        target.iter_mut().zip(values).for_each(|(target, value)| *target = value);
        target.iter().fold(true, |finite, value| finite & value.is_finite())
    };
    let finite = table.grow(rows.len() * dim)?.par_chunks_mut(dim).zip(&rows).map(copy);
    if let Some(row) = finite.position_first(|finite| !finite) {
        return Err(Error::Invalid(format!("row {}: the vector has NaN or an infinity", first + row + 1)));
    }
    job.check().map(|()| block.len() - rest.len())
}
