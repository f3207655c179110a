import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import fasta, random_dna

import epibind
from epibind.genome import axis
from epibind.genome.alphabet import decode
from epibind.genome.cpgs import CpGs, CpGTable
from epibind.genome.source import fetch_windows

PLACES = st.integers(-3, 40)


@given(
    st.dictionaries(st.sampled_from("abc"), st.sets(st.integers(0, 36))),
    st.lists(st.tuples(st.sampled_from("abcz"), PLACES, PLACES)),
)
def test_rows_are_those_of_brute_force(contigs, stretches):
    table = CpGTable.of(
        {
            name: CpGs(np.array(sorted(at), np.int32), np.zeros(len(at)), None)
            for name, at in contigs.items()
        }
    )
    asked = pl.DataFrame(stretches, {"chrom": str, "start": int, "end": int}, orient="row")
    ranges = table.rows(asked["chrom"], asked["start"].to_numpy(), asked["end"].to_numpy())
    for (chrom, start, end), first, last in zip(stretches, *ranges, strict=True):
        expected = sorted(at for at in contigs.get(chrom, ()) if start <= at < end)
        assert table.cpgs.position[first:last].tolist() == expected
        assert set(table.chroms[int(first) : int(last)]) <= {chrom}


@pytest.mark.parametrize("seed", range(3))
def test_calls_on_many_contigs_stay_on_their_own(write, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(axis, "_STRETCH_BASES", 30_000)
    rng = np.random.default_rng(seed)
    texts = {
        f"c{at}": f"G{random_dna(rng, rng.integers(200))}CG"[: -(at % 2) or None]
        for at in range(60)
    }
    calls = [
        (chrom, at, int(rng.integers(2)))
        for chrom, text in texts.items()
        for at in range(len(text))
        if text[at : at + 2] == "CG" and not chrom.endswith("7")
    ]
    lines = [
        f"{chrom}\t{at + 1}\t{at + 1}\t{100 * on}\t{5 * on}\t{5 - 5 * on}\n"
        for chrom, at, on in calls
    ]
    past_the_end = [f"c0\t{at}\t{at}\t100\t5\t0\n" for at in range(1400, 1410)]
    path = write("a.cov", "".join(rng.permutation(lines + past_the_end)))
    genome, stored = write("g.fa", fasta(texts.items())), tmp_path / "a.parquet"
    epibind.methylome(path, genome=genome, cutoff=0.5, output=stored)
    assert epibind.load_methylome(stored).table.drop("depth").rows() == calls

    marked = {chrom: list(text) for chrom, text in texts.items()}
    for chrom, at, on in calls:
        marked[chrom][at : at + 2] = "MH" if on else "CG"
    windows = pl.DataFrame({"chrom": list(texts), "start": 3, "end": 203})
    fetched = fetch_windows(epibind.load_genome(genome, stored), windows)
    expected = ["".join(letters)[3:].ljust(200, "N") for letters in marked.values()]
    assert [decode(fetched[row]) for row in range(len(texts))] == expected
