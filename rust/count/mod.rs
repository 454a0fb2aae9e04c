//! Token ids → sparse counts.
//!
//! Each row of X is made on its own, in a dense accumulator, so there is no map of pairs and no sort. Weights
//! are fixed-point integers and sums are rounded to `f32` once, so any split of the work gives the same bits.
//!
//! [`fill`] writes the rows of a [`Source`]: the [`Contexts`] of a chunk of the corpus, or a [`Sum`] of matrices.

pub mod baskets;
mod contexts;
mod fill;
mod positions;
mod sum;
mod sums;

pub use contexts::{Context, Contexts};
pub use fill::{Output, Source, fill};
pub use positions::{Positions, occurrences};
pub use sum::{Matrix, Sum, Term};
