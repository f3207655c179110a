"""Small random sequence models, and their score written out plainly."""

import math

import numpy as np
from reference import log_odds, random_motif, reverse_complement

from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.features import Features
from epibind.motifs.sequence_model.window import Window
from epibind.motifs.sequence_model.words import WordTable


def random_model(rng, window=30, decay=0.95, usual_level=None, word=4):
    motifs = random_motif(rng, "lslim", 9, distance=3), random_motif(rng, "pwm", 5)
    features = Features(motifs, (3.0, 5.0), usual_level)
    words = WordTable.rounded(rng.normal(0, 0.3, 4**word + 1))
    weights = rng.normal(0, 0.05, len(features.names))
    weights[:2] = 0.7
    if usual_level is not None:
        weights[-2:] = -2, 0.1
    return SequenceModel("random", Window(window, decay), words, features, weights, -1.0)


def word_score(model, word):
    code = int(word.translate(str.maketrans("ACGT", "0123")), 4)
    return model.words.entries[code] * model.words.unit


def window_score(model, marked):
    """Score a text that is no longer than the window."""
    text = marked.replace("M", "C").replace("H", "G")

    def weighted(width, value, letters=text):
        parts = enumerate(letters[at : at + width] for at in range(len(text) - width + 1))
        middle = (len(text) - width) / 2
        return sum(
            model.frame.decay ** abs(at - middle) * value(part)
            for at, part in parts
            if "N" not in part
        )

    def occupancy(motif):
        def root_odds(site):
            return 2 ** (max(log_odds(motif, site), log_odds(motif, reverse_complement(site))) / 2)

        return weighted(motif.width, root_odds)

    floors = model.features.floors
    features = [math.log1p(occupancy(m) / f) for m, f in zip(model.motifs, floors, strict=True)]
    gc = weighted(1, lambda letter: 1 if letter in "CG" else -1)
    cpgs = weighted(2, lambda pair: pair == "CG")
    root = math.sqrt(cpgs + 1)
    features += [gc, gc**2, cpgs, root, gc * root]
    if (usual := model.features.usual_level) is not None:
        level = (weighted(2, lambda pair: pair == "MH", marked) - usual * cpgs) / (cpgs + 0.5)
        features += [level, level * root]
    words = weighted(model.words.length, lambda word: word_score(model, word))
    return model.intercept + words + np.dot(model.weights, features)


def best_score(model, text):
    starts = range(max(len(text) - model.window, 0) + 1)
    return max(window_score(model, text[at : at + model.window]) for at in starts)
