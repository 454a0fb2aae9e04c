"""Counts → GloVe."""

from .glove import train_glove

__all__ = ["train_glove"]
