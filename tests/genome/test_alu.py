import numpy as np
from planted_sets import dna, flipped

from epibind.genome.alphabet import N
from epibind.genome.alu import ALU, without_alu
from epibind.genome.sequences import Sequences


def test_mutated_copies_are_masked_and_other_dna_is_not():
    rng = np.random.default_rng(0)
    copy = "".join(letter if rng.random() > 0.12 else "A" for letter in ALU)
    texts = [copy, dna(rng, 1, 500)[0], flipped(copy), "ACG"]
    masked = without_alu(Sequences.from_text(texts))
    shares = [np.mean(masked[row] == N) for row in range(4)]
    assert min(shares[::2]) > 0.9
    assert shares[1::2] == [0, 0]


def test_old_copies_are_masked_too():
    rng = np.random.default_rng(1)
    copies = [
        "".join(
            rng.choice([other for other in "ACGT" if other != letter]) if changed else letter
            for letter, changed in zip(ALU, rng.random(len(ALU)) < 0.2, strict=True)
        )
        for _ in range(30)
    ]
    old, random = (without_alu(Sequences.from_text(each)) for each in (copies, dna(rng, 300, 300)))
    assert np.mean(old.letters == N) > 0.92
    assert np.mean(random.letters == N) < 0.01
