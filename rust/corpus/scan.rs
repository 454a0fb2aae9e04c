//! The tokenizer's inner loop: text → the numbers of its spellings.
//!
//! It takes a page of text in two passes. The first finds the runs with SIMD, and asks for their slots in the
//! lexicon. By the second, which reads the slots, they are in the cache.

use fearless_simd::{Simd, dispatch, prelude::*, u8x64};

use super::lexicon::{Key, Lexicon, Slots};
use super::{CELL_BYTE, END, END_BYTE, GIVEN_BYTE, MAX_TOKEN_BYTES, Spelling};
use crate::simd::Level;
use crate::{Error, Result};

const PAGE: usize = 1024;

/// Bytes that end between two tokens. [`END_BYTE`] ends a document.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub layout: Layout,
    /// Where it is from, for errors.
    pub name: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// UTF-8.
    Prose,
    /// UTF-8, in which a line feed ends a document too.
    Lines,
    /// Tokens, each with [`CELL_BYTE`] after it.
    Cells,
}

impl Text<'_> {
    /// Where the run that goes on at `from` ends.
    #[inline(always)]
    pub(super) fn end_of_run(self, from: usize, spelling: Spelling) -> usize {
        let rest = self.bytes.get(from..).unwrap_or_default();
        let length = match self.layout {
            Layout::Cells => memchr::memchr2(CELL_BYTE, END_BYTE, rest),
            _ => rest.iter().position(|&byte| spelling.separates(byte)),
        };
        length.map_or(self.bytes.len(), |length| from + length)
    }
}

/// Where a run starts or a document ends.
#[derive(Clone, Copy, Default)]
struct Start {
    key: Key,
    at: usize,
    home: usize,
}

/// The numbers in `lexicon` of the tokens of `text`, with [`END`] after each document.
pub fn scan(level: Level, text: Text<'_>, spelling: Spelling, lexicon: &mut Lexicon) -> Result<Vec<u32>> {
    dispatch!(level, simd => scan_with(simd, text, spelling, lexicon))
}

#[inline(always)]
fn scan_with<S: Simd>(
    simd: S,
    text: Text<'_>,
    spelling: Spelling,
    lexicon: &mut Lexicon,
) -> Result<Vec<u32>> {
    let mut numbers = Vec::with_capacity(text.bytes.len() / 5);
    let mut starts = [Start::default(); PAGE];
    let (mut next, mut in_run) = (classify(simd, text, spelling, 0), 0);
    for page in (0..text.bytes.len()).step_by(PAGE) {
        lexicon.reserve(PAGE)?;
        let (slots, mut found) = (lexicon.slots(), 0);
        for base in (page..text.bytes.len().min(page + PAGE)).step_by(64) {
            let (runs, ends) = std::mem::replace(&mut next, classify(simd, text, spelling, base + 64));
            let gaps = !(u128::from(next.0) << 64 | u128::from(runs));
            let mut bits = runs & !(runs << 1 | in_run) | ends;
            in_run = runs >> 63;
            while bits != 0 {
                let offset = bits.trailing_zeros() as usize;
                let (at, length) = (base + offset, ((gaps >> offset) as u64).trailing_zeros() as usize);
                let key = text.bytes[at..].first_chunk().map_or(Key::default(), |&b| Key::new(b, length));
                starts[found] = Start { key, at, home: slots.prefetch(key) };
                found += 1;
                bits &= bits - 1;
            }
        }

        let slot_count = slots.count();
        let mut rest = &starts[..found];
        while let Some((start, after)) = {
            // Only a run with very many tokens makes the table grow here, which moves the homes.
            let slots = lexicon.slots();
            let known = if slots.count() == slot_count { add_known(rest, slots, &mut numbers) } else { 0 };
            rest[known..].split_first()
        } {
            add_any(text, start.at, spelling, lexicon, &mut numbers)?;
            rest = after;
        }
    }
    lexicon.count(&numbers);
    Ok(numbers)
}

/// Which of the 64 bytes from `base` on are in runs, and which end documents.
#[inline(always)]
fn classify<S: Simd>(simd: S, text: Text<'_>, spelling: Spelling, base: usize) -> (u64, u64) {
    let rest = text.bytes.get(base..).unwrap_or_default();
    let bytes = if let Some(bytes) = rest.get(..64) {
        u8x64::from_slice(simd, bytes)
    } else {
        let mut padded = [if text.layout == Layout::Cells { CELL_BYTE } else { b' ' }; 64];
        padded[..rest.len()].copy_from_slice(rest);
        u8x64::from_slice(simd, &padded)
    };
    let (marked, line_ends) = (bytes.simd_eq(END_BYTE).to_bitmask(), bytes.simd_eq(b'\n').to_bitmask());
    let runs = if text.layout == Layout::Cells {
        !bytes.simd_eq(CELL_BYTE).to_bitmask()
    } else if spelling.words {
        let letters = ((bytes | 0x20) - b'a').simd_lt(26);
        (letters | (bytes - b'0').simd_lt(10) | bytes.simd_eq(b'_') | bytes.simd_ge(0x80)).to_bitmask()
    } else {
        !((bytes.simd_eq(b' ') | bytes.simd_eq(b'\t')).to_bitmask() | line_ends)
    };
    (runs & !marked, if text.layout == Layout::Lines { marked | line_ends } else { marked })
}

/// Numbers runs for as long as each is a short spelling that the lexicon has, and says how many were.
#[inline(always)]
fn add_known(starts: &[Start], slots: Slots<'_>, numbers: &mut Vec<u32>) -> usize {
    for (done, start) in starts.iter().enumerate() {
        let Ok(number) = slots.find(start.key, start.home) else { return done };
        numbers.push(number);
    }
    starts.len()
}

/// Numbers whatever starts at `at`.
fn add_any(
    text: Text<'_>,
    at: usize,
    spelling: Spelling,
    lexicon: &mut Lexicon,
    numbers: &mut Vec<u32>,
) -> Result<()> {
    let run = &text.bytes[at..text.end_of_run(at, spelling)];
    if run.is_empty() {
        numbers.push(END);
        return Ok(());
    }
    let mut add = |token: &[u8]| {
        check_length(token.strip_prefix(&[GIVEN_BYTE]).unwrap_or(token), text.name)?;
        numbers.push(lexicon.add(token)?);
        Ok(())
    };
    if text.layout == Layout::Cells || !spelling.words || run.is_ascii() {
        return add(run);
    }
    Spelling::split(&String::from_utf8_lossy(run)).try_for_each(|token| add(token.as_bytes()))
}

#[inline]
pub fn check_length(token: &[u8], place: &str) -> Result<()> {
    if token.len() <= MAX_TOKEN_BYTES {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{place} has a token longer than the limit of 1 MB, which starts {:?}; remove it, or split it",
        String::from_utf8_lossy(&token[..24])
    )))
}
