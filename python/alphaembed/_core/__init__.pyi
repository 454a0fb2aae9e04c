from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from . import alpha as alpha
from . import blend as blend
from . import count as count
from . import formats as formats
from . import glove as glove

__version__: str

def available_threads() -> int: ...
def simd_levels() -> list[str]: ...
def crc32(data: NDArray[np.uint8], value: int) -> int: ...

class Runner:
    def __new__(cls, threads: int, simd: str | None) -> Runner: ...
    @property
    def threads(self) -> int: ...
    def report_to(self, advance: Callable[[int], object] | None) -> None: ...
