"""Corpus → co-occurrence counts.

The steps can be called apart: `tokens.tokenize` turns text into pieces, `words.choose_words` merges their
words, `chunks.chunks_of` lays their tokens out as rows, and `cells` counts and merges ranges of rows.
"""

from .count import count_cooccurrences
from .event_logs import events
from .sources import read_documents

__all__ = ["count_cooccurrences", "events", "read_documents"]
