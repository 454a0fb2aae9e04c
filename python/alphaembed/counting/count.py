"""The whole step, from a corpus to `Cooccurrences`."""

from collections.abc import Collection, Iterable, Sequence

from .._files import PathLike
from .._running import Client, Run
from ..cooccurrences import Cooccurrences, Matrix
from ..vocabulary import Vocabulary, Word
from .cells import count_cells
from .chunks import chunks_of_pieces
from .id_corpus import IdCorpus
from .inspection import warn
from .plan import Plan, Store
from .resolving import resolve
from .settings import CountSettings
from .sources import Corpus, Source
from .tokens import Piece, piece_of_ids, tokenize
from .words import Choice, choose_words


def count_cooccurrences(
    corpus: Corpus,
    *,
    window: int | None = CountSettings.window,
    min_count: int = CountSettings.min_count,
    max_vocab: int | None = CountSettings.max_vocab,
    rare: str = CountSettings.rare,
    lowercase: bool = CountSettings.lowercase,
    tokenizer: str = CountSettings.tokenizer,
    stop_words: str | Collection[Word] | None = CountSettings.stop_words,
    weighting: str | Sequence[float] = CountSettings.weighting,
    symmetric: bool = CountSettings.symmetric,
    vocabulary: Iterable[Word] | None = None,
    documents: str = CountSettings.documents,
    encoding: str | None = CountSettings.encoding,
    format: str = CountSettings.format,
    field: str | None = CountSettings.field,
    group: str | None = CountSettings.group,
    item: str | None = CountSettings.item,
    time: str | None = CountSettings.time,
    gap: float | str | None = CountSettings.gap,
    memory: int | str | None = None,
    scratch: PathLike | None = None,
    client: Client | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Cooccurrences:
    """Counts how often words stand near each other. The bits are the same for any `threads` and `memory`.

    Args:
        corpus: A file, a folder, a glob or "-" for standard input; or an iterable, read once, of `Path`s,
            documents as strings, and documents as lists of tokens, which are never split or folded.
        window: How far apart two tokens of a document may be. With None, each document is a basket.
        min_count: The fewest times that a word must occur.
        max_vocab: Keep only so many of the most frequent words.
        rare: "drop" removes the other words before the window is laid; "unk" makes them one word, `<unk>`.
        lowercase: Fold text to lower case.
        tokenizer: "words" takes runs of letters, marks, digits and `_`, in NFC; "whitespace" splits as
            Stanford GloVe does.
        stop_words: "english", or a collection. They are removed before the window is laid.
        weighting: What a pair k apart adds: "harmonic" (1/k), "flat" (1), "linear" (1 down to 1/window), or
            one weight per distance. In a basket of m items it adds 1, or with "size" 1/√(m − 1).
        symmetric: If False, only X[left word, right word] is counted.
        vocabulary: The words to count, in the rows' order, in place of `min_count` and `max_vocab`.
        documents: What a document is in a file: each "line", each "paragraph" or the whole "file".
        encoding: The files' encoding. By default UTF-8, or what a byte order mark says.
        format: What the files hold: "text", "wikipedia", "jsonl", "csv", or a row of items on each line, as
            "baskets" or as "sequences". By default, what their names and first bytes show.
        field: The field of JSON Lines, or the column of CSV, that holds the text.
        group, item, time, gap: With these, `corpus` is a table of events, as for `events`.
        memory: A budget such as "2GB". What doesn't fit goes to disk. By default, a share of what is free.
        scratch: The folder for that. By default, the system's temporary folder.
        client: A Dask client. Its workers count, and must all see `scratch` and the corpus's files.
        threads: By default, the CPUs that this process may use.
        progress: Show bars and a summary. By default, on a terminal or in a notebook.
    """
    arguments = locals()
    settings = CountSettings(**{name: arguments[name] for name in CountSettings.names()})
    plan = Plan.make(Run(threads, progress, client, scratch), memory, scratch)
    given = None if vocabulary is None else _given_vocabulary(vocabulary, plan)
    corpus, settings = resolve(corpus, settings, plan.run)

    choice, (indptr, indices, data) = (
        _count(corpus, settings, plan, given)
        if client is None
        else _count_on_cluster(corpus, settings, plan, given, memory)
    )
    counts = Cooccurrences(choice.vocabulary, indptr[:], indices, data, {"count": settings.to_dict()})
    if not counts.nnz:
        warn("no two words of the vocabulary share a document, so there is nothing to train on")
    plan.run.say(
        f"read {choice.tokens:,} tokens{', stop words aside,' if settings.stop_list else ''} of "
        f"{choice.distinct:,} distinct words; kept {len(choice.vocabulary):,} words "
        f"({choice.counts.sum() / choice.tokens:.1%} of the tokens), in {counts.nnz:,} cells"
    )
    return counts


def _count(
    corpus: Corpus, settings: CountSettings, plan: Plan, given: Vocabulary | None
) -> tuple[Choice, Matrix]:
    pieces = _read(corpus, settings, plan)
    choice = choose_words(pieces, settings, plan, given)
    plan = plan.beside_words(len(choice.vocabulary))
    chunks = chunks_of_pieces(pieces, choice.index, settings, plan)
    return choice, count_cells(chunks, choice.counts, settings, plan)


def _count_on_cluster(
    corpus: Corpus, settings: CountSettings, plan: Plan, given: Vocabulary | None, memory: int | str | None
) -> tuple[Choice, Matrix]:
    from ..cluster.counting import count_shares, read_shares
    from ..cluster.workers import workers_of

    with workers_of(plan.run, memory) as workers:
        shares = read_shares(corpus, settings, plan, workers)
        choice = choose_words([piece for share in shares for piece in share], settings, plan, given)
        return choice, count_shares(shares, choice, settings, workers)


def _given_vocabulary(words: Iterable[Word], plan: Plan) -> Vocabulary:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise ValueError(f"vocabulary must be a collection of words, not {words!r:.60}")
    if isinstance(words, set | frozenset):  # whose order changes from run to run
        words = sorted(words, key=lambda word: (not isinstance(word, str), word))
    vocabulary = Vocabulary(words)
    if not vocabulary.words:
        raise ValueError("vocabulary must hold at least one word")
    plan.check_words(len(vocabulary))
    return vocabulary


def _read(corpus: Corpus, settings: CountSettings, plan: Plan) -> list[Piece]:
    store = Store(plan)
    if isinstance(corpus, IdCorpus):
        return [piece_of_ids(corpus, settings, plan, store)]
    with Source.of(corpus).counted(settings, plan) as blocks:
        return list(tokenize(blocks, settings, plan, store))
