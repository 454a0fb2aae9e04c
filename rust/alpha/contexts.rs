//! What the sums over the whole dictionary take, and what they give.

use ndarray::{Array2, ArrayView2};

use super::logits::Keys;
use super::softmax::Mass;
use super::table::Table;
use super::{contiguous, ensure};
use crate::Result;

/// The dictionary as the sums see it: t_χ = query · key_χ + offset_χ, a weight q(χ), and a value.
pub struct Contexts<'a> {
    pub(super) keys: Keys<'a>,
    pub(super) log_q: &'a [f64],
    pub(super) masses: Vec<Mass>,
    pub(super) values: &'a Table,
}

impl<'a> Contexts<'a> {
    pub fn new(
        keys: ArrayView2<'a, f32>,
        offsets: &'a [f32],
        log_q: &'a [f64],
        values: &'a Table,
    ) -> Result<Self> {
        let n = keys.nrows();
        ensure(
            n > 0 && [offsets.len(), log_q.len(), values.rows] == [n; 3],
            "the contexts differ in number",
        )?;
        let masses = log_q.iter().map(|&log| Mass::from_log(log)).collect();
        Ok(Self { keys: Keys { rows: contiguous(keys)?, dim: keys.ncols(), offsets }, log_q, masses, values })
    }

    pub(super) fn len(&self) -> usize {
        self.log_q.len()
    }

    /// Gives each query an equal share of the rows of `sums`.
    pub(super) fn rows<'r, 'q: 'r>(
        &self,
        queries: ArrayView2<'q, f32>,
        sums: &'r mut Sums,
    ) -> Result<Vec<Row<'r>>> {
        ensure(queries.ncols() == self.keys.dim, "queries and keys differ in dimension")?;
        let share = (sums.exponents.len() / queries.nrows().max(1)).max(1);
        let outputs =
            sums.sums.as_slice_mut().expect("made in row order").chunks_mut(share * self.values.width);
        let rows =
            contiguous(queries)?.chunks(self.keys.dim).zip(outputs.zip(sums.exponents.chunks_mut(share)));
        Ok(rows.map(|(query, (sums, exponents))| Row { query, sums, exponents }).collect())
    }
}

/// A query, and the room for its results.
pub(super) struct Row<'a> {
    pub query: &'a [f32],
    pub sums: &'a mut [f32],
    pub exponents: &'a mut [f64],
}

/// In each row, Σ q · expm1(β t) · value = `sums` · 2^exponent.
pub struct Sums {
    pub sums: Array2<f32>,
    pub exponents: Vec<f64>,
}

impl Sums {
    pub(super) fn zeros(rows: usize, width: usize) -> Self {
        Self { sums: Array2::zeros((rows, width)), exponents: vec![0.0; rows] }
    }
}
