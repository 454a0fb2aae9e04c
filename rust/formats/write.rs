//! Rows as text or as word2vec's binary, in pieces that are formatted and compressed side by side.

use std::io::{self, Read};

use rayon::prelude::*;

use crate::{Error, Job, Result};

/// A piece is about 700 kB of text: near bzip2's block, and a fraction of a second for any compressor.
pub const PIECE_VALUES: usize = 1 << 16;

/// The one float32 whose shortest decimal, 7.038531e-26, changes when it is read through float64, as in NumPy.
const ROUNDS_TWICE: u32 = 0x15ae_43fd;

/// The bytes of a row per word, as pieces to write in order. Each is a whole stream of the compression.
pub fn rows(
    words: &[&[u8]],
    values: &[f32],
    binary: bool,
    compression: Option<&str>,
    job: &Job,
) -> Result<Vec<Vec<u8>>> {
    let dim = values.len().checked_div(words.len()).unwrap_or(0);
    if dim == 0 || dim * words.len() != values.len() {
        return Err(Error::Invalid("there must be one vector per word".into()));
    }
    let step = (PIECE_VALUES / dim).max(1);
    let piece = |(words, values): (&[&[u8]], &[f32])| {
        let mut bytes = Vec::with_capacity(values.len() * if binary { 5 } else { 13 });
        for (word, row) in words.iter().zip(values.chunks(dim)) {
            bytes.extend_from_slice(word);
            if binary {
                bytes.push(b' ');
                bytes.extend(row.iter().flat_map(|value| value.to_le_bytes()));
            } else {
                push_decimals(&mut bytes, row);
            }
            bytes.push(b'\n');
        }
        job.advance(words.len() as u64)?;
        compress(bytes, compression)
    };
    words.par_chunks(step).zip(values.par_chunks(step * dim)).map(piece).collect()
}

/// The shortest decimals that give the same float32 values back, each after a space.
fn push_decimals(bytes: &mut Vec<u8>, row: &[f32]) {
    let mut buffer = zmij::Buffer::new();
    for &value in row {
        let exact = value.abs().to_bits() == ROUNDS_TWICE;
        let text = if exact { buffer.format(f64::from(value)) } else { buffer.format(value) };
        bytes.push(b' ');
        bytes.extend_from_slice(text.as_bytes());
    }
}

/// One stream of the compression with this file extension. Levels are low: digits have few repeats to find.
pub fn compress(bytes: Vec<u8>, extension: Option<&str>) -> Result<Vec<u8>> {
    let pack = |encoder: &mut dyn Read| {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).map(|_| packed)
    };
    let plain = bytes.as_slice();
    let packed = match extension {
        None => return Ok(bytes),
        Some(".gz") => pack(&mut flate2::bufread::GzEncoder::new(plain, flate2::Compression::new(2))),
        Some(".bz2") => pack(&mut bzip2::bufread::BzEncoder::new(plain, bzip2::Compression::best())),
        Some(".xz") => pack(&mut liblzma::bufread::XzEncoder::new(plain, 0)),
        Some(".zst") => zstd::stream::read::Encoder::with_buffer(plain, 1)
            .and_then(|mut encoder| encoder.include_checksum(true).and_then(|()| pack(&mut encoder))),
        Some(other) => Err(io::Error::other(format!("{other} is unknown"))),
    };
    packed.map_err(|error| Error::Invalid(format!("can't compress: {error}")))
}
