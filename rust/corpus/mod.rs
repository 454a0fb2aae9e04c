//! Bytes → documents → token ids.
//!
//! A [`Tokenizer`] gives each spelling a provisional id, and hands over its [`words`] whenever memory asks
//! for it. A [`Tally`] merges those into the vocabulary, and a [`WordIndex`] turns the ids into rows.

mod bzip2_blocks;
pub mod compression;
pub mod dump;
pub mod events;
pub mod json_lines;
mod lexicon;
pub mod paragraphs;
mod scan;
mod spelling;
pub mod table;
mod tokenizer;
mod vocabulary;
pub mod wikitext;
pub mod words;

pub use lexicon::Lexicon;
pub use scan::{Layout, Text, check_length, scan};
pub use spelling::{MAX_TOKEN_BYTES, Spelling};
pub use tokenizer::Tokenizer;
pub use vocabulary::{Tally, WordIndex, renumber};

/// The byte that ends a document in text. UTF-8 never holds it.
pub const END_BYTE: u8 = 0xFF;
/// The byte that ends a cell, which is one token whatever it holds. UTF-8 never holds it either, nor the next.
pub const CELL_BYTE: u8 = 0xFD;
/// The first byte of a token that came as one, and so isn't folded.
pub const GIVEN_BYTE: u8 = 0xFC;
/// The id that ends a document in a run of ids.
pub const END: u32 = u32::MAX;
/// The row of a token that is taken out before the window is laid.
pub const DROPPED: u32 = u32::MAX - 1;
