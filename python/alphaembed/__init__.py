"""Word and item embeddings: corpus → counts → GloVe → α-embeddings."""

from ._core import __version__ as __version__
from .alpha import *  # noqa: F403
from .cooccurrences import Cooccurrences as Cooccurrences
from .counting import *  # noqa: F403
from .embeddings import Embeddings as Embeddings
from .evaluation import *  # noqa: F403
from .interop import *  # noqa: F403
from .model import GloveModel as GloveModel
from .pipeline import fit as fit
from .store import load as load
from .training import *  # noqa: F403
from .vocabulary import Vocabulary as Vocabulary
