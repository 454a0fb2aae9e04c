"""What `stop_words="english"` removes: function words, and what the tokenizers leave of contractions."""

_BY_KIND = {
    "determiners": "a all an another any both each either every few more most neither no other own same some "
    "such that the these this those",
    "pronouns": "he her hers herself him himself his i it its itself me my myself our ours ourselves she "
    "their theirs them themselves they we you your yours yourself yourselves",
    "question words": "how what when where which who whom whose why",
    "auxiliaries": "am are be been being can could did do does doing had has have having is shall should was "
    "were will would",
    "prepositions": "about above after against at before below between by down during for from in into of "
    "off on onto out over through to under until up upon with",
    "conjunctions": "although and as because but if nor or so than though whether while",
    "adverbs": "again also further here just not now once only then there too very",
    "parts of contractions": "aren couldn d didn doesn don hadn hasn isn ll m re s shouldn t ve wasn weren "
    "wouldn",
}
ENGLISH = sorted(word for words in _BY_KIND.values() for word in words.split())
