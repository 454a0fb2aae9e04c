//! Counts → U, V.
//!
//! Words are dealt round-robin into B blocks: word w has slot w / B of block w % B. That cuts X into B × B
//! [`tiles`], each of which touches one block of word parameters and one of context parameters.
//! [`train_tiles`] trains a list of them on all threads.

mod kernel;
mod math;
mod parallel;
mod parameters;
pub mod tiles;

pub use kernel::Rule;
pub use parallel::{Tile, train_tiles};
pub use parameters::{Layout, initialize};
