"""Analogies: the share of questions "a is to b as c is to what?" whose best candidate is right."""

import dataclasses
from collections.abc import Hashable, Iterator

import numpy as np

from .._arrays import blocks, unit_rows
from .._running import Run
from ..embeddings import Embeddings
from .matching import Matcher, Rows
from .sets import AnalogySet
from .task import Outcomes, Score, Task

_BATCH_COSINES = 1 << 24
_EPSILON = np.float32(1e-6)
"""Keeps 3CosMul's denominator from zero. The value is gensim's."""


class AnalogyTask(Task):
    KIND, MEASURE, UNIT = AnalogySet.KIND, "accuracy", "questions"

    def __init__(self, dataset: AnalogySet, matcher: Matcher) -> None:
        self.questions = dataset.questions
        rows = matcher.rows(word for question in self.questions for word in question[:3]).reshape(-1, 3)
        forms = matcher.forms(
            {word for question in self.questions for word in (*question[:3], *question.answers)}
        )
        right = {
            answers: {row for answer in answers for row in forms[answer]}
            for answers in {question.answers for question in self.questions}
        }
        known = (rows.min(axis=1) >= 0) & [bool(right[question.answers]) for question in self.questions]
        covered = [self.questions[index] for index in np.flatnonzero(known).tolist()]
        self.rows = rows[known]
        self.right = [right[question.answers] for question in covered]
        self.excluded = [forms[a] + forms[b] + forms[c] for a, b, c, _, _ in covered]
        super().__init__(dataset.name, matcher, known, np.arange(matcher.size))

    def outcomes(self, vectors: Embeddings, place: Rows, run: Run) -> Outcomes:
        # The candidates are the vocabulary's first rows, so they are the first rows of `vectors` too.
        if len(vectors) > self.matcher.size:
            vectors = vectors.subset(vectors.words[: self.matcher.size])
        solve = _add if self.settings.method == "3cosadd" else _multiply
        best = solve(vectors, self.rows, self.excluded, run).tolist()
        outcomes = np.zeros(len(self.known), bool)
        outcomes[self.known] = [row in right for row, right in zip(best, self.right, strict=True)]
        return outcomes

    def item_keys(self) -> list[Hashable]:
        return [(question.c.lower(), question.answers[0].lower()) for question in self.questions]

    def sections(self, outcomes: Outcomes) -> dict[str, Score]:
        """A score for each group of sections, then for each section that has a covered question."""
        names, numbers = np.unique([question.section for question in self.questions], return_inverse=True)
        sections = {
            str(names[number]): [number] for number in dict.fromkeys(numbers.tolist()) if names[number]
        }
        groups: dict[str, list[int]] = {}
        google = any(name.startswith("gram") for name in sections) and "family" in sections
        for name, number in sections.items():
            if google or "/" in name:
                group = (
                    ("syntactic" if name.startswith("gram") else "semantic") if google else name.split("/")[0]
                )
                groups.setdefault(group, []).extend(number)
        scores = {}
        for name, members in (groups | sections).items():
            if ((items := np.isin(numbers, members)) & self.scored).any():
                scores[name] = dataclasses.replace(self.score(outcomes, items), name=name)
        return scores


def _add(vectors: Embeddings, rows: Rows, excluded: list[list[int]], run: Run) -> Rows:
    """3CosAdd: the other word nearest to b − a + c, each at unit length."""
    words, index = np.unique(rows, return_inverse=True)
    unit, index = unit_rows(vectors.vectors[words]), index.reshape(-1, 3)
    best = np.empty(len(rows), np.int64)
    with run.bar("analogies", len(rows), "questions") as advance:
        for block in blocks(len(rows), vectors.dim, run.threads << 20):
            a, b, c = index[block].T
            queries = unit[b] - unit[a] + unit[c]
            found, _ = vectors.nearest(queries, 1, excluded[block], threads=run.threads, progress=False)
            best[block] = found[:, 0]
            advance(len(found))
    return best


def _multiply(vectors: Embeddings, rows: Rows, excluded: list[list[int]], run: Run) -> Rows:
    """3CosMul (Levy and Goldberg 2014): the other word x with the highest s(x, b) s(x, c) / s(x, a).

    s = (1 + cosine) / 2. Questions share their words, so each word's s is computed once per batch.
    """
    unit, best = unit_rows(vectors.vectors), np.empty(len(rows), np.int64)

    def solve(batch: slice) -> None:
        words, index = np.unique(rows[batch], return_inverse=True)
        asked, index = unit[words], index.reshape(-1, 3)
        shifted = np.empty((len(words), len(unit)), np.float32)

        def fill(some: slice) -> None:
            np.maximum(asked @ unit[some].T / 2 + 0.5, 0, out=shifted[:, some])

        def answer(some: slice) -> None:
            for question, (a, b, c) in enumerate(index[some].tolist(), batch.start + some.start):
                scores = shifted[b] * shifted[c]
                scores /= shifted[a] + _EPSILON
                scores[excluded[question]] = -1
                best[question] = row if scores[row := scores.argmax()] >= 0 else -1

        run.each(fill, blocks(len(unit), len(words)))
        run.each(answer, blocks(len(index), len(unit), 1 << 23))

    with run.bar("analogies", len(rows), "questions") as advance:
        for batch in _batches(rows, max(3, _BATCH_COSINES // len(unit))):
            solve(batch)
            advance(batch.stop - batch.start)
    return best


def _batches(rows: Rows, most_words: int) -> Iterator[slice]:
    """Runs of questions that have at most `most_words` distinct words."""
    start, words = 0, set[int]()
    for index, question in enumerate(rows.tolist()):
        words.update(question)
        if len(words) > most_words:
            yield slice(start, index)
            start, words = index, set(question)
    yield slice(start, len(rows))
