import re

import numpy as np
from planted_sets import regions

from epibind.analysis.discovery.examples import Examples
from epibind.analysis.discovery.repeats import CommonRepeats


def hidden(texts, spared=()):
    examples = Examples.from_peaks(regions(texts))
    return set(CommonRepeats(frozenset(spared), {}).places(examples))


def test_tandem_repeats_are_those_that_a_regular_expression_finds():
    rng = np.random.default_rng(0)
    units = ["A", "C", "TA", "CAG", "AAAT", "N", "G", "GT"]
    texts = [
        "".join(str(rng.choice(units)) * int(rng.integers(1, 8)) for _ in range(20)) + "ACGTACCA"
        for _ in range(30)
    ]
    expected = {
        match.start() + at
        for period in range(1, 5)
        for match in re.finditer(rf"(?=([ACGT]{{{period + 8}}}))", "N".join(texts))
        if match[1][period:] == match[1][:-period]
        for at in range(period + 8)
    }
    assert len(expected) > 500
    assert hidden(texts) == expected


def test_the_sites_of_factors_are_spared_and_so_is_a_bound_unit():
    assert not hidden(["TCCAAAAAAGGT", "GCTATATAAAAGG", "TGGGGGCGGGGCC", "CTGCGCATGCGCAG"])
    assert not hidden(["ATCTCTCTCTCTCTG"], spared=["AG"])
