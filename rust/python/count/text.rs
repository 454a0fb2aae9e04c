//! Bytes on their way to the tokenizer.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Mutex;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::corpus::compression::Compression;
use crate::corpus::{Spelling, paragraphs};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Decompressor>()?;
    module.add_class::<Paragraphs>()?;
    module.add_function(wrap_pyfunction!(check_utf8, module)?)?;
    module.add_function(wrap_pyfunction!(fold, module)?)?;
    module.add_function(wrap_pyfunction!(last_break, module)?)
}

/// A Python function that takes a size and returns at most so many bytes.
struct PythonReader(Py<PyAny>);

impl Read for PythonReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            let bytes = self.0.bind(py).call1((buffer.len(),)).map_err(io::Error::other)?;
            bytes.extract::<&[u8]>().map_err(|error| io::Error::other(PyErr::from(error)))?.read(buffer)
        })
    }
}

#[pyclass(frozen)]
struct Decompressor {
    decoder: Mutex<Box<dyn Read + Send>>,
    name: String,
}

#[pymethods]
impl Decompressor {
    /// The decompressor of a file that starts with `head` and goes on in `read`, if it is compressed.
    #[staticmethod]
    #[pyo3(signature = (head, read, name, threads = 1))]
    fn open(head: &[u8], read: Py<PyAny>, name: String, threads: usize) -> PyResult<Option<Self>> {
        let Some(compression) = Compression::of(head) else { return Ok(None) };
        let packed = BufReader::with_capacity(1 << 18, Cursor::new(head.to_vec()).chain(PythonReader(read)));
        Ok(Some(Self { decoder: Mutex::new(compression.decoder(packed, threads)?), name }))
    }

    /// The next `size` bytes, or all that are left.
    fn read<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::with_capacity(size);
        py.detach(|| {
            self.decoder.lock().expect("no holder panics").by_ref().take(size as u64).read_to_end(&mut bytes)
        })
        .map_err(|error| {
            error.downcast::<PyErr>().unwrap_or_else(|error| {
                PyValueError::new_err(format!("{} is cut short or damaged ({error})", self.name))
            })
        })?;
        Ok(PyBytes::new(py, &bytes))
    }
}

#[pyclass]
struct Paragraphs(paragraphs::Paragraphs);

#[pymethods]
impl Paragraphs {
    #[new]
    fn new() -> Self {
        Self(paragraphs::Paragraphs::default())
    }

    #[getter]
    fn open(&self) -> bool {
        self.0.open
    }

    fn mark<'py>(&mut self, py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, text.len(), |marked| {
            marked.copy_from_slice(text);
            self.0.mark(marked);
            Ok(())
        })
    }
}

/// The length of the valid start of `bytes`, its line feeds, and whether what follows can never be valid.
#[pyfunction]
fn check_utf8(py: Python<'_>, bytes: &[u8]) -> (usize, usize, bool) {
    py.detach(|| {
        let (valid, broken) = match simdutf8::compat::from_utf8(bytes) {
            Ok(_) => (bytes.len(), false),
            Err(error) => (error.valid_up_to(), error.error_len().is_some()),
        };
        (valid, memchr::memchr_iter(b'\n', &bytes[..valid]).count(), broken)
    })
}

#[pyfunction]
fn fold(word: &str, words: bool, lowercase: bool) -> String {
    Spelling { words, lowercase }.fold(word).into_owned()
}

#[pyfunction]
fn last_break(text: &[u8], words: bool) -> usize {
    Spelling { words, lowercase: false }.last_break(text)
}
