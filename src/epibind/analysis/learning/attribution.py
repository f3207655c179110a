"""Share a window's score among its bases, and find what each substitution would change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epibind.analysis.learning.word_kernel import smoothed
from epibind.genome.alphabet import METHYL, PLAIN, UNMETHYLATED, N
from epibind.genome.edits import SURROUNDINGS, allele_edits
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif, plain_frequencies
from epibind.motifs.sequence_model import SequenceModel
from epibind.motifs.sequence_model.words import word_codes
from epibind.runtime.jit import Array

_BASES_AT_A_TIME = 1000


@dataclass(frozen=True, eq=False)
class Attribution:
    model: SequenceModel

    def contributions(self, window: Sequences) -> Array:
        """Share the score of one sequence, no longer than the model's window, among its bases.

        What belongs to no base, such as the intercept and the composition, is spread evenly.
        """
        model, letters = self.model, UNMETHYLATED[window[0]]
        sums = model.sums(window)
        shares = self.word_shares(letters)
        features, tracks = model.features.columns(sums[1:])[0], model.features.tracks(window)
        for motif, weight, feature, track in zip(
            model.motifs, model.weights, features, tracks, strict=False
        ):
            weights = model.frame.weights(motif.width, len(letters))
            if (odds := track.values[: len(weights)] * weights.astype(float)).any():
                shares += _site_shares(motif, letters, weight * feature * odds / odds.sum())
        if (is_known := letters != N).any():
            shares[is_known] += (model.of_sums(sums)[0] - shares.sum()) / is_known.sum()
        return shares

    def word_shares(self, letters: Array) -> Array:
        """Give each base its Shapley value in the words that hold it, against random letters."""
        length, shares = self.model.words.length, np.zeros(len(letters))
        weights = self.model.frame.weights(length, len(letters))
        codes = word_codes(letters, length)[: len(weights)].astype(np.int64)
        starts = np.flatnonzero(codes < 4**length)
        codes, weights, table = codes[starts], weights[starts], self._path_integral
        for position in range(length):
            place = 4 ** (length - 1 - position)
            others = (codes - codes // place % 4 * place)[:, None] + place * np.arange(4)
            shares[starts + position] += weights * (table[codes] - table[others].mean(axis=1))
        return shares

    @cached_property
    def _path_integral(self) -> Array:
        """Integrate the words' scores along the path on which each letter is kept with chance t.

        A letter's Shapley value is then this table's entry less its mean over that letter (Owen
        1972). The integrand is a polynomial in t, so Gauss's rule is exact.
        """
        words = self.model.words
        nodes, weights = np.polynomial.legendre.leggauss(words.length // 2 + 1)
        integral = np.zeros(len(words.entries))
        for kept, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
            same = (1 + 3 * kept) / 4
            spread = smoothed(words.entries.astype(np.float32), (1 - kept) / 4 / same)
            integral += spread * (words.unit * same**words.length * weight / kept)
        return integral

    def substitutions(self, region: Sequences, cutoff: float) -> Array:
        """Give the change in one sequence's score if each base were A, C, G or T.

        Only the windows that hold the base are scored again. A new CpG reads MH from the `cutoff`.
        """
        model, letters = self.model, UNMETHYLATED[region[0]]
        effects = np.where(letters[:, None] == N, np.nan, np.zeros(PLAIN.size))
        score = model.best_windows(region).score[0]
        # A base also changes the level of the CpG beside it.
        reach = model.window
        windows = model.sliding_scores(region)[: max(len(letters) - model.window + 1, 0)]
        before = np.append(-np.inf, np.maximum.accumulate(windows))
        after = np.append(np.maximum.accumulate(windows[::-1])[::-1], -np.inf)
        flank = max(reach, SURROUNDINGS if region.alphabet == METHYL else 0)
        places, bases = np.nonzero((letters[:, None] != np.arange(4)) & (letters[:, None] != N))
        for first in range(0, len(places), 3 * _BASES_AT_A_TIME):
            at, new = (each[first : first + 3 * _BASES_AT_A_TIME] for each in (places, bases))
            rows = np.arange(len(at))
            alleles = Sequences.cut(new.astype(np.uint8), rows, rows + 1, PLAIN)
            context = region.stretches(at - flank, at + flank + 1)
            starts, ends = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(letters))
            changed = allele_edits(context, flank, alleles, cutoff).after
            near = model.best_windows(changed.crop(rows, starts - at + flank, ends - at + flank))
            elsewhere = np.maximum(
                before[np.minimum(starts, len(windows))],
                after[np.clip(ends - model.window + 1, 0, len(windows))],
            )
            effects[at, new] = np.maximum(near.score, elsewhere) - score
        return effects


def _site_shares(motif: Motif, letters: Array, amounts: Array) -> Array:
    """Share the amount of the site at each start among the letters that fit the motif."""
    bits = np.log2(np.maximum(PLAIN.size * plain_frequencies(motif.frequencies), 1)) + 1e-9
    columns = np.arange(motif.width)
    places = np.arange(len(amounts))[:, None] + columns
    sites = np.minimum(letters[places], PLAIN.size - 1)
    forward, reverse = bits[columns, sites], bits[::-1, ::-1][columns, sites]
    fits = np.where((forward.sum(axis=1) >= reverse.sum(axis=1))[:, None], forward, reverse)
    shares = fits * (amounts / fits.sum(axis=1))[:, None]
    return np.bincount(places.ravel(), shares.ravel(), len(letters))
