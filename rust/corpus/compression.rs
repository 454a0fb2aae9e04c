//! Compressed input, known by its first bytes.

use std::io::{self, BufRead, Read};

#[derive(Clone, Copy, Debug)]
pub enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    /// The compression of a file that starts with `head`, its first ten bytes or more.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            // Text can start with "BZh", so the mark of the first block, or of the end, counts too.
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                Some(Self::Bzip2)
            }
            [0xFD, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Reads every stream of `packed`, and fails if the last one is cut short. Only bzip2 can use `threads`.
    pub fn decoder(
        self,
        packed: impl BufRead + Send + 'static,
        threads: usize,
    ) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Bzip2 if threads > 1 => Box::new(super::bzip2_blocks::Decoder::new(packed, threads)?),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                decoder.window_log_max(31)?; // what `zstd --long=31` writes
                Box::new(decoder)
            }
        })
    }
}
