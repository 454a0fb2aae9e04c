"""How text becomes tokens."""

from dataclasses import dataclass

from . import _core
from ._settings import Settings, choice, flag, setting


@dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    tokenizer: str = setting(
        "words", choice("words", "whitespace"), "How to split text: words or whitespace."
    )
    lowercase: bool = setting(True, flag, "Fold text to lower case.")

    def fold(self, word: str) -> str:
        """`word` as it would be spelled in a corpus read with these settings."""
        try:
            return _core.count.fold(word, self.tokenizer == "words", self.lowercase)
        except UnicodeEncodeError:  # a lone surrogate, which no corpus has
            return word
