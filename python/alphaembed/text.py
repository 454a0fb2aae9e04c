"""How text becomes tokens."""

import unicodedata
from dataclasses import dataclass

from ._settings import Settings, choice, flag, setting


@dataclass(frozen=True, kw_only=True)
class TextSettings(Settings):
    tokenizer: str = setting(
        "words", choice("words", "whitespace"), "How to split text: words or whitespace."
    )
    lowercase: bool = setting(True, flag, "Fold text to lower case.")

    def fold(self, word: str) -> str:
        """`word` as it would be spelled in a corpus read with these settings."""
        word = word.lower() if self.lowercase else word
        return unicodedata.normalize("NFC", word) if self.tokenizer == "words" else word
