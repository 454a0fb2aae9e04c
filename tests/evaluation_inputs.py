"""A small model with planted structure, and sets about its words."""

import numpy as np

import alphaembed as ae

TOPICS, FORMS, DIM = 12, 5, 16
WORDS = [f"t{topic}f{form}" for topic in range(TOPICS) for form in range(FORMS)]


def planted(noise=0.5, seed=0):
    """A word is its topic's vector, plus its form's, plus noise."""
    fixed = np.random.default_rng(99)
    topics, forms = fixed.normal(size=(TOPICS, 1, DIM)), 0.6 * fixed.normal(size=(FORMS, DIM))
    clean = (topics + forms).reshape(-1, DIM)
    return clean + noise * np.random.default_rng(seed).normal(size=clean.shape)


def vectors(noise=0.5, seed=0):
    return ae.Embeddings(WORDS, planted(noise, seed))


def model():
    vocabulary = ae.Vocabulary(WORDS, 1000 // np.arange(1, len(WORDS) + 1))
    return ae.GloveModel(vocabulary, planted(seed=1) / 4, planted(seed=2) / 4)


def pairs(count=150, seed=0):
    """Distinct pairs, rated with ties by their cosine without noise."""
    clean = vectors(0)
    every = [(a, b) for index, a in enumerate(WORDS) for b in WORDS[:index]]
    chosen = [every[index] for index in np.random.default_rng(seed).permutation(len(every))[:count]]
    return [(a, b, round(5 + 5 * clean.similarity(a, b), 1)) for a, b in chosen]


def questions(form=1):
    topics = range(TOPICS)
    return [(f"t{i}f0", f"t{i}f{form}", f"t{j}f0", f"t{j}f{form}") for i in topics for j in topics if i != j]


def members():
    return [(word, word.split("f")[0]) for word in WORDS]


def documents(count=80, seed=0):
    random = np.random.default_rng(seed)
    return [
        (f"topic{n % 4}", " ".join(random.choice(WORDS[n % 4 * FORMS :][:FORMS], 4))) for n in range(count)
    ]


def write(path, rows, separator="\t", head=""):
    path.write_text(head + "".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def write_questions(path, change=str):
    lines = []
    for form in range(1, FORMS):
        lines += [(":", f"form{form}"), *(map(change, question) for question in questions(form))]
    return write(path, [*lines, ("t0f0", "t0f1", "absent", "t1f1")], " ")
