"""Slow, plain twins of the fast code, and makers of random inputs."""

import math

import numpy as np

from epibind.analysis.discovery.parameters import Family
from epibind.motifs.models import UNIFORM, MarkovModel, split_background
from epibind.motifs.motif import Motif


def random_dna(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTMH", "TGCAHM"))


def fasta(records):
    return "".join(f">{name}\n{text}\n" for name, text in records)


def random_motif(rng, kind, width, share=None, order=2, distance=5, scale=1.0):
    family = Family(kind, width, split_background(UNIFORM, share), order, distance)
    model = family.model(rng.normal(0, scale, len(family.precisions)))
    frequencies = rng.dirichlet(np.ones(len(family.background)), width)
    return Motif("random", kind, model, frequencies, 100, share)


def probability(model, site):
    """Each model's formula as it was published."""
    codes = ["ACGTMH".index(letter) for letter in site]
    product = 1.0
    for at, code in enumerate(codes):
        if isinstance(model, MarkovModel):
            context = 0
            for earlier in codes[max(at - model.order, 0) : at]:
                context = context * model.conditionals.shape[2] + earlier
            product *= model.conditionals[at, context, code]
        else:
            dependent = sum(
                weight * model.dependent[at, codes[at - back], code]
                for back, weight in enumerate(model.predecessors[at][:at], 1)
            )
            share = model.dependence[at]
            product *= (1 - share) * model.independent[at, code] + share * dependent
    return product


def log_odds(motif, site, background=UNIFORM):
    letters = split_background(np.asarray(background), motif.methylated_share)
    chance = math.prod(letters["ACGTMH".index(letter)] for letter in site)
    return math.log2(probability(motif.model, site) / chance)


def all_windows(motif, text, background=UNIFORM):
    """(start, strand, score, site) for every window without N."""
    for start in range(len(text) - motif.width + 1):
        window = text[start : start + motif.width]
        if set(window) <= set(motif.alphabet.letters):
            for strand, site in (("+", window), ("-", reverse_complement(window))):
                yield start, strand, log_odds(motif, site, background), site
