//! One thread's table of the spellings that it has met.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::Result;
use crate::zeroed::Zeroed;

/// The longest spelling that fits in a slot beside its number. Finding one reads a single cache line.
pub const SHORT: usize = 12;
const KEY_BITS: u32 = 8 * SHORT as u32;

/// A short spelling's bytes, inverted, so that padding with zeros is unlike any UTF-8. Zero is no spelling.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Key(u128);

impl Key {
    /// The key of the first `length` of `bytes`, or of no spelling if they are too many.
    #[inline(always)]
    pub fn new(bytes: [u8; 16], length: usize) -> Self {
        const MASKS: [u128; SHORT + 2] = {
            let (mut masks, mut length) = ([0; SHORT + 2], 0);
            while length <= SHORT {
                masks[length] = (1 << (8 * length)) - 1;
                length += 1;
            }
            masks
        };
        Self(!u128::from_le_bytes(bytes) & MASKS[length.min(SHORT + 1)])
    }

    #[inline(always)]
    fn of(spelling: &[u8]) -> Self {
        let (mut bytes, length) = ([0; 16], spelling.len().min(16));
        bytes[..length].copy_from_slice(&spelling[..length]);
        Self::new(bytes, length)
    }

    #[inline(always)]
    fn of_slot(slot: u128) -> Self {
        Self(slot & ((1 << KEY_BITS) - 1))
    }
}

/// The short spellings' numbers, by open addressing. It is at most half full.
#[derive(Clone, Copy)]
pub struct Slots<'a> {
    slots: &'a [u128],
    seeds: [u64; 2],
}

impl Slots<'_> {
    pub fn count(self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    fn home(self, key: Key) -> usize {
        let product =
            u128::from(key.0 as u64 ^ self.seeds[0]) * u128::from((key.0 >> 64) as u64 ^ self.seeds[1]);
        let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        // The high bits, so that growing the table keeps the slots in order.
        (hash >> (64 - self.slots.len().trailing_zeros())) as usize
    }

    /// Where a search for `key` starts, which is on its way into the cache.
    #[inline(always)]
    pub fn prefetch(self, key: Key) -> usize {
        let home = self.home(key);
        crate::simd::prefetch(&self.slots[home]);
        home
    }

    /// The number of `key`, or else the free slot where it belongs.
    #[inline(always)]
    pub fn find(self, key: Key, mut at: usize) -> std::result::Result<u32, usize> {
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            if Key::of_slot(slot) == key {
                return Ok((slot >> KEY_BITS) as u32);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }
}

/// Spellings, numbered as they first came, with how often each came.
pub struct Lexicon {
    short: Zeroed<u128>,
    long: HashTable<(u32, u32)>,
    hasher: RandomState,
    seeds: [u64; 2],
    spellings: Vec<u8>,
    /// Spelling `i` is `spellings[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
    counts: Vec<u64>,
}

impl Lexicon {
    pub fn new() -> Result<Self> {
        let hasher = RandomState::default();
        Ok(Self {
            short: Zeroed::new(256)?,
            long: HashTable::new(),
            seeds: [hasher.hash_one(0), hasher.hash_one(1)],
            hasher,
            spellings: Vec::new(),
            bounds: vec![0],
            counts: Vec::new(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn bytes(&self) -> usize {
        16 * (self.short.len() + self.len()) + 9 * self.long.capacity() + self.spellings.len()
    }

    /// The table, for a loop that finds the short spellings that are already here.
    #[inline(always)]
    pub fn slots(&self) -> Slots<'_> {
        Slots { slots: &self.short, seeds: self.seeds }
    }

    /// Counts occurrences. In a loop of its own, many of them wait for memory at once.
    pub fn count(&mut self, numbers: &[u32]) {
        for &number in numbers {
            if let Some(count) = self.counts.get_mut(number as usize) {
                *count += 1;
            }
        }
    }

    /// Makes room for `more` spellings. Until they have come, no search starts from another slot.
    pub fn reserve(&mut self, more: usize) -> Result<()> {
        let needed = 2 * (self.len() - self.long.len() + more);
        if needed > self.short.len() {
            let old = std::mem::replace(&mut self.short, Zeroed::new(needed.next_power_of_two())?);
            for &slot in old.iter().filter(|&&slot| slot != 0) {
                let (slots, key) = (self.slots(), Key::of_slot(slot));
                if let Err(free) = slots.find(key, slots.home(key)) {
                    self.short[free] = slot;
                }
            }
        }
        Ok(())
    }

    /// The number of a spelling, which is not empty, and may be new.
    pub fn add(&mut self, spelling: &[u8]) -> Result<u32> {
        let next = self.len() as u32;
        let number = if spelling.len() <= SHORT {
            self.reserve(1)?;
            let (slots, key) = (self.slots(), Key::of(spelling));
            slots.find(key, slots.home(key)).unwrap_or_else(|free| {
                self.short[free] = key.0 | u128::from(next) << KEY_BITS;
                next
            })
        } else {
            // With its hash at hand, an entry moves to a larger table without a look at its spelling.
            let hash = self.hasher.hash_one(spelling) as u32;
            let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
            let same = |&(number, _): &(u32, u32)| {
                self.spellings[self.bounds[number as usize]..self.bounds[number as usize + 1]] == *spelling
            };
            self.long.entry(spread(hash), same, |entry| spread(entry.1)).or_insert((next, hash)).get().0
        };
        if number == next {
            self.spellings.extend_from_slice(spelling);
            self.bounds.push(self.spellings.len());
            self.counts.push(0);
        }
        Ok(number)
    }

    /// Each spelling and its count, by number.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], u64)> {
        self.bounds.windows(2).map(|ends| &self.spellings[ends[0]..ends[1]]).zip(self.counts.iter().copied())
    }
}
