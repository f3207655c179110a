"""No run destroys what it did not write."""

import shutil

import pytest

import epibind
from epibind import OptionError


@pytest.fixture(scope="module")
def found(cell_files):
    return epibind.discover(
        cell_files / "peaks.narrowPeak", genome=cell_files / "genome.fa.gz", max_motifs=1
    )


@pytest.fixture
def refused(run, tmp_path):
    """The genome is absent, so only a check that comes before the work can give the message."""

    def refused(*arguments):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        status, _, message = run(*arguments, "--genome", tmp_path / "absent.fa", "-o", tmp_path)
        assert status == 2
        assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
        return message

    return refused


@pytest.mark.parametrize("name", ["sites.bed", "motifs.json", "report.html", "summary.json"])
def test_a_users_own_file_is_kept(name, refused, write, cell_files):
    write(name, "mine")
    assert f"{name} is in the way" in refused("discover", cell_files / "peaks.narrowPeak")


def test_an_earlier_result_that_is_now_an_input_is_kept(
    found, refused, cell_files, tmp_path, write
):
    found.save(tmp_path, report=False)
    peaks = cell_files / "peaks.narrowPeak"
    assert "also an input" in refused("discover", peaks, "--library", tmp_path / "motifs.meme")
    assert "also an input" in refused("discover", write("s.csv", "factor,peaks\nX,sites.bed\n"))


def test_another_commands_folder_is_kept(found, refused, cell_files, tmp_path):
    found.save(tmp_path, report=False)
    assert "results of epibind discover" in refused("contrast", cell_files / "peaks.narrowPeak")


def test_a_file_named_for_a_condition_is_kept(refused, write):
    write("sample.narrowPeak", "mine")
    assert "is in the way" in refused("call-peaks", write("r.bed", "chr1\t1\t37\t.\t60\t+\n"))


def test_a_saved_result_equals_the_commands_folder(found, cell_files, tmp_path):
    peaks, genome = cell_files / "peaks.narrowPeak", cell_files / "genome.fa.gz"
    epibind.discover(peaks, genome=genome, max_motifs=1, output=tmp_path / "run")
    found.save(tmp_path / "saved")
    run, saved = (
        {
            path.relative_to(tmp_path / name): path.read_bytes()
            for path in (tmp_path / name).rglob("*.*")
        }
        for name in ("run", "saved")
    )
    assert run == saved
    found.save(tmp_path / "saved", plot_format="pdf")
    assert {plot.read_bytes()[:4] for plot in (tmp_path / "saved" / "plots").iterdir()} == {b"%PDF"}
    shutil.copy(peaks, tmp_path / "sites.bed")
    with pytest.raises(OptionError, match="in the way"):
        found.save(tmp_path)
