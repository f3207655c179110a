"""Random sequences with planted words."""

import numpy as np

from epibind.genome.alphabet import METHYL, PLAIN, decode, reverse_complement
from epibind.genome.regions import Regions
from epibind.genome.sequences import Sequences

SITE = "TGACTCAGCA"


def dna(rng, count, length, gc=0.5):
    rows = rng.choice(4, (count, length), p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
    return [decode(row.astype(np.uint8)) for row in rows]


def flipped(text):
    return decode(reverse_complement(METHYL.encode(text)))


def planted(rng, texts, site=SITE, places=None):
    """On the other strand wherever the place is odd."""
    if places is None:
        places = rng.integers(len(texts[0]) - len(site), size=len(texts))
    return [
        text[:at] + (flipped(site) if at % 2 else site) + text[at + len(site) :]
        for text, at in zip(texts, places, strict=True)
    ]


def regions(texts, alphabet=PLAIN):
    names = [f"s{number}" for number in range(len(texts))]
    return Regions.from_sequences(Sequences.from_text(texts, alphabet), names)


def fasta(texts):
    return "".join(f">s{number}\n{text}\n" for number, text in enumerate(texts))
