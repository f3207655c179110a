import numpy as np
import pytest
from planted_sets import dna, flipped, planted

from epibind.analysis.enrichment.spacing import find_spacing
from epibind.genome.alphabet import PLAIN
from epibind.genome.sequences import Sequences
from epibind.motifs.motif import Motif

WORDS = {"a": "AGATAAGG", "b": "ACCGGAAGT", "palindrome": "GTCACGTGAC"}
MOTIFS = [
    Motif.from_counts(name, name, 96 * np.eye(4)[PLAIN.encode(word)] + 1)
    for name, word in WORDS.items()
]


def crowded(rng, count=600):
    """Each word lies near the middle of every sequence, at no set distance from the others."""
    texts = dna(rng, count, 200)
    for word in WORDS.values():
        texts = planted(rng, texts, word, rng.normal(95, 22, count).clip(0, 180).astype(int))
    return texts


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (WORDS["a"], WORDS["b"], ("a", "b", "downstream", "same")),
        (flipped(WORDS["b"]), WORDS["a"], ("a", "b", "upstream", "opposite")),
        (WORDS["palindrome"], WORDS["b"], ("b", "palindrome", "upstream", "either")),
        (WORDS["a"], WORDS["a"], ("a", "a", "downstream", "same")),
        (WORDS["a"], flipped(WORDS["a"]), ("a", "a", "downstream", "opposite")),
        (WORDS["palindrome"],) * 2 + (("palindrome", "palindrome", "either", "either"),),
    ],
)
def test_a_planted_spacing_is_found_in_its_orientation(left, right, expected):
    rng = np.random.default_rng(0)
    pairs = [planted(rng, dna(rng, 1, 200), left + gap + right)[0] for gap in dna(rng, 40, 17)]
    (row,) = find_spacing(MOTIFS, Sequences.from_text(crowded(rng) + pairs)).table.to_dicts()
    assert (row["first"], row["second"], row["side"], row["strand"]) == expected
    assert (row["gap"], row["pattern"]) == (17, f"{left}-N17-{right}")
    assert 36 <= row["peaks"] < 55


@pytest.mark.parametrize("seed", range(5))
def test_crowding_at_summits_and_copies_of_a_repeat_give_no_spacing(seed):
    rng = np.random.default_rng(seed)
    left, gap, right = dna(rng, 3, 25)
    repeat = left + WORDS["a"] + gap + WORDS["b"] + right
    copies = [
        "".join(letter if rng.random() > 0.1 else rng.choice(list("ACGT")) for letter in repeat)
        for _ in range(80)
    ]
    texts = crowded(rng, 3000) + [planted(rng, dna(rng, 1, 200), copy)[0] for copy in copies]
    assert find_spacing(MOTIFS, Sequences.from_text(texts)).table.is_empty()


def test_motifs_that_share_peaks_are_told_from_those_that_do_not():
    rng = np.random.default_rng(1)
    texts = planted(rng, planted(rng, dna(rng, 100, 200), WORDS["a"]), WORDS["b"])
    texts += dna(rng, 400, 200)
    texts[::3] = planted(rng, texts[::3], WORDS["palindrome"])
    pairs = find_spacing(MOTIFS, Sequences.from_text(texts)).pairs
    assert pairs.row(0)[:2] == ("a", "b")
    assert (pairs["q_value"] < 0.01).to_list() == [True, False, False]
