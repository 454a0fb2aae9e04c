//! The spelling step of the default vectors: what words that are spelled alike have in common.

mod ngrams;
mod spelling;

pub use spelling::{add_spelling, from_spelling};
