"""Which columns of a matrix are samples, and which rows are probes."""

import pandas as pd
import polars as pl
import pytest

import epibind
from epibind import InputError
from epibind.formats.matrix import MatrixFile

SITES = pl.DataFrame({"chrom": "chr1", "start": [10, 30], "end": [12, 32]})


@pytest.fixture
def scores(write):
    def scores(matrix, suffix="", **options):
        places = f"IlmnID,CHR,MAPINFO\ncg01{suffix},1,11\ncg02{suffix},1,31\n"
        source = write("x.betas.txt", matrix) if isinstance(matrix, str) else matrix
        table = epibind.methyl_score(
            SITES, methylation=source, manifest=write("manifest", places), **options
        )
        return table["methyl_score"].round(3).to_list()

    return scores


@pytest.mark.parametrize(
    ("header", "values", "samples"),
    [
        ("Pvalb_1,high_intensity_1,Signal 2,POS,B", "0.1,0.2,0.3,0.4,0.5", "Pvalb_1,high_intensity_1,Signal 2,POS,B"),
        ("a,Detection Pval,b,Detection Pval.1", "0.1,0,0.2,0", "a,b"),
        ("a,a_pval,b,b.Detection.PVal", "0.1,0,0.2,0", "a,b"),
        ("a.AVG_Beta,a.Intensity,a.Signal_A,a.Avg_NBEADS_A", "0.1,5300,2100.5,12", "a"),
        ("CHR,MAPINFO,gene,logFC,t,P.Value,adj.P.Val,B,a", "1,500,TP53,0.4,3,0.1,0.2,1,0.5", "a"),
    ],
)  # fmt: skip
def test_only_levels_are_samples(header, values, samples, write):
    matrix = MatrixFile.open(write("m", f"probe,{header}\ncg01,{values}\n"))
    assert matrix.samples == samples.split(",")


def test_a_sample_is_found_by_its_whole_name_or_refused(scores):
    matrix = "probe,Pvalb,ko,KO,X7_R01\ncg01,0.2,0.9,0.5,0\ncg02,0.2,0.9,0.5,0\n"
    found = [scores(matrix, sample=name)[0] for name in ("pvalb", "ko", "KO", "7_R01")]
    assert found == [0.8, 0.1, 0.5, 1]
    for text, name in ((matrix, "Ko"), ("probe,Sst\ncg01,0.9\n", "Pvalb")):
        with pytest.raises(InputError, match=f"no sample '{name}'"):
            scores(text, sample=name)


def test_tcgas_betas_have_no_header(scores):
    assert scores("cg01\t0.97\ncg02\t0.15\n") == [0.03, 0.85]
    assert scores("cg01\tNA\ncg02\t0.15\n") == [None, 0.85]
    with pytest.raises(InputError, match="needs a header"):
        scores("cg01\t0.97\t0.1\ncg02\t0.15\t0.1\n")


def test_infinite_m_values_are_betas_of_0_and_1(scores):
    assert scores("probe,s\ncg01,-Inf\ncg02,2\n") == [1, 0.2]
    assert scores("probe,s\ncg01,Inf\ncg02,0\n") == [0, 0.5]


def test_epicv2_with_collapsed_probes_and_a_control_row(scores):
    assert scores(",s\ncg01,0.2\ncg02,0.4\nctl_10609447_NEGATIVE,0.5\n", "_TC21") == [0.8, 0.6]


def test_pandas_keeps_the_probes_in_its_index(scores, tmp_path):
    frame = pd.DataFrame({"a": 0.5, "b": [0.2, None]}, index=["cg01", "cg02"])
    frame.to_parquet(tmp_path / "m")
    assert scores(frame, sample="b") == scores(tmp_path / "m", sample="b") == [0.8, None]
