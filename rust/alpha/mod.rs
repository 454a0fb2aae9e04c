//! U, V → W: the sums over contexts behind α-embeddings, and the search behind their limits.
//!
//! With β = (1 − α)/2, and t = s − log q centred under q, every α-embedding is a positive multiple of
//!
//! ```text
//! (1/β) Σ_χ q(χ) · expm1(β t_χ) · value_χ
//! ```
//!
//! because the values sum to zero under q. The caller forms keys and values in float64, and scales the result.

mod attention;
mod bins;
mod contexts;
mod logits;
mod peaks;
mod quantized;
mod scan;
mod search;
mod softmax;
mod sparse;
mod sweep;
mod table;
mod tile;

pub use attention::attend;
pub use contexts::{Contexts, Sums};
pub use quantized::Index;
pub use search::{Exclusions, Hit, search, search_here};
pub use sparse::{SparseRows, embed_distributions, sparse_product};
pub use sweep::sweep;
pub use table::Table;

use crate::{Error, Result};

fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(otherwise.into())) }
}

/// Rows in a task: about `most` or fewer, in a multiple of `unit`, so that all threads have as many tasks.
fn task_rows(rows: usize, most: usize, unit: usize) -> usize {
    let tasks = rows.div_ceil(most.max(1)).max(1).next_multiple_of(rayon::current_num_threads());
    rows.div_ceil(tasks).max(1).next_multiple_of(unit)
}

fn contiguous<'a>(matrix: ndarray::ArrayView2<'a, f32>) -> Result<&'a [f32]> {
    ensure(matrix.ncols() > 0, "a matrix needs at least one column")?;
    matrix.to_slice().ok_or_else(|| Error::Invalid("a matrix must be C-contiguous".into()))
}
