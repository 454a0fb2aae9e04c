//! bzip2 on many threads.
//!
//! Its blocks don't depend on each other, and each starts with a 48-bit mark, at any bit. So each can be
//! found without decoding those before it, and be given to the decoder as a stream of its own.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, channel};

use rayon::{ThreadPool, ThreadPoolBuilder};

const BLOCK: u64 = 0x3141_5926_5359;
const STREAM_END: u64 = 0x1772_4538_5090;
const MARK_BITS: usize = 48;
/// A mark and the checksum after it.
const HEAD_BITS: usize = MARK_BITS + 32;
/// 900,000 symbols of 20 bits, and their tables.
const MAX_BLOCK_BYTES: usize = 2_400_000;
const READ_BYTES: u64 = 1 << 18;

/// Bytes, of which only the bits from `start` to `end` count.
#[derive(Clone)]
struct Piece {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Piece {
    fn is_block(&self) -> bool {
        bits(&self.bytes, self.start, MARK_BITS) == BLOCK
    }

    fn checksum(&self) -> u32 {
        bits(&self.bytes, self.start + MARK_BITS, 32) as u32
    }

    /// Takes in the piece that follows it.
    fn extend(&mut self, next: &Self) {
        self.bytes.truncate(self.end / 8);
        self.bytes.extend_from_slice(&next.bytes);
        self.end += next.end - next.start;
    }

    fn decode(&self) -> io::Result<Vec<u8>> {
        let (whole, odd) = ((self.end - self.start) / 8, (self.end - self.start) % 8);
        let mut stream = b"BZh9".to_vec();
        stream.extend((0..whole).map(|at| bits(&self.bytes, self.start + 8 * at, 8) as u8));
        // The checksum of a stream of one block is that block's.
        let last = u128::from(bits(&self.bytes, self.end - odd, odd)) << HEAD_BITS;
        let ending = last | u128::from(STREAM_END) << 32 | u128::from(self.checksum());
        stream.extend((ending << (128 - HEAD_BITS - odd)).to_be_bytes());
        let mut text = Vec::with_capacity(1 << 20);
        bzip2::bufread::BzDecoder::new(&stream[..]).read_to_end(&mut text)?;
        Ok(text)
    }
}

/// Up to 56 bits from bit `at` on. Past the end they are zeros.
fn bits(bytes: &[u8], at: usize, count: usize) -> u64 {
    let rest = bytes.get(at / 8..).unwrap_or_default();
    let word =
        rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|n| *rest.get(n).unwrap_or(&0)));
    (u64::from_be_bytes(word) << (at % 8)).unbounded_shr(64 - count as u32)
}

/// The first bit from `from` on where a mark starts.
fn find_mark(bytes: &[u8], from: usize) -> Option<usize> {
    let (mut best, mut searched) = (None, bytes);
    for (mark, shift) in [BLOCK, STREAM_END].into_iter().flat_map(|mark| (0..8).map(move |n| (mark, n))) {
        // At any shift, a mark fills the five bytes after its first.
        let inner = &(mark << (16 - shift)).to_be_bytes()[1..6];
        let mut starts = memchr::memmem::find_iter(searched.get(from / 8 + 1..)?, inner)
            .map(|at| (from / 8 + at) * 8 + shift)
            .filter(|&at| at >= from && at + MARK_BITS <= 8 * bytes.len());
        if let Some(at) = starts.find(|&at| bits(bytes, at, MARK_BITS) == mark) {
            best = Some(best.map_or(at, |best: usize| best.min(at)));
            searched = &searched[..searched.len().min(at / 8 + 7)];
        }
    }
    best
}

type Decoding = Receiver<io::Result<Vec<u8>>>;

/// Reads every stream of a file, and fails if one is damaged or cut short.
pub struct Decoder<R> {
    packed: R,
    pool: ThreadPool,
    /// What isn't cut into pieces yet. It has a mark at `start`.
    rest: Vec<u8>,
    start: usize,
    ahead: VecDeque<(Piece, Option<Decoding>)>,
    /// Of the blocks so far, if a stream has begun and not ended.
    checksum: Option<u32>,
    text: Cursor<Vec<u8>>,
}

impl<R: Read> Decoder<R> {
    /// `packed` starts with a stream's header of 32 bits.
    pub fn new(packed: R, threads: usize) -> io::Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?;
        let (rest, ahead, text) = Default::default();
        Ok(Self { packed, pool, rest, start: 32, ahead, checksum: Some(0), text })
    }

    /// From one mark to the next, or to the end of the file.
    fn cut(&mut self) -> io::Result<Option<Piece>> {
        let mut from = self.start + MARK_BITS;
        let end = loop {
            if let Some(end) = find_mark(&self.rest, from) {
                break end;
            }
            from = from.max((8 * self.rest.len()).saturating_sub(MARK_BITS));
            if self.rest.len() > MAX_BLOCK_BYTES {
                return Err(damaged());
            }
            if self.packed.by_ref().take(READ_BYTES).read_to_end(&mut self.rest)? == 0 {
                break 8 * self.rest.len();
            }
        };
        let piece = Piece { bytes: self.rest[..end.div_ceil(8)].to_vec(), start: self.start, end };
        self.rest.drain(..end / 8);
        self.start = end % 8;
        Ok(Some(piece).filter(|piece| piece.start < piece.end))
    }

    /// The next piece. The threads are then at work on the blocks after it.
    fn next_piece(&mut self) -> io::Result<Option<(Piece, Option<Decoding>)>> {
        // Where streams are short, every other piece is the end of one.
        while self.ahead.len() < 3 * self.pool.current_num_threads()
            && let Some(piece) = self.cut()?
        {
            let decoding = piece.is_block().then(|| self.begin(piece.clone()));
            self.ahead.push_back((piece, decoding));
        }
        Ok(self.ahead.pop_front())
    }

    fn begin(&self, block: Piece) -> Decoding {
        let (sender, receiver) = channel();
        self.pool.spawn_fifo(move || drop(sender.send(block.decode())));
        receiver
    }

    fn next_text(&mut self) -> io::Result<Option<Vec<u8>>> {
        while let Some((mut piece, decoding)) = self.next_piece()? {
            let so_far = self.checksum.ok_or_else(damaged)?;
            if let Some(decoding) = decoding {
                self.checksum = Some(so_far.rotate_left(1) ^ piece.checksum());
                return decoding.recv().map_err(|_| damaged())?.map(Some).or_else(|error| {
                    // One block in 10⁸ holds a mark by chance, and so was cut in two.
                    piece.extend(&self.next_piece()?.ok_or(error)?.0);
                    piece.decode().map(Some)
                });
            }
            let after = piece.bytes.get((piece.start + HEAD_BITS).div_ceil(8)..).ok_or_else(damaged)?;
            let ending = (bits(&piece.bytes, piece.start, MARK_BITS), piece.checksum());
            self.checksum = match after {
                _ if ending != (STREAM_END, so_far) => return Err(damaged()),
                [] => None,
                [b'B', b'Z', b'h', b'1'..=b'9'] => Some(0),
                _ => return Err(damaged()),
            };
        }
        self.checksum.map_or(Ok(None), |_| Err(damaged()))
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.position() == self.text.get_ref().len() as u64 {
            let Some(text) = self.next_text()? else { return Ok(0) };
            self.text = Cursor::new(text);
        }
        self.text.read(buffer)
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "bzip2: the blocks don't make whole streams")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_was_cut_at_a_false_mark_is_joined() {
        let (text, mut packed) = (b"some text, and some more".repeat(9), Vec::new());
        bzip2::read::BzEncoder::new(&text[..], bzip2::Compression::fast()).read_to_end(&mut packed).unwrap();
        for cut in 200..208 {
            let mut decoder = Decoder::new(&packed[..], 2).unwrap();
            let block = decoder.cut().unwrap().unwrap();
            let first = Piece { bytes: block.bytes[..usize::div_ceil(cut, 8)].to_vec(), end: cut, ..block };
            let second = Piece {
                bytes: block.bytes[cut / 8..].to_vec(),
                start: cut % 8,
                end: block.end - cut / 8 * 8,
            };
            let decoding = decoder.begin(first.clone());
            decoder.ahead.extend([(first, Some(decoding)), (second, None)]);
            let mut read = Vec::new();
            decoder.read_to_end(&mut read).unwrap();
            assert_eq!(read, text);
        }
    }
}
