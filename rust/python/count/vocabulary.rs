//! Lists of words → the vocabulary, and provisional ids → its rows.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::documents::with_word;
use super::{Array, Runner, concatenate};
use crate::corpus;
use crate::corpus::words::{self, WordList};

type PackedWords<'py> = (PyReadonlyArray1<'py, u8>, PyReadonlyArray1<'py, i64>);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Tally>()?;
    module.add_class::<WordIndex>()?;
    module.add_function(wrap_pyfunction!(renumber, module)?)
}

fn word_list<'a>((bytes, bounds): &'a PackedWords<'_>) -> PyResult<WordList<'a>> {
    Ok(WordList { bytes: bytes.as_slice()?, bounds: bounds.as_slice()? })
}

#[pyclass]
struct Tally(corpus::Tally);

#[pymethods]
impl Tally {
    #[new]
    fn new(min_count: u64, max_words: usize) -> Self {
        Self(corpus::Tally::new(min_count, max_words))
    }

    /// Adds the same shards of every list, and says how many words it now keeps.
    fn add(&mut self, py: Python<'_>, runner: &Runner, lists: Vec<PackedWords<'_>>) -> PyResult<usize> {
        let lists = lists.iter().map(word_list).collect::<PyResult<Vec<_>>>()?;
        runner.run(py, |job| self.0.add(&lists, job))?;
        Ok(self.0.kept.len())
    }

    /// The tokens, the distinct words and the highest count, of kept words and others alike.
    #[getter]
    fn totals(&self) -> (u64, u64, u64) {
        (self.0.tokens, self.0.distinct, self.0.highest_count)
    }

    /// The words that it keeps, in the vocabulary's order, and their counts.
    fn take<'py>(&mut self, py: Python<'py>, runner: &Runner) -> PyResult<(Vec<Py<PyAny>>, Array<'py, i64>)> {
        runner.run(py, |_| {
            self.0.sort();
            Ok(())
        })?;
        let counts: Vec<_> = self.0.kept.iter().map(|(count, _)| count.0 as i64).collect();
        let words = std::mem::take(&mut self.0.kept).into_iter().map(|(_, word)| {
            py.check_signals()?;
            match words::to_integer(&word) {
                Some(integer) => integer.into_py_any(py),
                None => String::from_utf8_lossy(&word).into_py_any(py),
            }
        });
        Ok((words.collect::<PyResult<_>>()?, counts.into_pyarray(py)))
    }
}

#[pyclass(frozen)]
struct WordIndex(corpus::WordIndex, usize);

#[pymethods]
impl WordIndex {
    /// `aliases` are further spellings of rows. `unknown` is the row of every other word, or `DROPPED`.
    #[new]
    fn new(
        py: Python<'_>,
        words: Vec<Bound<'_, PyAny>>,
        aliases: Vec<(Bound<'_, PyAny>, u32)>,
        unknown: u32,
    ) -> PyResult<Self> {
        let row_count = words.len();
        let mut rows = hashbrown::HashMap::with_capacity(row_count + aliases.len());
        for (word, row) in words.into_iter().zip(0..).chain(aliases) {
            py.check_signals()?;
            rows.entry(with_word(&word, |word| word.into())?).or_insert(row);
        }
        Ok(Self(corpus::WordIndex { rows, unknown }, row_count))
    }

    fn rows_of_ids<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
        list: PackedWords<'py>,
        id_bound: usize,
    ) -> PyResult<Array<'py, u32>> {
        let list = word_list(&list)?;
        Ok(runner.run(py, |job| self.0.rows_of_ids(list, id_bound, job))?.into_pyarray(py))
    }

    fn counts<'py>(
        &self,
        py: Python<'py>,
        runner: &Runner,
        list: PackedWords<'py>,
    ) -> PyResult<Array<'py, i64>> {
        let list = word_list(&list)?;
        Ok(runner.run(py, |job| self.0.counts(list, self.1, job))?.into_pyarray(py))
    }
}

#[pyfunction]
fn renumber<'py>(
    py: Python<'py>,
    runner: &Runner,
    ids: PyReadonlyArray1<'py, u32>,
    rows_of_ids: PyReadonlyArray1<'py, u32>,
) -> PyResult<Array<'py, u32>> {
    let (ids, rows_of_ids) = (ids.as_slice()?, rows_of_ids.as_slice()?);
    concatenate(py, runner, &runner.run(py, |job| corpus::renumber(ids, rows_of_ids, job))?)
}
