"""Peaks with planted words, and the quick way to search them."""

import numpy as np
from planted_sets import dna, flipped, regions

from epibind.analysis.discovery.run import discover_motifs
from epibind.analysis.discovery.settings import Settings
from epibind.motifs.comparison import Library


def with_words(rng, texts, words, share=1.0, spread=None, noise=0.0):
    """Put one of `words` on either strand: anywhere, or with that `spread` about the middle."""
    planted = []
    for text in texts:
        if rng.random() < share:
            word = "".join(
                rng.choice(list("ACGT")) if rng.random() < noise else letter
                for letter in rng.choice(words)
            )
            room = len(text) - len(word)
            at = rng.integers(room + 1) if spread is None else rng.normal(room / 2, spread)
            at = int(np.clip(at, 0, room))
            text = (
                text[:at] + (word if rng.random() < 0.5 else flipped(word)) + text[at + len(word) :]
            )
        planted.append(text)
    return planted


def peaks_with(seed, count, words, length=100, **options):
    rng = np.random.default_rng(seed)
    return with_words(rng, dna(rng, count, length), words, **options)


def search(texts, background=None, model="pwm", **options):
    """The kind of model changes only the scores, and a PWM trains fastest."""
    unbound = None if background is None else regions(background)
    return discover_motifs(regions(texts), Settings(model, **options), Library([]), unbound)


def holds(motif, word):
    return word in motif.consensus or flipped(word) in motif.consensus
