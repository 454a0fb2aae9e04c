//! Runs Rust work off the GIL while the calling thread watches for signals.

use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::{PyOSError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::simd::{self, Level};
use crate::{Job, Result};

const POLL: Duration = Duration::from_millis(40);

/// The threads, SIMD level and progress callback of one public call.
///
/// It must not outlive that call: a pool that survives a `fork` has no threads in the child.
#[pyclass(frozen)]
pub struct Runner {
    pool: ThreadPool,
    pub level: Level,
    advance: Mutex<Option<Py<PyAny>>>,
}

#[pymethods]
impl Runner {
    #[new]
    fn new(threads: usize, simd: Option<&str>) -> PyResult<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self {
            pool: pool
                .map_err(|error| PyOSError::new_err(format!("can't start {threads} threads: {error}")))?,
            level: simd::level(simd)?,
            advance: Mutex::new(None),
        })
    }

    #[getter]
    fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Sends the units of finished work to `advance` from now on.
    fn report_to(&self, advance: Option<Py<PyAny>>) {
        *self.advance.lock().expect("no holder panics") = advance;
    }
}

impl Runner {
    /// Runs `work` on the pool. A signal, or an error in the progress callback, cancels it.
    pub fn run<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&Job) -> Result<T> + Send) -> PyResult<T> {
        let job = &Job::default();
        let result = py.detach(|| {
            self.pool.in_place_scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move |_| drop(sender.send(work(job))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return Ok(result?),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.poll(py, job)).inspect_err(|_| job.cancel())?;
                        }
                        // The scope passes the worker's panic on before anyone sees this error.
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("lost work"));
                        }
                    }
                }
            })
        });
        result.and_then(|value| self.poll(py, job).map(|()| value))
    }

    fn poll(&self, py: Python<'_>, job: &Job) -> PyResult<()> {
        py.check_signals()?;
        let advance = self.advance.lock().expect("no holder panics").as_ref().map(|f| f.clone_ref(py));
        if let Some(advance) = advance {
            advance.call1(py, (job.take_progress(),))?;
        }
        Ok(())
    }
}
