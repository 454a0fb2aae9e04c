//! Documents → provisional ids and lists of words.

use std::borrow::Cow;

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;

use super::{Array, Runner, concatenate};
use crate::corpus::words::{self, Entry, SHARDS, Shards};
use crate::corpus::{self, END, Spelling, Text};

type PackedWords<'py> = (Array<'py, u8>, Array<'py, i64>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tokenizer>()?;
    module.add_function(wrap_pyfunction!(list_words, module)?)
}

/// The bytes that stand for a string or an integer.
pub fn word_bytes<'a>(word: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(text) = word.cast::<PyString>() {
        return Ok(text.to_str()?.as_bytes().into());
    }
    let integer = word.extract::<i64>().map(i128::from).or_else(|_| word.extract::<u64>().map(i128::from));
    match integer.ok().and_then(words::from_integer) {
        Some(bytes) => Ok(bytes.to_vec().into()),
        None => Err(PyValueError::new_err(format!(
            "a token must be a string or an integer of at most 64 bits, not {:.60}",
            word.repr()?.to_string()
        ))),
    }
}

#[pyclass]
struct Tokenizer {
    inner: corpus::Tokenizer,
    given: Vec<u32>,
}

#[pymethods]
impl Tokenizer {
    #[new]
    fn new(
        words: bool,
        lowercase: bool,
        stop_words: Vec<Bound<'_, PyAny>>,
        threads: usize,
    ) -> PyResult<Self> {
        let stop_words =
            stop_words.iter().map(|word| Ok(word_bytes(word)?.into())).collect::<PyResult<_>>()?;
        Ok(Self {
            inner: corpus::Tokenizer::new(Spelling { words, lowercase }, stop_words, threads)?,
            given: vec![],
        })
    }

    #[getter]
    fn bytes(&self) -> usize {
        self.inner.bytes()
    }

    #[getter]
    fn id_bound(&self) -> usize {
        self.inner.id_bound()
    }

    /// The ids of blocks of text, each with whether its lines are documents, and its name.
    fn add_texts<'py>(
        &mut self,
        py: Python<'py>,
        runner: &Runner,
        blocks: Vec<(PyBackedBytes, bool, String)>,
    ) -> PyResult<Array<'py, u32>> {
        let texts: Vec<_> =
            blocks.iter().map(|(bytes, lines, name)| Text { bytes, lines: *lines, name }).collect();
        let parts = runner.run(py, |job| self.inner.add_texts(&texts, runner.level, job))?;
        concatenate(py, runner, &parts)
    }

    /// Takes tokens of a document, and says how many ids wait for `take_given`.
    fn add_tokens(&mut self, tokens: &Bound<'_, PyAny>, ends_document: bool) -> PyResult<usize> {
        if let Ok(array) = tokens.cast_exact::<PyArray1<i64>>() {
            self.inner.add_integers(array.try_readonly()?.as_slice()?, &mut self.given)?;
        } else {
            for token in tokens.try_iter()? {
                let token = token?;
                let word = word_bytes(&token)?;
                if !word.is_empty() {
                    self.given.push(self.inner.add_token(&word)?);
                }
            }
        }
        self.given.extend(ends_document.then_some(END));
        Ok(self.given.len())
    }

    fn take_given<'py>(&mut self, py: Python<'py>) -> Array<'py, u32> {
        let ids = PyArray1::from_slice(py, &self.given);
        self.given.clear();
        ids
    }

    fn take_words<'py>(&mut self, py: Python<'py>, runner: &Runner) -> PyResult<PackedWords<'py>> {
        pack(py, runner, &runner.run(py, |job| self.inner.take_words(job))?)
    }
}

/// The list of the `words` whose count is not zero. A word's id is its index.
#[pyfunction]
fn list_words<'py>(
    py: Python<'py>,
    runner: &Runner,
    words: Vec<Bound<'py, PyAny>>,
    counts: PyReadonlyArray1<'py, i64>,
) -> PyResult<PackedWords<'py>> {
    let mut shards = Shards::default();
    for (id, (word, &count)) in
        words.iter().zip(counts.as_slice()?).enumerate().filter(|entry| *entry.1.1 > 0)
    {
        py.check_signals()?;
        shards.push(Entry { word: &word_bytes(word)?, id: id as u32, count: count as u64 });
    }
    pack(py, runner, &[shards])
}

/// One list with the entries of all of `lists`: its bytes, and the bounds of its shards.
fn pack<'py>(py: Python<'py>, runner: &Runner, lists: &[Shards]) -> PyResult<PackedWords<'py>> {
    let (mut parts, mut bounds) = (Vec::new(), vec![0]);
    for shard in 0..SHARDS {
        parts.extend(lists.iter().map(|list| &list.0[shard]).filter(|part| !part.is_empty()));
        bounds.push(bounds[shard] + lists.iter().map(|list| list.0[shard].len() as i64).sum::<i64>());
    }
    Ok((concatenate(py, runner, &parts)?, bounds.into_pyarray(py)))
}
