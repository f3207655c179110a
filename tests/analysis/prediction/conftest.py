"""Two simulated cell types on one genome, and a model of the first."""

import pytest
from simulated_cuts import write_rows

import epibind
from epibind.analysis.prediction import cross_fitting
from epibind.analysis.simulate.cell_type import simulate_cell_type
from epibind.analysis.simulate.reads import atac_fragments
from epibind.formats.calls import write_bismark
from epibind.formats.fasta import write_genome
from epibind.formats.intervals import write_narrowpeak


@pytest.fixture(scope="package")
def cells(tmp_path_factory):
    """Two cell types on one genome, the second at a quarter of the depth."""
    folder, both = tmp_path_factory.mktemp("cells"), []
    for name, seed, depth in (("a", 0, 200_000), ("b", 1, 50_000)):
        cell = simulate_cell_type(sites=1500, seed=seed)
        write_bismark(cell.calls, folder / f"{name}.cov")
        write_narrowpeak(cell.peaks, folder / f"{name}.narrowPeak")
        reads = write_rows(atac_fragments(cell, depth, seed), folder / f"{name}.bed")
        both.append(
            (
                cell,
                {
                    "genome": cell.genome,
                    "accessibility": reads,
                    "methylation": folder / f"{name}.cov",
                },
            )
        )
    write_genome(cell.genome, folder / "genome.fa")
    return folder, *both


@pytest.fixture(scope="package")
def trained(cells):
    cell, given = cells[1]
    return epibind.predict_train(peaks=cell.peaks, motifs="jaspar:MA0018", **given)


@pytest.fixture
def without_words(monkeypatch):
    """Spare a test that is not about the words the time that they take."""
    monkeypatch.setattr(cross_fitting, "LEAST_FOR_WORDS", 10**9)
