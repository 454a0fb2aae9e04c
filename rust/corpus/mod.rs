//! Bytes → documents → token ids.
//!
//! A [`Tokenizer`] gives each spelling a provisional id, and hands over its [`words`] whenever memory asks
//! for it. A [`Tally`] merges those into the vocabulary, and a [`WordIndex`] turns the ids into rows.

mod bzip2_blocks;
pub mod compression;
pub mod dump;
pub mod events;
mod lexicon;
pub mod paragraphs;
mod scan;
mod spelling;
mod tokenizer;
mod vocabulary;
pub mod wikitext;
pub mod words;
pub mod zeroed;

pub use spelling::{MAX_TOKEN_BYTES, Spelling};
pub use tokenizer::{Text, Tokenizer};
pub use vocabulary::{Tally, WordIndex, renumber};

/// The byte that ends a document in text. UTF-8 never holds it.
pub const END_BYTE: u8 = 0xFF;
/// The id that ends a document in a run of ids.
pub const END: u32 = u32::MAX;
/// The row of a token that is taken out before the window is laid.
pub const DROPPED: u32 = u32::MAX - 1;
