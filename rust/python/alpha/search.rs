//! The binding of [`crate::alpha::search`].

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::{Matrix, Runner};
use crate::alpha;

#[pyclass(frozen)]
pub struct Index(alpha::Index);

#[pymethods]
impl Index {
    #[new]
    fn new(
        runner: &Runner,
        keys: PyReadonlyArray2<'_, f32>,
        biases: PyReadonlyArray1<'_, f64>,
        cosine: bool,
    ) -> PyResult<Self> {
        let (py, keys, biases) = (keys.py(), keys.as_array(), biases.as_array().to_vec());
        runner.run(py, |job| alpha::Index::new(runner.level, keys, biases, cosine, job)).map(Self)
    }

    /// Query i leaves out `excluded[start:stop]`, for the i-th of `spans`. With no runner it is serial.
    fn search<'py>(
        &self,
        runner: Option<&Runner>,
        keys: PyReadonlyArray2<'py, f32>,
        queries: PyReadonlyArray2<'py, f32>,
        k: usize,
        excluded: PyReadonlyArray1<'py, i64>,
        spans: Vec<(usize, usize)>,
    ) -> PyResult<(Matrix<'py, i64>, Matrix<'py, f64>)> {
        let (py, keys, queries, excluded) =
            (keys.py(), keys.as_array(), queries.as_array(), excluded.as_slice()?);
        let exclude: Option<Vec<_>> =
            spans.into_iter().map(|(start, stop)| excluded.get(start..stop)).collect();
        let exclude = exclude.ok_or_else(|| PyValueError::new_err("a span is out of range"))?;
        let hits = match runner {
            Some(runner) => runner.run(py, |job| alpha::search(&self.0, keys, queries, k, &exclude, job))?,
            None => py.detach(|| alpha::search_here(&self.0, keys, queries, k, &exclude))?,
        };
        Ok((hits.mapv(|hit| hit.row).into_pyarray(py), hits.mapv(|hit| hit.score).into_pyarray(py)))
    }
}
