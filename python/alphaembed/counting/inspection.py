"""A look at the start of the text, for what would be counted without an error but not as its owner means."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise

from .blocks import Block
from .files import END
from .settings import CountSettings

_SAMPLE_BYTES = 1 << 14
_FILES_SAMPLED = 16
_UNSEGMENTED = "[\u3040-\u30ff\u3400-\u9fff]{5,}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{16,}"
"""Runs longer than nearly any word: of Chinese or Japanese, or of Thai, Lao, Burmese or Khmer."""


def inspected(blocks: Iterable[Block], settings: CountSettings) -> Iterator[Block]:
    """Passes the blocks on, and warns of each kind of trouble once."""
    names: set[str] = set()
    checks = [_wrapping, _segmenting]
    for block in blocks:
        if block.layout != "tokens" and len(names) < _FILES_SAMPLED and block.name not in names:
            names.add(block.name)
            sample = block.text[:_SAMPLE_BYTES].replace(END, b"\n").decode(errors="ignore")
            if settings.encoding is None and len(sample) > 20 and sample.count("\0") > 0.4 * len(sample):
                raise ValueError(
                    f"{block.name} is half NUL bytes, as UTF-16 is; if it is text, name its encoding, as in "
                    'encoding="utf-16-le" (--encoding)'
                )
            for check in list(checks):
                if message := check(sample, block):
                    checks.remove(check)
                    warn(message)
        yield block


def warn(message: str) -> None:
    """Warns from the first line that is outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("alphaembed."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def _wrapping(sample: str, block: Block) -> str | None:
    lines = [line.rstrip() for line in sample.split("\n")[:-1]]
    widths = sorted(len(line) for line in lines if line)
    # Rows of tokens can be as even as wrapped lines, but have neither sentences nor paragraphs.
    if block.layout != "lines" or len(widths) < 8 or not ("" in lines or re.search(r"[.,?!] ", sample)):
        return None
    width = widths[len(widths) * 19 // 20]
    broken = sum(
        line[-1] not in ".?!" and len(line) + 1 + len(after.split()[0]) > width - 3
        for line, after in pairwise(lines)
        if line and after
    )
    if not 40 <= width <= 132 or broken < 0.4 * len(widths):
        return None
    return (
        f"{block.name} looks like prose wrapped at about {width} columns. Each line counts as a document, so "
        'the pairs across line ends are lost; pass documents="paragraph" (--documents paragraph)'
    )


def _segmenting(sample: str, block: Block) -> str | None:
    if sample.isascii() or sum(map(len, re.findall(_UNSEGMENTED, sample))) < 0.3 * len(sample):
        return None
    return (
        f"{block.name} looks like Chinese, Japanese, Thai or another script without spaces, so whole phrases "
        "count as words. It needs a segmenter: split the text from read_documents, and pass lists of words"
    )
