"""Opening what `.save` wrote."""

from . import _container
from ._files import PathLike
from .cooccurrences import Cooccurrences
from .embeddings import Embeddings
from .model import GloveModel

Saved = Cooccurrences | GloveModel | Embeddings
KINDS: dict[str, type[Saved]] = {kind.KIND: kind for kind in (Cooccurrences, GloveModel, Embeddings)}


def load(path: PathLike, *, mmap: bool = False) -> Saved:
    """Opens saved counts, a model or embeddings, and verifies the checksums.

    With `mmap`, the large arrays stay in the file, and are read as they are used.
    """
    contents = _container.read(path, mmap=mmap)
    if contents.kind not in KINDS:
        raise ValueError(f"{path} holds a {contents.kind}, not counts, a model or embeddings")
    return KINDS[contents.kind]._from_contents(contents)
