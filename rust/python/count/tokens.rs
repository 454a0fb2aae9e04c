//! Documents → provisional ids and lists of words.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::documents::with_word;
use super::{Array, Runner, concatenate};
use crate::corpus::words::{Entry, SHARDS, Shards};
use crate::corpus::{self, Layout, Spelling, Text};

type PackedWords<'py> = (Array<'py, u8>, Array<'py, i64>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tokenizer>()?;
    module.add_function(wrap_pyfunction!(list_words, module)?)
}

#[pyclass]
struct Tokenizer(corpus::Tokenizer);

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
            stop_words.iter().map(|word| with_word(word, <[u8]>::to_vec)).collect::<PyResult<_>>()?;
        Ok(Self(corpus::Tokenizer::new(Spelling { words, lowercase }, stop_words, threads)?))
    }

    #[getter]
    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    #[getter]
    fn id_bound(&self) -> usize {
        self.0.id_bound()
    }

    /// The ids of blocks of text, each with its layout and its name.
    fn add_texts<'py>(
        &mut self,
        py: Python<'py>,
        runner: &Runner,
        blocks: Vec<(PyBackedBytes, String, String)>,
    ) -> PyResult<Array<'py, u32>> {
        let layout = |name: &str| match name {
            "lines" => Layout::Lines,
            "tokens" => Layout::Cells,
            _ => Layout::Prose,
        };
        let texts: Vec<_> =
            blocks.iter().map(|(bytes, kind, name)| Text { bytes, layout: layout(kind), name }).collect();
        let parts = runner.run(py, |job| self.0.add_texts(&texts, runner.level, job))?;
        concatenate(py, runner, &parts)
    }

    fn take_words<'py>(&mut self, py: Python<'py>, runner: &Runner) -> PyResult<PackedWords<'py>> {
        pack(py, runner, &runner.run(py, |job| self.0.take_words(job))?)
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
        with_word(word, |word| shards.push(Entry { word, id: id as u32, count: count as u64 }))?;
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
