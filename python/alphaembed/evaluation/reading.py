"""From a name, a file, a folder or rows in memory to an evaluation set."""

import dataclasses
import difflib
import errno
import os
from collections import Counter
from collections.abc import Iterable, Sized
from itertools import permutations
from pathlib import Path
from typing import Any

from .._files import PathLike, to_path
from .._settings import choice, optional
from ..counting.settings import CountSettings
from . import named
from .labelled import files_under, labelled_documents
from .sets import KINDS, AnalogySet, CategorySet, DocumentSet, EvaluationSet, Question, SimilaritySet
from .tables import Columns, Table, number, plain_name, read_table, table_of, warn_skipped

Source = EvaluationSet | PathLike | Iterable[Any]

MAX_PAIRS = 1000
"""In one file of analogy pairs, where every two of them make a question."""

_PAIR = {f"{stem}{n}" for stem in ("word", "w", "term", "item") for n in "12ab"} | {"first", "second"}
_SCORE = {
    *("score", "similarity", "sim", "relatedness", "rating", "gold", "mean", "average"),
    *("human", "humanmean", "humanscore", "meanrating", "meanscore", "similarityscore", "simlex999"),
}
_QUESTION = {
    *"abcd",
    "word1",
    "word2",
    "word3",
    "word4",
    "w1",
    "w2",
    "w3",
    "w4",
    "target",
    "answer",
    "expected",
}
_SECTION = {"section", "type", "category", "relation"}
_MEMBER = {"word", "concept", "term", "item", "noun", "verb"}
_CATEGORY = {"category", "class", "label", "group", "cluster"}
_NAMES = _PAIR | _SCORE | _QUESTION | _SECTION | _MEMBER | _CATEGORY


def read_evaluation_set(
    source: Source, kind: str | None = None, *, columns: Columns | None = None, encoding: str | None = None
) -> EvaluationSet:
    """Reads a set once, to use many times.

    `source` is a file, a folder, one of `named_sets()`, or rows in memory; for documents, also a
    (train, test) pair of these. `kind` is "similarity", "analogies", "categories" or "documents", and is
    needed only where the rows don't show it. `columns` picks the columns, by header name or by number from 1.
    """
    optional(choice(*KINDS))("kind", kind)
    CountSettings(encoding=encoding)  # checks its name
    if columns is not None and (isinstance(columns, str) or not isinstance(columns, Sized)):
        raise ValueError(f"columns must be a list of names or numbers, not {columns!r}")
    found = _read(source, kind, columns, encoding)
    if kind not in (None, found.KIND):
        raise ValueError(f"{found.name} is a set for {found.KIND}, not for {kind}")
    return found


def _read(source: Any, kind: str | None, columns: Columns | None, encoding: str | None) -> EvaluationSet:
    if isinstance(source, EvaluationSet):
        return source
    if isinstance(source, str) and _name(source) in named.registry() and not Path(source).exists():
        return _read_named(_name(source))
    if isinstance(source, str | os.PathLike):
        source = _existing(source)
    elif not isinstance(source, Iterable):
        raise ValueError(f"a set must be a name, a path or a collection of rows, not {source!r}")
    name = _short_name(source)
    if kind == "documents":
        if isinstance(source, tuple) and len(source) == 2 and not isinstance(source[0], tuple):
            parts = [_existing(part) if isinstance(part, str | os.PathLike) else part for part in source]
            train, test = (labelled_documents(part, columns, encoding) for part in parts)
            return DocumentSet(_short_name(parts[1]), test, train)
        return DocumentSet(name, labelled_documents(source, columns, encoding))
    if not isinstance(source, Path):
        table = table_of(source)
        if columns is None and not table.header and table.width == 3 and kind in (None, "similarity"):
            kind, columns = "similarity", (1, 2, 3)
        if columns is None and not table.header and table.width == 2 and kind == "categories":
            columns = (1, 2)
    elif source.is_dir():
        files = [file for file in files_under(source) if file.suffix != ".json"]
        return _read_analogy_folder(source, files, columns, encoding)
    else:
        table = _table(source, kind, columns, encoding)
    kind = kind or _kind_of(table, columns)
    if kind == "similarity":
        return SimilaritySet(name, _pairs(table, columns))
    if kind == "analogies":
        return AnalogySet(name, _questions(table, columns))
    return CategorySet(name, _members(table, columns))


def _name(text: str) -> str:
    """The registry's spelling of a name, so that "SimLex-999" is "simlex999"."""
    spellings = {name.replace("-", ""): name for name in named.registry()}
    return spellings.get(text.lower().replace("-", "").replace("_", ""), text)


def _read_named(name: str) -> EvaluationSet:
    entry, paths = named.registry()[name], named.fetch(name)
    if entry["kind"] == "analogies" and len(paths) > 1:
        found: EvaluationSet = _read_analogy_folder(Path(os.path.commonpath(paths)), paths, None, None)
    else:
        source = paths[0] if len(paths) == 1 else tuple(paths)
        found = _read(source, entry["kind"], entry.get("columns"), entry.get("encoding"))
    return dataclasses.replace(found, name=name, credit=entry["credit"])


def _existing(source: PathLike) -> Path:
    path = to_path(source)
    if not path.exists():
        close = difflib.get_close_matches(str(source).lower(), named.registry()) or named.registry()
        hint = f"there is no such file, nor a set of this name (names: {', '.join(close)})"
        raise FileNotFoundError(errno.ENOENT, hint, str(source))
    return path


def _short_name(source: object) -> str:
    name = source.resolve().name if isinstance(source, Path) else "set"
    for suffix in (".gz", ".bz2", ".xz", ".zst", ".txt", ".csv", ".tsv", ".tab"):
        name = name.removesuffix(suffix)
    return name


def _table(path: Path, kind: str | None, columns: Columns | None, encoding: str | None) -> Table:
    names = _NAMES | {plain_name(column) for column in columns or () if isinstance(column, str)}
    return read_table(path, encoding, names, 2 if kind in ("analogies", "categories") else 3)


def _kind_of(table: Table, columns: Columns | None) -> str:
    if columns is not None and len(columns) in (3, 4):
        return "similarity" if len(columns) == 3 else "analogies"
    words, numbers = len(table.columns(numeric=False)), len(table.columns(numeric=True))
    if table.rows[0].section or len(table.named(_QUESTION)) == 4 or (words == 4 and not numbers):
        return "analogies"
    if table.named(_MEMBER) and table.named(_CATEGORY):
        return "categories"
    if numbers and (words >= 2 or words + numbers == 3):
        return "similarity"
    raise ValueError(
        f"{table.source}: its rows don't show what kind of set it is. Give kind= to read_evaluation_set "
        "(--similarity, --analogies, --categories or --labelled)"
    )


def _pairs(table: Table, columns: Columns | None) -> list[tuple[str, str, float]]:
    wanted = ("word 1", "word 2", "score")
    indices = _pair_columns(table, wanted) if columns is None else table.pick(columns, wanted)
    pairs = []
    for row in table.rows:
        first, second, cell = table.cells(row, indices)
        if (score := number(cell)) is None:
            raise ValueError(f"{table.source}, line {row.line}: the score {cell[:30]!r} is not a number")
        pairs.append((first, second, score))
    return pairs


def _pair_columns(table: Table, wanted: tuple[str, ...]) -> list[int]:
    text, numeric, words = table.columns(numeric=False), table.columns(numeric=True), table.named(_PAIR)
    if len(words) != 2:
        words = text[:2]
        if len(text) < 2 and table.width == 3:  # Items may be numbered, but not by fractions.
            score = table.named(_SCORE)[:1] or [2]
            others = [index for index in range(3) if index not in score]
            words = [i for i in others if i in text or all(map(str.isdigit, table.column(i)))]
        # A column of tags, such as parts of speech, has few values, and must not pass for words.
        if len(words) < 2 or any(table.variety(i) > min(map(table.variety, words)) for i in text[2:]):
            table.refuse("it is not clear which two columns hold the words", wanted)
    scores = [index for index in numeric if index not in words]
    if len(scores) > 1:
        scores = [index for index in table.named(_SCORE) if index in scores]
    if len(scores) != 1:
        table.refuse("it is not clear which column holds the score", wanted)
    return words + scores


def _read_analogy_folder(
    folder: Path, files: list[Path], columns: Columns | None, encoding: str | None
) -> AnalogySet:
    questions = []
    for file in files:
        section = (file.parent.relative_to(folder) / _short_name(file)).as_posix()
        found = _questions(_table(file, "analogies", columns, encoding), columns)
        questions += [question._replace(section=question.section or section) for question in found]
    return AnalogySet(_short_name(folder), questions)


def _questions(table: Table, columns: Columns | None) -> list[Question]:
    wanted = ("a", "b", "c", "the answer")
    if columns is None and table.width == 2:
        return _questions_from_pairs(table)
    sections = table.named(_SECTION)[:1]
    if columns is not None:
        indices = table.pick(columns, wanted)
    elif len(indices := table.named(_QUESTION)) == 4:
        order = {index: table.header[index].lower() for index in indices}
        indices.sort(key=lambda index: (order[index] in ("target", "answer", "expected"), order[index]))
    else:
        indices = list(range(4)) if table.width == 4 else table.columns(numeric=False)
        indices = [index for index in indices if index not in sections]
        if len(indices) != 4:
            table.refuse("it is not clear which four columns hold the question", wanted)
    questions = []
    for row in table.rows:
        a, b, c, answer = table.cells(row, indices)
        questions.append(Question(a, b, c, (answer,), row.cells[sections[0]] if sections else row.section))
    return questions


def _questions_from_pairs(table: Table) -> list[Question]:
    """BATS's layout: a line is a word and its answers, and any two lines of a section make a question."""
    sections: dict[str, list[tuple[str, tuple[str, ...]]]] = {}
    for row in table.rows:
        word, cell = table.cells(row, (0, 1))
        answers = tuple(filter(None, (answer.strip() for answer in cell.split("/")))) or (cell,)
        sections.setdefault(row.section, []).append((word, answers))
    if (most := max(map(len, sections.values()))) > MAX_PAIRS:
        raise ValueError(
            f"{table.source} has {most:,} pairs in one section, and every two would make a question. "
            f"The limit is {MAX_PAIRS:,}: write the questions out, four words a line"
        )
    return [
        Question(a, examples[0], c, answers, section)
        for section, pairs in sections.items()
        for (a, examples), (c, answers) in permutations(pairs, 2)
    ]


def _members(table: Table, columns: Columns | None) -> list[tuple[str, str]]:
    wanted = ("word", "category")
    word, category = table.named(_MEMBER), table.named(_CATEGORY)
    if columns is not None:
        indices = table.pick(columns, wanted)
    elif len(word) == len(category) == 1:
        indices = word + category
    else:
        indices = [0, 1] if table.width == 2 and "" not in table.header else table.columns(numeric=False)
        indices.sort(key=table.variety, reverse=True)
        if len(indices) != 2 or table.variety(indices[0]) == table.variety(indices[1]):
            table.refuse("it is not clear which columns hold the words and their categories", wanted)
    members = [table.cells(row, indices) for row in table.rows if row.cells[indices[0]]]
    sizes = list(Counter(category for _, category in members).values())
    if not table.header and columns is None and sizes[0] == 1 < min(sizes[1:], default=1):
        warn_skipped(table.source, table.rows[0])
        del members[0]
    return [(word, category) for word, category in members]
