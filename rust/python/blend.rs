//! Bindings of [`crate::blend`].

use numpy::{PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::runner::Runner;
use crate::blend;

/// What isn't a string of valid text has no spelling.
fn spellings(words: &[Bound<'_, PyAny>]) -> Vec<Option<PyBackedStr>> {
    words.iter().map(|word| word.extract().ok()).collect()
}

fn texts(spellings: &[Option<PyBackedStr>]) -> Vec<&str> {
    spellings.iter().map(|word| word.as_deref().unwrap_or("")).collect()
}

#[pyfunction]
fn add_spelling(
    runner: &Runner,
    words: Vec<Bound<'_, PyAny>>,
    centred: PyReadonlyArray2<'_, f32>,
    chance: f32,
    mut out: PyReadwriteArray2<'_, f32>,
) -> PyResult<()> {
    let (py, words, centred, out) = (out.py(), spellings(&words), centred.as_array(), out.as_slice_mut()?);
    runner.run(py, |job| blend::add_spelling(&texts(&words), centred, chance, out, job))
}

#[pyfunction]
fn from_spelling(
    runner: &Runner,
    words: Vec<Bound<'_, PyAny>>,
    known: PyReadonlyArray2<'_, f32>,
    mut out: PyReadwriteArray2<'_, f32>,
) -> PyResult<()> {
    let (py, words, known, out) = (out.py(), spellings(&words), known.as_array(), out.as_slice_mut()?);
    runner.run(py, |job| blend::from_spelling(&texts(&words), known, out, job))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(add_spelling, module)?)?;
    module.add_function(wrap_pyfunction!(from_spelling, module)?)
}
