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
