"""The four kinds of evaluation set."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ..vocabulary import Word


class Question(NamedTuple):
    """a is to b as c is to any of `answers`."""

    a: str
    b: str
    c: str
    answers: tuple[str, ...]
    section: str = ""


class Document(NamedTuple):
    label: str
    text: str | list[Word]


@dataclass(frozen=True)
class SimilaritySet:
    KIND: ClassVar[str] = "similarity"
    name: str
    pairs: list[tuple[str, str, float]] = field(repr=False)
    credit: str = ""


@dataclass(frozen=True)
class AnalogySet:
    KIND: ClassVar[str] = "analogies"
    name: str
    questions: list[Question] = field(repr=False)
    credit: str = ""


@dataclass(frozen=True)
class CategorySet:
    """`members` holds (word, category) pairs."""

    KIND: ClassVar[str] = "categories"
    name: str
    members: list[tuple[str, str]] = field(repr=False)
    credit: str = ""


@dataclass(frozen=True)
class DocumentSet:
    """Without `train`, `documents` are scored by cross-validation."""

    KIND: ClassVar[str] = "documents"
    name: str
    documents: list[Document] = field(repr=False)
    train: list[Document] = field(repr=False, default_factory=list)
    credit: str = ""


EvaluationSet = SimilaritySet | AnalogySet | CategorySet | DocumentSet
KINDS = (SimilaritySet.KIND, AnalogySet.KIND, CategorySet.KIND, DocumentSet.KIND)
