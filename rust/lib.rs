//! The hot loops of alphaembed: corpus → [`count`] → [`glove`] → [`alpha`].
//!
//! Functions work on slices, run on the current rayon pool, and report to a [`Job`].

pub mod alpha;
pub mod blend;
pub mod corpus;
pub mod count;
mod error;
pub mod formats;
pub mod glove;
mod job;
#[cfg(feature = "python")]
mod python;
pub mod simd;
mod zeroed;

pub use error::{Error, Result};
pub use job::Job;
