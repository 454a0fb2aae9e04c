//! Bindings of [`crate::alpha`].

mod search;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::runner::Runner;
use crate::alpha::{self, Contexts, SparseRows};

type Matrix<'py, T> = Bound<'py, PyArray2<T>>;
type Csr<'py, T> = (PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, i32>, PyReadonlyArray1<'py, T>);

#[pyclass]
struct Table(alpha::Table);

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python<'_>, rows: u32, width: u16) -> PyResult<Self> {
        Ok(Self(py.detach(|| alpha::Table::zeros(rows as usize, width.into()))?))
    }

    fn fill(&mut self, start: usize, values: PyReadonlyArray2<'_, f32>) -> PyResult<()> {
        Ok(self.0.fill(start, values.as_array())?)
    }
}

/// The sums for one β, or for several that share their work.
#[pyfunction]
fn attend<'py>(
    runner: &Runner,
    queries: PyReadonlyArray2<'py, f32>,
    keys: PyReadonlyArray2<'py, f32>,
    offsets: PyReadonlyArray1<'py, f32>,
    log_q: PyReadonlyArray1<'py, f64>,
    values: &Table,
    betas: Vec<f64>,
) -> PyResult<(Matrix<'py, f32>, Bound<'py, PyArray1<f64>>)> {
    let (py, queries) = (queries.py(), queries.as_array());
    let contexts = Contexts::new(keys.as_array(), offsets.as_slice()?, log_q.as_slice()?, &values.0)?;
    let sums = runner.run(py, |job| match betas[..] {
        [beta] => alpha::attend(runner.level, queries, &contexts, beta, job),
        _ => alpha::sweep(runner.level, queries, &contexts, &betas, job),
    })?;
    Ok((sums.sums.into_pyarray(py), sums.exponents.into_pyarray(py)))
}

fn sparse_rows<'a, T: numpy::Element>(csr: &'a Csr<'_, T>) -> PyResult<SparseRows<'a, T>> {
    Ok(SparseRows { indptr: csr.0.as_slice()?, indices: csr.1.as_slice()?, data: csr.2.as_slice()? })
}

#[pyfunction]
fn sparse_product<'py>(runner: &Runner, csr: Csr<'py, f32>, values: &Table) -> PyResult<Matrix<'py, f32>> {
    let (py, rows) = (csr.0.py(), sparse_rows(&csr)?);
    Ok(runner.run(py, |job| alpha::sparse_product(runner.level, rows, &values.0, job))?.into_pyarray(py))
}

#[pyfunction]
fn embed_distributions<'py>(
    runner: &Runner,
    csr: Csr<'py, f64>,
    log_q: PyReadonlyArray1<'py, f64>,
    beta: f64,
    values: &Table,
) -> PyResult<(Matrix<'py, f32>, Bound<'py, PyArray1<f64>>)> {
    let (py, rows, log_q) = (csr.0.py(), sparse_rows(&csr)?, log_q.as_slice()?);
    let (sums, scales) =
        runner.run(py, |job| alpha::embed_distributions(runner.level, rows, log_q, beta, &values.0, job))?;
    Ok((sums.into_pyarray(py), scales.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Table>()?;
    module.add_class::<search::Index>()?;
    module.add_function(wrap_pyfunction!(attend, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_product, module)?)?;
    module.add_function(wrap_pyfunction!(embed_distributions, module)?)
}
