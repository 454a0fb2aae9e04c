//! Vectors from the words that share a word's n-grams.

use ndarray::{ArrayView2, ArrayViewMut1, aview_mut1};
use rayon::prelude::*;

use super::ngrams::Ngrams;
use crate::{Error, Job, Result};

/// An n-gram's mean vector is shrunk as if this many more words had it, with no meaning.
const PRIOR: f32 = 3.0;
const STRENGTH: f32 = 1.15;
/// An n-gram counts from nothing to fully as a word's cosine with its other words rises over this range, in
/// units of the cosine of unrelated words.
const AGREEMENT: [f32; 2] = [1.5, 3.0];

/// Fills `out` with the `centred` vectors, each moved toward the other words that share an n-gram and agree
/// with it in meaning. `chance` is the root mean square of the cosines of pairs of words.
///
/// With oᵍ the sum of the mᵍ other words of n-gram g, and aᵍ their agreement from 0 to 1, a word moves by
/// `STRENGTH` · Σ aᵍ oᵍ / (mᵍ + `PRIOR`) / (Σ aᵍ + 1).
pub fn add_spelling(
    words: &[&str],
    centred: ArrayView2<f32>,
    chance: f32,
    out: &mut [f32],
    job: &Job,
) -> Result<()> {
    let ngrams = Ngrams::new(words, centred, job)?;
    let [low, high] = AGREEMENT.map(|multiple| multiple * chance);
    fill(
        out,
        (words.len() == centred.nrows()).then_some(words),
        centred.ncols(),
        job,
        |row, word, mut out| {
            let own = centred.row(row);
            let (own_square, mut used) = (own.dot(&own), 0.0);
            ngrams.each(word, |count, others| {
                *others -= &own;
                let cosine = others.dot(&own) / (others.dot(others) * own_square).max(1e-6).sqrt();
                let agreement = ((cosine - low) / (high - low)).clamp(0.0, 1.0);
                out.scaled_add(agreement / (count - 1.0 + PRIOR), others);
                used += agreement;
            });
            out *= STRENGTH / (used + 1.0);
            out += &own;
        },
    )
}

/// `known` are the vectors of the first of `words`. Fills `out` with a row for each of the others: the sum of
/// its n-grams' shrunk mean vectors.
pub fn from_spelling(words: &[&str], known: ArrayView2<f32>, out: &mut [f32], job: &Job) -> Result<()> {
    let ngrams = Ngrams::new(words, known, job)?;
    fill(out, words.get(known.nrows()..), known.ncols(), job, |_, word, mut out| {
        ngrams.each(word, |count, sum| out.scaled_add(1.0 / (count + PRIOR), sum));
    })
}

/// Gives `make` each word, with its index and its zeroed row of `out`.
fn fill(
    out: &mut [f32],
    words: Option<&[&str]>,
    dim: usize,
    job: &Job,
    make: impl Fn(usize, &str, ArrayViewMut1<f32>) + Sync,
) -> Result<()> {
    let words = (words.filter(|words| dim > 0 && out.len() == words.len() * dim))
        .ok_or_else(|| Error::Invalid("the words and their vectors differ in number".into()))?;
    out.par_chunks_mut(dim).zip(words).enumerate().with_max_len(256).try_for_each(|(row, (out, word))| {
        out.fill(0.0);
        make(row, word, aview_mut1(out));
        job.check()
    })
}
