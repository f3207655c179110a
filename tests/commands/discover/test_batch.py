"""`discover` over a sheet."""

import gc
import json
import re
from pathlib import Path

import polars as pl
import pytest
from simulated_sheet import SHEET, contents, write_batch

import epibind
from epibind.commands.shared.methylome_cache import MethylomeCache
from epibind.formats.sheet import is_sheet
from epibind.genome.methylome import Methylome


@pytest.fixture(scope="module")
def batched(tmp_path_factory):
    sheet, genome = write_batch(folder := tmp_path_factory.mktemp("many factors"))
    out = folder / "out"
    return sheet, genome, out, epibind.discover(sheet, genome=genome, output=out, max_motifs=1)


def test_each_data_set_shows_what_was_planted_and_none_is_no_failure(batched):
    *_, out, batch = batched
    averse, drawn, indirect = pl.read_csv(out / "datasets.tsv", separator="\t").to_dicts()
    assert averse["methylation_effect"] in ("inhibits", "avoids")
    assert drawn["methylation_effect"] == "promotes"
    assert "TGACGTCA" in averse["consensus"]
    assert averse["peak_share"] > 5 * averse["background_share"]
    assert (averse["factor_motif"], drawn["sensitivity_max"] > 1) == ("not_in_library", True)
    assert (indirect["motifs"], indirect["peaks"], indirect["consensus"]) == (0, 150, None)
    assert list(batch.motifs) == ["Averse_liver", "Drawn_lung", "Indirect_liver"]
    summary = json.loads((out / "Indirect_liver" / "summary.json").read_text())
    assert (summary["motifs"], summary["alphabet"]) == ([], "methyl")


def test_a_data_set_gets_what_it_would_alone(batched, tmp_path):
    sheet, genome, out, batch = batched
    peaks, calls = (sheet.parent / "data" / f"promotes.{kind}" for kind in ("bed", "cov.gz"))
    alone = epibind.discover(
        peaks, genome=genome, methylation=[calls], output=tmp_path, max_motifs=1, factor="Drawn"
    )
    in_sheet = contents(out / "Drawn_lung")
    assert b"Drawn in lung: the main motif" in in_sheet["report.html"]
    for name, content in contents(tmp_path).items():
        assert name in ("report.html", "summary.json") or content == in_sheet[name]
    profile = alone.sensitivity["sensitivity"]
    ranges = batch.datasets["sensitivity_min", "sensitivity_max"]
    assert ranges.row(1) == (profile.min(), profile.max())


def test_the_index_links_to_every_report_and_draws_the_ranges(batched):
    out = batched[2]
    links = re.findall(r'<a href="([^"]+)"', (out / "report.html").read_text())
    assert [(out / link).is_file() for link in links] == [True] * 3
    figure = (out / "plots" / "sensitivity_ranges.svg").read_text()
    assert re.findall("Averse|Drawn|Indirect", figure) == ["Averse", "Drawn"]


def test_names_stay_text_and_never_collide(batched, run, write, tmp_path):
    noise = batched[0].parent / "data" / "noise.bed"
    names = ["../<b>x</b>", "report.html", "a", "A"]
    sheet = write("s.tsv", "My peaks\nSample\tPeaks\n" + "".join(f"{n}\t{noise}\n" for n in names))
    status, _, errors = run("discover", sheet, "--genome", batched[1], "-o", tmp_path / "out")
    assert (status, "found in 0 of 4 data sets" in errors) == (0, True)
    assert len(list((tmp_path / "out").glob("*/motifs.json"))) == 4
    assert "&lt;b&gt;x" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("X,lung,absent.bed,", "line 5: no such file"),
        ("X,lung,few.bed,\nY,lung,few.bed,", "line 5: only 1 distinct.* too: 6"),
        ("X,lung,other.bed,", "line 5: .*other.bed: none of its contigs"),
        ("X,skin,data/noise.bed,other.bed", "other.bed.* expected methylation calls"),
    ],
)
def test_a_bad_last_row_stops_the_run_before_any_discovery(row, message, batched):
    sheet, genome, out, _ = batched
    (sheet.parent / "few.bed").write_text("chr1\t100\t300\n")
    (sheet.parent / "other.bed").write_text("chrZ\t100\t300\n")
    (bad := sheet.with_name("bad.csv")).write_text(SHEET + row)
    before, steps = contents(out), set()
    with epibind.reporting_to(lambda step, _: steps.add(step)):  # noqa: SIM117
        with pytest.raises(epibind.InputError, match=message):
            epibind.discover(bad, genome=genome, output=out)
    assert "Discovering motifs" not in steps
    assert contents(out) == before


def test_the_shelf_holds_one_methylome_and_does_without_its_copies(batched, tmp_path):
    def alive():
        gc.collect()
        return sum(type(each) is Methylome for each in gc.get_objects())

    sheet, genome = batched[0], epibind.load_genome(batched[1])
    methylomes, before = MethylomeCache(str(tmp_path)), alive()
    calls = [(path,) for path in sorted(sheet.parent.glob("data/*.cov.gz"))]
    for files in calls:
        methylomes.check(files, genome)
    tables = [methylomes.take(files, genome).table for files in calls]
    assert alive() == before + 1
    list(map(Path.unlink, tmp_path.glob("*.parquet")))
    assert methylomes.take(calls[0], genome).table.equals(tables[0])


@pytest.mark.parametrize(
    "text",
    [
        "peaks\nchr1\t5\t9\n",
        "CTCF peaks\nchr1 5 9 a.b\n",
        "# peaks\n# from reads.bam\nGL000191.1\t5\t9\n",
        "chrom,start,end,reads\nchr1,5,9,1.5e3\n",
        ">peaks\nACGT\n",
    ],
)
def test_peaks_are_not_taken_for_a_sheet(text, write):
    assert not is_sheet(write("peaks", text))
