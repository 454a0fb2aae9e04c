//! Python's documents → bytes for the tokenizer. No other thread can share this work, so it only copies.

use numpy::{Element, PyArray1, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFrozenSet, PyIterator, PyList, PySet, PyString, PyTuple};

use crate::corpus::{CELL_BYTE, END_BYTE, GIVEN_BYTE, check_length, words};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(join_documents, module)?)?;
    module.add_function(wrap_pyfunction!(join_tokens, module)?)
}

/// Calls `take` with the bytes that stand for a string or an integer.
pub fn with_word<T>(word: &Bound<'_, PyAny>, take: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
    if let Ok(text) = word.cast_exact::<PyString>().or_else(|_| word.cast::<PyString>()) {
        return Ok(take(text.to_str()?.as_bytes()));
    }
    match word.extract::<i64>().map(i128::from).or_else(|_| word.extract::<u64>().map(i128::from)) {
        Ok(integer) => Ok(take(&words::from_integer(integer))),
        Err(_) => Err(PyValueError::new_err(format!(
            "a token must be a string or an integer of at most 64 bits, not {:.60}",
            word.repr()?.to_string()
        ))),
    }
}

/// Takes documents until they make `size` bytes: strings, or with `tokens` the built-in collections, which
/// include `sets` if that says so. Gives the bytes, how many it took, and the one that stopped it, if any: it
/// is of another kind, long, or at fault.
#[pyfunction]
fn join_documents<'py>(
    documents: Bound<'py, PyIterator>,
    size: usize,
    tokens: bool,
    sets: bool,
) -> PyResult<(Bound<'py, PyBytes>, usize, Vec<Bound<'py, PyAny>>)> {
    let (py, mut out, mut taken, mut left) = (documents.py(), Vec::new(), 0, Vec::new());
    for document in documents {
        let (document, start) = (document?, out.len());
        let written = if tokens {
            write_collection(&document, size, sets, &mut out)
        } else {
            write_text(&document, size, &mut out)
        };
        if written.is_none() {
            out.truncate(start);
            left.push(document);
            break;
        }
        out.push(END_BYTE);
        taken += 1;
        if out.len() >= size {
            break;
        }
    }
    Ok((PyBytes::new(py, &out), taken, left))
}

fn write_text(document: &Bound<'_, PyAny>, most: usize, out: &mut Vec<u8>) -> Option<()> {
    let text = document.cast_exact::<PyString>().ok().filter(|text| text.len().is_ok_and(|n| n <= most))?;
    // Unlike `to_str`, this leaves no copy in the string.
    text.encode_utf8().ok().map(|text| out.extend_from_slice(text.as_bytes()))
}

/// It takes only what can be read again, should it have to give up.
fn write_collection(document: &Bound<'_, PyAny>, most: usize, sets: bool, out: &mut Vec<u8>) -> Option<()> {
    let is_set =
        || document.is_exact_instance_of::<PySet>() || document.is_exact_instance_of::<PyFrozenSet>();
    let listed = if document.is_exact_instance_of::<PyList>()
        || document.is_exact_instance_of::<PyTuple>()
        || sets && is_set()
    {
        document
    } else {
        document
            .cast_exact::<PyUntypedArray>()
            .ok()
            .filter(|array| array.ndim() == 1 && array.shape()[0] <= most)?;
        if write_integers::<i64>(document, out).or_else(|| write_integers::<i32>(document, out)).is_some() {
            return Some(());
        }
        &document.call_method0(pyo3::intern!(document.py(), "tolist")).ok()?
    };
    write_tokens(listed.try_iter().ok()?, 2 * most, "", out).ok()?.then_some(())
}

fn write_integers<T: Element + Copy + Into<i128>>(array: &Bound<'_, PyAny>, out: &mut Vec<u8>) -> Option<()> {
    let array = array.cast::<PyArray1<T>>().ok()?.try_readonly().ok()?;
    array.as_slice().ok()?.iter().for_each(|&value| write_word(&words::from_integer(value.into()), out));
    Some(())
}

#[inline(always)]
fn write_word(word: &[u8], out: &mut Vec<u8>) {
    if !word.is_empty() {
        out.push(GIVEN_BYTE);
        out.extend_from_slice(word);
    }
    out.push(CELL_BYTE);
}

/// The next `size` bytes or so of the document `name`, with [`END_BYTE`] if they are its last.
#[pyfunction]
fn join_tokens<'py>(
    tokens: Bound<'py, PyIterator>,
    size: usize,
    name: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, mut out) = (tokens.py(), Vec::new());
    if write_tokens(tokens, size, name, &mut out)? {
        out.push(END_BYTE);
    }
    Ok(PyBytes::new(py, &out))
}

/// Says whether the tokens ended before `out` had `size` bytes.
fn write_tokens(tokens: Bound<'_, PyIterator>, size: usize, name: &str, out: &mut Vec<u8>) -> PyResult<bool> {
    let py = tokens.py();
    for token in tokens {
        with_word(&token?, |word| {
            write_word(word, out);
            check_length(word, name)
        })
        .map_err(|error| PyValueError::new_err(format!("{name}: {}", error.value(py))))??;
        if out.len() >= size {
            return Ok(false);
        }
    }
    Ok(true)
}
