//! Documents → provisional ids, on all threads.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::HashSet;
use rayon::prelude::*;

use super::lexicon::Lexicon;
use super::scan::{Text, scan};
use super::words::{Entry, Shards};
use super::{END, GIVEN_BYTE, Spelling};
use crate::simd::Level;
use crate::{Job, Result};

/// What a thread takes at a time.
const SPAN_BYTES: usize = 1 << 16;
/// With more, one batch of text could take the ids past 32 bits.
const MAX_LANES: usize = 64;

/// Each thread has a lexicon of its own, a *lane*, so none waits for another. The id of a lane's spelling
/// is `number * lanes + lane`.
///
/// Spellings are kept as the text has them, and each is folded once, in [`Tokenizer::take_words`].
pub struct Tokenizer {
    spelling: Spelling,
    lanes: Vec<Lexicon>,
    stop_words: HashSet<Vec<u8>>,
    folded_stop_words: HashSet<Vec<u8>>,
}

impl Tokenizer {
    pub fn new(spelling: Spelling, stop_words: Vec<Vec<u8>>, threads: usize) -> Result<Self> {
        let texts = stop_words.iter().filter_map(|word| str::from_utf8(word).ok());
        Ok(Self {
            spelling,
            lanes: (0..threads.clamp(1, MAX_LANES)).map(|_| Lexicon::new()).collect::<Result<_>>()?,
            folded_stop_words: texts.map(|word| spelling.fold(word).as_bytes().to_vec()).collect(),
            stop_words: stop_words.into_iter().collect(),
        })
    }

    /// The ids of the tokens of `texts`, with [`END`] after each document, in consecutive parts.
    pub fn add_texts(&mut self, texts: &[Text<'_>], level: Level, job: &Job) -> Result<Vec<Vec<u32>>> {
        let (spelling, lanes) = (self.spelling, self.lanes.len());
        let spans: Vec<_> = texts.iter().flat_map(|&text| spans(text, spelling)).collect();
        let next = AtomicUsize::new(0);
        let work = |(lane, lexicon): (usize, &mut Lexicon)| {
            let mut parts = Vec::new();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(&span) = spans.get(index) else { return Ok(parts) };
                job.check()?;
                let mut ids = scan(level, span, spelling, lexicon)?;
                for id in &mut ids {
                    *id = if *id == END { END } else { *id * lanes as u32 + lane as u32 };
                }
                parts.push((index, ids));
            }
        };
        let parts: Vec<_> = self.lanes.par_iter_mut().enumerate().map(work).collect::<Result<_>>()?;
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        parts.sort_unstable_by_key(|part| part.0);
        Ok(parts.into_iter().map(|part| part.1).collect())
    }

    /// Every id so far is below this.
    pub fn id_bound(&self) -> usize {
        self.lanes.len() * self.lanes.iter().map(Lexicon::len).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        self.lanes.iter().map(Lexicon::bytes).sum::<usize>() + 4 * self.id_bound()
    }

    /// Each lane's words, without the stop words. Ids start afresh after this.
    pub fn take_words(&mut self, job: &Job) -> Result<Vec<Shards>> {
        let lanes = self.lanes.len();
        let list = |(lane, lexicon): (usize, &mut Lexicon)| {
            let mut shards = Shards::default();
            for (number, (token, count)) in std::mem::replace(lexicon, Lexicon::new()?).iter().enumerate() {
                job.check()?;
                let folded = str::from_utf8(token).map(|token| self.spelling.fold(token));
                let (word, stop_words) = match &folded {
                    Ok(folded) => (folded.as_bytes(), &self.folded_stop_words),
                    Err(_) => (token.strip_prefix(&[GIVEN_BYTE]).unwrap_or(token), &self.stop_words),
                };
                if !word.is_empty() && !stop_words.contains(word) {
                    shards.push(Entry { word, id: (number * lanes + lane) as u32, count });
                }
            }
            Ok(shards)
        };
        self.lanes.par_iter_mut().enumerate().map(list).collect()
    }
}

fn spans(mut rest: Text<'_>, spelling: Spelling) -> impl Iterator<Item = Text<'_>> {
    std::iter::from_fn(move || {
        let end = rest.end_of_run(SPAN_BYTES, spelling);
        rest.bytes.split_off(..end).filter(|bytes| !bytes.is_empty()).map(|bytes| Text { bytes, ..rest })
    })
}
