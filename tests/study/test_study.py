import logging

import pytest

from epibind import InputError
from epibind.study import Assay, Study


@pytest.fixture
def study(write):
    def study(*lines, required=()):
        for line in lines[1:]:
            for name in line.replace(";", ",").split(","):
                if name.endswith((".bam", ".bed", ".cov")):
                    write(name, "")
        return Study.read(write("sheet.csv", "\n".join(lines) + "\n"), required)

    return study


def names(paths):
    return [path.name for path in paths]


@pytest.mark.parametrize(
    ("assay", "spellings"),
    [
        (Assay.CHIP, ["TF ChIP-seq", "chip_exo", "CUT&RUN", "CUT and Tag", "ChIPmentation", "ChEC-seq"]),
        (Assay.CONTROL, ["ChIP-seq control", "Control ChIP-seq", "Input", "IgG CUT&RUN", "mock IP"]),
        (Assay.METHYLATION, ["EM-seq", "WGBS", "RRBS", "BS-seq", "bisulfite", "Nanopore", "DNA methylation"]),
        (Assay.ARRAY, ["EPIC", "450K", "DNAme array", "Infinium BeadChip"]),
        (Assay.ATAC, ["ATAC-seq", "snATAC", "Omni-ATAC"]),
        (Assay.DNASE, ["DNase-seq"]),
        (Assay.OTHER, ["RNA-seq", "Histone ChIP-seq", "Hi-C", "MeDIP-seq"]),
    ],
)  # fmt: skip
def test_assays_are_known_as_people_name_them(assay, spellings):
    assert {Assay.named(name) for name in spellings} == {assay}


def test_a_cell_types_methylation_is_pooled_for_every_question(study):
    given = study(
        "condition,factor,assay,peaks,methylation",
        "Liver,X,TF ChIP-seq,x.bed,",
        "liver,,EM-seq,,a.cov",
        "LIVER,,WGBS,,b.cov;a.cov",
        "lung,X,ChIP,y.bed,c.cov",
    )
    expected = [["a.cov", "b.cov"], ["c.cov"]]
    assert [names(each.methylation) for each in given.peak_sets()] == expected
    assert [names(each.methylation) for each in given.cell_types()] == expected
    assert given.conditions == ["Liver", "lung"]


def test_a_control_row_is_no_replicate(study):
    given = study(
        "condition,assay,replicate,reads",
        "a,TF ChIP-seq,1,a1.bam",
        "a,TF ChIP-seq,1,a1_lane2.bam",
        "a,TF ChIP-seq,2,a2.bam",
        "a,ChIP-seq control,,in.bam",
    )
    found = [(names(each.reads), names(each.controls)) for each in given.chip_replicates()]
    assert found == [(["a1.bam", "a1_lane2.bam"], ["in.bam"]), (["a2.bam"], ["in.bam"])]


def test_other_names_for_controls_and_spike_ins(study):
    given = study("Condition,BAM,Input,Spikein", "None,a.bam,in.bam,fly.bam", "E2,b.bam,none,")
    untreated, treated = given.chip_replicates()
    assert (untreated.condition, names(untreated.controls)) == ("None", ["in.bam"])
    assert (names(untreated.spike_ins), treated.controls) == (["fly.bam"], [])


def test_what_is_not_used_is_named(study, caplog):
    caplog.set_level(logging.INFO, "epibind")
    given = study("condition,assay,reads,extra", "a,ChIP,a.bam,b.bam", "a,RNA-seq,rna.bam,")
    assert len(given.chip_replicates()) == 1
    assert "1 of 2 rows are not used here (RNA-seq): line 3." in caplog.text
    assert "the files under 'extra' are not read" in caplog.text


def test_one_factor_of_several(study):
    given = study("condition,factor,reads", "a,X,x.bam", "a,Y,y.bam", "a,input,in.bam")
    (replicate,) = given.chip_replicates("y")
    assert (names(replicate.reads), names(replicate.controls)) == (["y.bam"], ["in.bam"])
    with pytest.raises(InputError, match="--factor"):
        given.chip_replicates()


def test_chip_reads_never_pose_as_accessibility(study):
    given = study("condition,peaks,reads,control", "a,p.bed,chip.bam,in.bam")
    assert given.cell_types()[0].accessibility == []


@pytest.mark.parametrize(
    "columns", [["A", "B"], ["57_R01C01", "57_R02C01"], ["X57_R01C01", "X57_R02C01"]]
)
def test_minfis_sheet_names_the_columns_of_any_matrix(study, columns):
    given = study(
        "[Header],,,",
        "Investigator Name,,,",
        "[Data],,,",
        "Sample_Name,Sample_Group,Sentrix_ID,Sentrix_Position",
        "A,tumour,57,R01C01",
        "B,normal,57,R02C01",
        required=["sample"],
    )
    assert given.cohort(columns).select("sample", "group").rows() == [
        (columns[0], "tumour"),
        (columns[1], "normal"),
    ]


def test_names_that_look_alike_are_one_condition(study):
    given = study("condition,reads", "5 \u00b5M,a.bam", "5\u00a0\u03bcm,b.bam", "5 mM,c.bam")
    assert given.conditions == ["5 \u00b5M", "5 mM"]
