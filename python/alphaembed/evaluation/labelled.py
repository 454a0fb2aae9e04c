"""Labelled documents: a label and a text on each line, a table with a header, or a folder per label."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..counting.files import find_files
from .sets import Document
from .tables import SEPARATORS, Columns, Row, Table, plain_name, read_lines, split, warn_skipped

_LABEL = {"label", "class", "category", "sentiment", "target", "topic"}
_TEXT = {"text", "sentence", "document", "content", "review", "body"}
_NOT_DATA = ("readme", "license", "licence", "metadata")
_WANTED = ("label", "text")
_TOP_LINES = 10


def files_under(folder: Path) -> list[Path]:
    """In sorted order, without hidden files and READMEs."""
    files = [path for path in find_files(folder) if path and path.stem.lower() not in _NOT_DATA]
    if not files:
        raise ValueError(f"the folder {folder} has no data files")
    return files


def labelled_documents(
    source: Path | Iterable[Any], columns: Columns | None, encoding: str | None
) -> list[Document]:
    if not isinstance(source, Path):
        documents = _from_rows(source, columns)
    elif source.is_dir():
        documents = [
            Document(
                file.relative_to(source).parts[0], " ".join(line for _, line in read_lines(file, encoding))
            )
            for file in files_under(source)
        ]
    else:
        documents = _from_file(source, columns, encoding)
    labels = len({document.label for document in documents})
    name = source if isinstance(source, Path) else "the set"
    if not documents:
        raise ValueError(f"{name} has no documents")
    if labels > max(2, len(documents) // 2):
        raise ValueError(
            f"{name} has {labels:,} labels for "
            f"{len(documents):,} documents. Put the label first, or give columns= (--columns)"
        )
    return documents


def _from_rows(rows: Any, columns: Columns | None) -> list[Document]:
    header = [str(name) for name in getattr(rows, "columns", [])]
    table = Table("the set", header, [Row(0, header or ["first", "second"])])
    indices = _indices(table, columns) if header or columns is not None else [0, 1]
    if header:
        rows = rows.itertuples(index=False)
    documents = []
    for line, row in enumerate(rows, 1):
        cells = tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else ()
        if len(cells) != table.width:
            raise ValueError(f"each document must be a (label, text) pair, but row {line} is {row!r:.60}")
        label, text = (cells[index] for index in indices)
        if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>"):
            raise ValueError(f"row {line} has no label: remove it, or give it one")
        if not isinstance(text, Iterable):
            raise ValueError(f"the text in row {line} must be a string or a list of tokens, not {text!r}")
        documents.append(Document(str(label), text if isinstance(text, str) else list(text)))
    return documents


def _from_file(path: Path, columns: Columns | None, encoding: str | None) -> list[Document]:
    lines = [(n, line) for n, line in read_lines(path, encoding) if line.strip('\t;|," \x1a')]
    # Titles and comments may stand above a header.
    for start, (_, line) in enumerate(lines[:_TOP_LINES]):
        for separator in SEPARATORS:
            cells = split(line, separator)
            names = set(map(plain_name, cells))
            if (names & _LABEL and names & _TEXT) or (columns and len(cells) > 1):
                return _from_table(path, lines[start:], separator, columns)
    lines = [(n, line) for n, line in lines if not re.match(r'# |```|"?sep=.\W*$', line)]
    rows = _label_first(path, lines)
    sizes = Counter(row.cells[0].lower() for row in rows)
    start = 0
    # Titles and a header have labels of their own, where every true label repeats.
    while start < len(rows) and sizes[rows[start].cells[0].lower()] == 1:
        start += 1
    if not 0 < start <= _TOP_LINES or not 1 < len(sizes) - start == sum(n > 1 for n in sizes.values()):
        start = 0
    for row in rows[:start]:
        if plain_name(row.cells[0]) not in _LABEL:
            warn_skipped(str(path), row)
    return [Document(*row.cells) for row in rows[start:]]


def _label_first(path: Path, lines: list[tuple[int, str]]) -> list[Row]:
    """Rows of a label and a text, from a file whose header, if any, has no names that we know."""
    for separator in SEPARATORS:
        try:
            rows = _rows(path, lines, separator)
        except ValueError:  # quotation marks that are part of the text
            rows = [Row(n, line.split(separator)) for n, line in lines]
        cut = [row for row in rows if len(row.cells) > 1]
        if 2 * len(cut) <= len(rows):
            continue
        table = Table(str(path), [], cut)
        even = all(len(row.cells) == table.width for row in cut)
        repeats = [1 < table.variety(i) <= len(cut) // 2 for i in (range(table.width) if even else (0, -1))]
        if any(repeats[1:]) and (len(repeats) > 2 or not repeats[0]):
            table.refuse("it is not clear which columns hold the label and the text", _WANTED)
        # A label with a space could also be a label and the start of its text.
        spaced = any(" " in cell.strip() for cell in table.column(0))
        if separator == "\t" or not spaced or (repeats[0] and len(cut) >= 0.9 * len(rows)):
            return [
                Row(n, [label.strip(), separator.join(text).rstrip(separator)])
                for n, (label, *text), _ in rows
            ]
    matches = ((n, line, re.match(r'\s*(?:"([^"]*)"|(\S*))\s?', line)) for n, line in lines)
    return [Row(n, [match[1] or match[2] or "", line[match.end() :]]) for n, line, match in matches if match]


def _rows(path: Path, lines: list[tuple[int, str]], separator: str) -> list[Row]:
    if separator == "\t":  # Tab-separated corpora leave their quotation marks as they are.
        return [Row(line_number, split(line, separator)) for line_number, line in lines]
    limit = csv.field_size_limit(2**31 - 1)
    reader = csv.reader((line + "\n" for _, line in lines), delimiter=separator, strict=True)
    try:
        return [Row(lines[reader.line_num - 1][0], cells) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"{path}, line {lines[reader.line_num - 1][0]}: {error}") from error
    finally:
        csv.field_size_limit(limit)


def _from_table(
    path: Path, lines: list[tuple[int, str]], separator: str, columns: Columns | None
) -> list[Document]:
    rows = [Row(row.line, [cell.strip() for cell in row.cells]) for row in _rows(path, lines, separator)]
    first = rows[0].cells
    has_header = any(isinstance(column, str) for column in columns or [""]) or _LABEL & {
        *map(plain_name, first)
    }
    table = Table(str(path), first if has_header else [], rows)
    label, text = _indices(table, columns)
    for row in rows:
        if any(row.cells[len(first) :]):
            raise ValueError(f"{path}, line {row.line}: put quotation marks around a text with {separator!r}")
        row.cells.extend([""] * (len(first) - len(row.cells)))
    return [Document(table.cells(row, [label])[0], row.cells[text]) for row in rows[bool(has_header) :]]


def _indices(table: Table, columns: Columns | None) -> list[int]:
    if columns is not None:
        return table.pick(columns, _WANTED)
    label, text = table.named(_LABEL), table.named(_TEXT)
    if len(label) != 1 or len(text) != 1:
        table.refuse("it is not clear which columns hold the label and the text", _WANTED)
    return label + text
