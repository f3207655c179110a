import json
from pathlib import Path

import numpy as np
import pytest
from reference import random_dna, reverse_complement
from sequence_models import best_score, random_model, window_score

import epibind
from epibind.formats.sequence_model import read_sequence_model, write_sequence_model
from epibind.genome.alphabet import METHYL, PLAIN
from epibind.genome.sequences import Sequences
from epibind.motifs.sequence_model.model import BLOCK

STORED = Path(__file__).parents[1] / "stored"
TOLERANCE = 0.01  # a motif's tables are rounded to 1/128 bit


@pytest.mark.parametrize(
    ("window", "decay", "level"),
    [(30, 0.95, None), (21, 1.0, None), (4, 0.9, None), (25, 0.9, 0.6)],
)
def test_scores_equal_the_formula_on_either_strand(window, decay, level):
    rng = np.random.default_rng(window)
    model = random_model(rng, window, decay, level)
    texts = [random_dna(rng, length) for length in (1, 3, 9, window, window + 1, 20, 45)]
    texts.append(f"{texts[-1][:17]}N{texts[-1][18:]}")
    if level:
        texts = [text.replace("CG", "MH", 1) for text in texts]
    expected = [best_score(model, text) for text in texts]
    for strand in (texts, map(reverse_complement, texts)):
        scores = model.best_windows(Sequences.from_text(strand, model.alphabet)).score
        assert scores == pytest.approx(expected, abs=TOLERANCE)


def test_a_long_sequence_is_scored_without_seams():
    rng = np.random.default_rng(0)
    model, letters = random_model(rng), rng.integers(4, size=2 * BLOCK + 999, dtype=np.uint8)
    along = model.score_windows(letters)
    starts = np.array([-15, -3, 2040, BLOCK - 20, 2 * BLOCK - 1, len(letters) - 16])
    windows = Sequences.cut(letters, starts, starts + 30, PLAIN)
    assert along[starts + 15] == pytest.approx(model.best_windows(windows).score, abs=1e-4)
    whole = Sequences.cut(letters, np.array([0]), np.array([len(letters)]), PLAIN)
    best = model.best_windows(whole)
    assert (best.start[0], best.score[0]) == (along[15:-14].argmax(), along[15:-14].max())


def test_score_gives_a_row_for_each_sequence(tmp_path):
    rng = np.random.default_rng(1)
    model, text = random_model(rng), random_dna(rng, 50)
    write_sequence_model(model, tmp_path / "model.json")
    long, blank, short = epibind.score(tmp_path / "model.json", [text, "NNNN", "ACGTAC"]).to_dicts()
    assert long["score"] == pytest.approx(best_score(model, text), abs=TOLERANCE)
    window = text[long["start"] : long["end"]]
    assert long["score"] == pytest.approx(window_score(model, window), abs=TOLERANCE)
    assert long["probability"] == pytest.approx(1 / (1 + np.exp(-long["score"])), abs=1e-4)
    assert (blank["score"], short["start"], short["end"]) == (None, 0, 6)


def test_score_names_the_motif_that_it_chose(run, write):
    status, _, said = run("score", "jaspar:CTCF", write("s.fa", f">s\n{'ACGT' * 10}\n"))
    assert status == 0
    assert "Scored with MA0139.2 CTCF, the first of 3 motifs" in " ".join(said.split())


def test_a_model_refuses_the_other_alphabet_and_a_choice_of_motif():
    rng = np.random.default_rng(2)
    with pytest.raises(epibind.AlphabetMismatch, match="learned without methylation"):
        epibind.score(random_model(rng), ["ACMHT"], alphabet="methyl")
    with pytest.raises(epibind.AlphabetMismatch, match="learned with methylation"):
        epibind.score(random_model(rng, usual_level=0.5), ["ACGT"], alphabet="plain")
    with pytest.raises(epibind.OptionError, match="--motif"):
        epibind.score(random_model(rng), ["ACGT"], motif="CTCF")


def test_the_stored_model_of_version_1_gives_the_same_scores():
    model = read_sequence_model(STORED / "sequence-model-1.json")
    expected = json.loads((STORED / "sequence-model-1.expected.json").read_text())
    scores = model.best_windows(Sequences.from_text(expected, METHYL)).score
    assert scores == pytest.approx(list(expected.values()), abs=TOLERANCE)


@pytest.mark.parametrize(
    "damage",
    [
        {"window": 0},
        {"decay": 2},
        {"weights": [1]},
        {"floors": [0, 1]},
        {"intercept": float("nan")},
        {"words": {"length": 4, "unit": 1, "entries": "AAAA"}},
        {"words": {"length": 40, "unit": 1, "entries": ""}},
        {"words": None},
    ],
)
def test_a_damaged_model_is_refused(damage, write):
    stored = json.loads((STORED / "sequence-model-1.json").read_text())
    with pytest.raises(epibind.InputError, match="damaged"):
        read_sequence_model(write("model.json", json.dumps(stored | damage)))
