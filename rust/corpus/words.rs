//! Lists of words with their counts, as plain bytes that can go to disk or to another machine.
//!
//! A list is cut into [`SHARDS`] by a hash of the word, so lists are merged a shard at a time, on any number
//! of threads and in little memory. A word can stand in a list more than once.

pub const SHARDS: usize = 1024;
/// The first byte of a word that is an integer. UTF-8 never holds it.
const INTEGER: u8 = 0xFE;
const INTEGER_BIAS: i128 = 1 << 69;

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub word: &'a [u8],
    /// The provisional id of the tokens that it counts.
    pub id: u32,
    pub count: u64,
}

/// A list that is being written.
pub struct Shards(pub Vec<Vec<u8>>);

impl Default for Shards {
    fn default() -> Self {
        Self(vec![Vec::new(); SHARDS])
    }
}

impl Shards {
    pub fn push(&mut self, entry: Entry<'_>) {
        // FNV-1a, which is the same on every machine.
        let hash =
            entry.word.iter().fold(0x811C_9DC5_u32, |h, &b| (h ^ u32::from(b)).wrapping_mul(0x0100_0193));
        let shard = &mut self.0[(hash ^ hash >> 16) as usize % SHARDS];
        let head = u128::from(entry.count) << 64 | u128::from(entry.id) << 32 | entry.word.len() as u128;
        shard.extend_from_slice(&head.to_le_bytes());
        shard.extend_from_slice(entry.word);
    }
}

/// Some shards of a list: shard `i` is `bytes[bounds[i]..bounds[i + 1]]`.
#[derive(Clone, Copy)]
pub struct WordList<'a> {
    pub bytes: &'a [u8],
    pub bounds: &'a [i64],
}

impl<'a> WordList<'a> {
    pub fn shard_count(self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    pub fn shard(self, shard: usize) -> impl Iterator<Item = Entry<'a>> {
        let mut rest = &self.bytes[self.bounds[shard] as usize..self.bounds[shard + 1] as usize];
        std::iter::from_fn(move || {
            let head = u128::from_le_bytes(*rest.split_off(..16)?.first_chunk()?);
            let word = rest.split_off(..head as u32 as usize)?;
            Some(Entry { word, id: (head >> 32) as u32, count: (head >> 64) as u64 })
        })
    }
}

/// The word that stands for an integer of at most 64 bits. Such words sort as their integers do. Their digits
/// have 7 bits, so none is a byte that ends a cell.
pub fn from_integer(value: i128) -> [u8; 11] {
    let biased = value + INTEGER_BIAS;
    std::array::from_fn(|at| if at == 0 { INTEGER } else { (biased >> (7 * (10 - at))) as u8 & 0x7F })
}

pub fn to_integer(word: &[u8]) -> Option<i128> {
    let digits = word.strip_prefix(&[INTEGER])?;
    Some(digits.iter().fold(0, |value, &digit| value << 7 | i128::from(digit)) - INTEGER_BIAS)
}
