//! Bindings of [`crate::formats`].

use std::mem::take;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::runner::Runner;
use crate::formats::{self, binary, cells, text, write};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass]
struct Table(formats::Table);

#[pymethods]
impl Table {
    #[new]
    fn new(dim: usize, limit: usize) -> PyResult<Self> {
        Ok(Self(formats::Table::new(dim, limit)?))
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn read_text(&mut self, py: Python<'_>, runner: &Runner, block: &[u8], line: usize) -> PyResult<usize> {
        runner.run(py, |job| text::read(&mut self.0, block, line, job))
    }

    fn read_binary(&mut self, py: Python<'_>, runner: &Runner, block: &[u8]) -> PyResult<usize> {
        runner.run(py, |job| binary::read(&mut self.0, block, job))
    }

    /// Empties the table into its words, one a line, and its values.
    fn take<'py>(&mut self, py: Python<'py>) -> (Bound<'py, PyBytes>, Array<'py, f32>) {
        self.0.values.shrink_to_fit();
        (PyBytes::new(py, &take(&mut self.0.words)), take(&mut self.0.values).into_pyarray(py))
    }
}

#[pyclass]
struct Cells(cells::Cells);

#[pymethods]
impl Cells {
    #[new]
    fn new(words: usize) -> Self {
        Self(cells::Cells::new(words))
    }

    fn read(&mut self, py: Python<'_>, runner: &Runner, block: &[u8]) -> PyResult<()> {
        runner.run(py, |job| self.0.read(block, job))
    }

    /// Empties the cells into `indptr`, `indices` and `data`.
    fn take<'py>(
        &mut self,
        py: Python<'py>,
        runner: &Runner,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i32>, Array<'py, f32>)> {
        let cells = std::mem::replace(&mut self.0, cells::Cells::new(0));
        let (indptr, indices, data) = runner.run(py, |job| cells.into_csr(job))?;
        Ok((indptr.into_pyarray(py), indices.into_pyarray(py), data.into_pyarray(py)))
    }
}

#[pyfunction]
fn trailing_numbers(line: &[u8]) -> usize {
    text::trailing_numbers(line)
}

#[pyfunction]
fn fits(line: &[u8], dim: usize) -> bool {
    text::fits(line, dim)
}

#[pyfunction]
fn write_rows<'py>(
    py: Python<'py>,
    runner: &Runner,
    words: Vec<PyBackedBytes>,
    vectors: PyReadonlyArray2<'py, f32>,
    binary: bool,
    compression: Option<&str>,
) -> PyResult<Vec<Array<'py, u8>>> {
    let (words, values) = (words.iter().map(|word| &word[..]).collect::<Vec<_>>(), vectors.as_slice()?);
    let pieces = runner.run(py, |job| write::rows(&words, values, binary, compression, job))?;
    Ok(pieces.into_iter().map(|piece| piece.into_pyarray(py)).collect())
}

#[pyfunction]
fn compress(data: &[u8], compression: Option<&str>) -> PyResult<Vec<u8>> {
    Ok(write::compress(data.to_vec(), compression)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_LINE_BYTES", text::MAX_LINE_BYTES)?;
    module.add("PIECE_VALUES", write::PIECE_VALUES)?;
    module.add_class::<Table>()?;
    module.add_class::<Cells>()?;
    module.add_function(wrap_pyfunction!(trailing_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(fits, module)?)?;
    module.add_function(wrap_pyfunction!(write_rows, module)?)?;
    module.add_function(wrap_pyfunction!(compress, module)?)
}
