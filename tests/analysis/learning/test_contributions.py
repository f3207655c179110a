from dataclasses import replace
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from reference import random_dna
from sequence_models import random_model

import epibind
from epibind.analysis.learning.attribution import Attribution
from epibind.formats.bigwig import BigWig
from epibind.genome.alphabet import PLAIN
from epibind.genome.source import MemoryGenome


def test_a_words_letters_get_their_shapley_values():
    model, word = random_model(np.random.default_rng(0)), PLAIN.encode("GATC")
    scores = model.words.entries[:-1].reshape(4, 4, 4, 4) * model.words.unit

    def worth(known):
        return scores[tuple(word[at] if at in known else slice(None) for at in range(4))].mean()

    expected = np.zeros(4)
    for order in permutations(range(4)):
        for rank, at in enumerate(order):
            expected[at] += (worth(order[: rank + 1]) - worth(order[:rank])) / 24
    assert Attribution(model).word_shares(word) == pytest.approx(expected, abs=1e-5)


def test_contributions_add_up_and_substitutions_equal_brute_force():
    rng = np.random.default_rng(1)
    model = random_model(rng)
    texts = [random_dna(rng, length) for length in (20, 30, 31, 120)]
    texts[1] = f"{texts[1][:8]}N{texts[1][9:]}"
    result = epibind.contributions(model, texts)
    for region, text in enumerate(texts):
        bases, score = result.bases.filter(region=region), result.scores["score"][region]
        assert "".join(bases["base"]) == text
        assert bases["contribution"].sum() == pytest.approx(score, abs=1e-3)
        for letter in "ACGT":
            mutants = [text[:at] + letter + text[at + 1 :] for at in range(len(text))]
            known = bases["base"] != "N"
            expected = epibind.score(model, mutants)["score"].filter(known) - score
            assert bases[f"to_{letter}"].filter(known).to_list() == pytest.approx(
                expected, abs=1e-3
            )


def test_a_site_is_marked_and_carries_the_score(tmp_path):
    rng, (motif,) = np.random.default_rng(2), epibind.load_motifs("jaspar:MA0139")
    model = random_model(rng, window=60, decay=0.99)
    features = replace(model.features, motifs=(motif, model.motifs[1]))
    model = replace(model, features=features, words=replace(model.words, unit=1e-9))
    text = random_dna(rng, 140) + "GCCACCAGGGGGCGC" + random_dna(rng, 145)
    genome = MemoryGenome({"chr1": PLAIN.encode(text)})
    regions = pl.DataFrame({"chrom": "chr1", "start": [100, 130], "end": [200, 250]})
    result = epibind.contributions(model, regions, genome=genome, motifs=motif, output=tmp_path)
    assert result.matches["start", "end", "strand"].rows() == [(140, 155, "+")] * 2
    assert result.matches["motif"].unique().to_list() == [motif.label]
    track = BigWig.open(tmp_path / "contributions.bigwig").values("chr1", 100, 250)
    assert (np.argsort(-track)[:8] + 100 - 140).tolist() == pytest.approx([7] * 8, abs=7)
    assert "MA0139.2 CTCF, at chr1:141-155" in (tmp_path / "report.html").read_text()
