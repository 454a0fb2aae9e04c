//! Bindings of [`crate::corpus`] and [`crate::count`].

mod cells;
mod corpora;
mod documents;
mod records;
mod text;
mod tokens;
mod vocabulary;

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::runner::Runner;
use crate::{Error, Result, corpus};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("END", corpus::END)?;
    module.add("DROPPED", corpus::DROPPED)?;
    module.add("MAX_TOKEN_BYTES", corpus::MAX_TOKEN_BYTES)?;
    module.add("MAX_EXACT_BASKET", crate::count::baskets::MAX_EXACT)?;
    module.add_function(wrap_pyfunction!(copy, module)?)?;
    cells::register(module)?;
    corpora::register(module)?;
    documents::register(module)?;
    records::register(module)?;
    text::register(module)?;
    tokens::register(module)?;
    vocabulary::register(module)
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::basic::from_utf8(bytes).map_err(|error| Error::Invalid(error.to_string()))
}

/// Copies on all threads, which so share the cost of touching new memory.
#[pyfunction]
fn copy(
    py: Python<'_>,
    runner: &Runner,
    source: PyReadonlyArray1<'_, u8>,
    mut target: PyReadwriteArray1<'_, u8>,
) -> PyResult<usize> {
    let (parts, out): (Vec<_>, _) = (source.as_slice()?.chunks(1 << 20).collect(), target.as_slice_mut()?);
    runner.run(py, |_| Ok(concatenate_into(&parts, out)))
}

/// Copies `parts`, one after another, to the start of `out`, and says how many values they have.
fn concatenate_into<T: Copy + Send + Sync>(parts: &[impl AsRef<[T]> + Sync], mut out: &mut [T]) -> usize {
    let places: Vec<_> = parts.iter().map_while(|part| out.split_off_mut(..part.as_ref().len())).collect();
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(part.as_ref()));
    parts.iter().map(|part| part.as_ref().len()).sum()
}

/// `parts` as one array. NumPy allocates it, on huge pages, and raises `MemoryError` if it can't.
fn concatenate<'py, T: Element + Copy>(
    py: Python<'py>,
    runner: &Runner,
    parts: &[impl AsRef<[T]> + Sync],
) -> PyResult<Array<'py, T>> {
    let length: usize = parts.iter().map(|part| part.as_ref().len()).sum();
    let array: Array<T> =
        py.import("numpy")?.call_method1("empty", (length, T::get_dtype(py)))?.cast_into()?;
    let mut writable = array.readwrite();
    let out = writable.as_slice_mut()?;
    runner.run(py, |_| Ok(concatenate_into(parts, out)))?;
    drop(writable);
    Ok(array)
}
