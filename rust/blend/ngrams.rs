//! The character n-grams that words share, each with the sum of its words' vectors.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use hashbrown::HashMap;
use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::{Job, Result};

/// Of the n-grams of `<word>`.
const LENGTHS: RangeInclusive<usize> = 4..=6;
const MAX_LETTERS: usize = 40;
/// The n-grams outnumber the words, so the sum of fewer vectors than this is made anew each time.
const KEPT_FROM: usize = 8;
const SHARDS: usize = 256;

pub struct Ngrams<'a> {
    shards: Vec<Shard>,
    vectors: ArrayView2<'a, f32>,
}

/// The shared n-grams whose hashes start with one byte.
#[derive(Default)]
struct Shard {
    rows: Vec<usize>,
    /// Where an n-gram's rows are, and their sum if it is kept.
    ngrams: HashMap<u64, (Range<usize>, OnceLock<Vec<f32>>)>,
}

impl<'a> Ngrams<'a> {
    /// `vectors` belong to the first of `words`. Any further words add nothing to the sums.
    pub fn new(words: &[&str], vectors: ArrayView2<'a, f32>, job: &Job) -> Result<Self> {
        let runs = words.par_iter().enumerate().chunks(1 << 11).map(|words| {
            let pairs = words.into_iter().flat_map(|(row, word)| hashes(word).map(move |hash| (hash, row)));
            let mut pairs: Vec<_> = pairs.collect();
            pairs.sort_unstable_by_key(|pair| shard_of(pair.0));
            job.check().map(|()| pairs)
        });
        let runs: Vec<_> = runs.collect::<Result<_>>()?;
        let shards = (0..SHARDS).into_par_iter().map(|index| {
            let mut pairs = Vec::new();
            for run in &runs {
                let start = |index| run.partition_point(|pair| shard_of(pair.0) < index);
                pairs.extend_from_slice(&run[start(index)..start(index + 1)]);
            }
            pairs.sort_unstable();
            let mut shard = Shard::default();
            for ngram in pairs.chunk_by(|a, b| a.0 == b.0).filter(|ngram| ngram.len() > 1) {
                let start = shard.rows.len();
                shard.rows.extend(ngram.iter().map(|pair| pair.1).filter(|&row| row < vectors.nrows()));
                shard.ngrams.insert(ngram[0].0, (start..shard.rows.len(), OnceLock::new()));
            }
            job.check().map(|()| shard)
        });
        Ok(Self { shards: shards.collect::<Result<_>>()?, vectors })
    }

    /// Calls `visit` for each shared n-gram of `word`, with its number of vectors and a copy of their sum.
    pub fn each(&self, word: &str, mut visit: impl FnMut(f32, &mut Array1<f32>)) {
        let mut sum = Array1::zeros(self.vectors.ncols());
        for hash in hashes(word) {
            let shard = &self.shards[shard_of(hash)];
            let Some((range, kept)) = shard.ngrams.get(&hash) else { continue };
            let add_up = |sum: &mut Array1<f32>| {
                sum.fill(0.0);
                shard.rows[range.clone()].iter().for_each(|&row| *sum += &self.vectors.row(row));
            };
            if range.len() < KEPT_FROM {
                add_up(&mut sum);
            } else {
                let kept = kept.get_or_init(|| {
                    add_up(&mut sum);
                    sum.to_vec()
                });
                sum.assign(&ndarray::aview1(kept));
            }
            visit(range.len() as f32, &mut sum);
        }
    }
}

/// One for each distinct n-gram. A word with a digit, `_` or punctuation is a number or a code, and has none.
///
/// 64 bits make a collision among a hundred million n-grams unlikely, and a harmless one at that.
fn hashes(word: &str) -> impl Iterator<Item = u64> {
    use GeneralCategoryGroup::{Letter, Mark};
    let is_letter = |c: char| c.is_ascii_alphabetic() || matches!(c.general_category_group(), Letter | Mark);
    let mut hashes = Vec::new();
    if word.chars().count() <= MAX_LETTERS && word.chars().all(is_letter) {
        let marked: Vec<_> = ['<'].into_iter().chain(word.chars()).chain(['>']).collect();
        let mix = |hash: u64, &c: &char| hash.wrapping_add(c.into()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        hashes.reserve(LENGTHS.count() * marked.len());
        hashes.extend(LENGTHS.flat_map(|n| marked.windows(n)).map(|ngram| ngram.iter().fold(0, mix)));
        hashes.sort_unstable();
        hashes.dedup();
    }
    hashes.into_iter()
}

fn shard_of(hash: u64) -> usize {
    (hash >> (u64::BITS - SHARDS.ilog2())) as usize
}
