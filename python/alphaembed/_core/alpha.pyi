from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import Runner

_F32 = NDArray[np.float32]
_F64 = NDArray[np.float64]
_I64 = NDArray[np.int64]

class Table:
    def __new__(cls, rows: int, width: int) -> Table: ...
    def fill(self, start: int, values: _F32) -> None: ...

class Index:
    def __new__(cls, runner: Runner, keys: _F32, biases: _F64, cosine: bool) -> Index: ...
    def search(
        self,
        runner: Runner | None,
        keys: _F32,
        queries: _F32,
        k: int,
        excluded: _I64,
        spans: Sequence[tuple[int, int]],
    ) -> tuple[_I64, _F64]: ...

def attend(
    runner: Runner,
    queries: _F32,
    keys: _F32,
    offsets: _F32,
    log_q: _F64,
    values: Table,
    betas: Sequence[float],
) -> tuple[_F32, _F64]: ...
def sparse_product(runner: Runner, csr: tuple[_I64, NDArray[np.int32], _F32], values: Table) -> _F32: ...
def embed_distributions(
    runner: Runner, csr: tuple[_I64, NDArray[np.int32], _F64], log_q: _F64, beta: float, values: Table
) -> tuple[_F32, _F64]: ...
