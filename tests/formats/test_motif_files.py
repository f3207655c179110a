import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import random_motif

import epibind
from epibind import InputError
from epibind.formats.motifs import jaspar
from epibind.formats.motifs.meme import write_meme
from epibind.formats.motifs.stored import write_stored
from epibind.genome.alphabet import METHYL
from epibind.motifs.comparison import Library
from epibind.motifs.models import MODEL_KINDS

STORED = Path(__file__).parents[1] / "stored"
COUNTS = np.array([[8, 1, 1, 0], [0, 10, 0, 0], [1, 2, 3, 4]])
PROBABILITIES = "0.8 0.1 0.1 0\n0 1 0 0\n0.1 0.2 0.3 0.4\n"
FILES = {
    "JASPAR": ">M1 a/b\nA [ 8 0 1 ]\nC [1 10 2]\nT [ 0 0 4 ]\nG [ 1 0 3 ]\n",
    "bare": "8 0 1\n1 10 2\n1 0 3\n0 0 4\n",
    "HOCOMOCO": ">M1\n8 1 1 0\n0 10 0 0\n1 2 3 4\n",
    "HOMER": ">ACT\tM1(bZIP)/x\t5.1\n" + PROBABILITIES,
    "MEME": "MEME version 4\n\nMOTIF M1 a/b\nletter-probability matrix: alength= 4 w= 3 nsites= 10\n"
    + PROBABILITIES,
    "TRANSFAC": "AC M1\nXX\nID a/b\nPO T G C A\n01 0 1 1 8 A\n02 0 0 10 0 C\n03 4 3 2 1 N\nXX\n//\n",
    "CIS-BP": "TF Name\ta/b\nMotif\tM1\nPos\tA\tC\tG\tT\n1\t.8\t.1\t.1\t0\n2\t0\t1\t0\t0\n3\t.1\t.2\t.3\t.4\n",
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_matrix(kind, write):
    (motif,) = epibind.load_motifs(write("M1.txt", FILES[kind].replace("\n", "\r\n")))
    assert motif.id.startswith("M1")
    np.testing.assert_allclose(motif.frequencies, COUNTS / 10)
    sites = 20 if kind in ("HOMER", "CIS-BP") else 10
    np.testing.assert_allclose(
        motif.model.conditionals[:, 0], (COUNTS * sites / 10 + 0.25) / (sites + 1)
    )


def test_probabilities_without_zeros_are_used_as_they_are(write):
    (motif,) = epibind.load_motifs(write("m", ">m\n0.7 0.1 0.1 0.1\n0.4 0.3 0.2 0.1\n"))
    assert motif.model.conditionals[:, 0].tolist() == [[0.7, 0.1, 0.1, 0.1], [0.4, 0.3, 0.2, 0.1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            FILES["JASPAR"].replace("1 10 2", "1 10"),
            "line 3: motif M1 a/b: this row must have 3 values",
        ),
        (FILES["HOCOMOCO"].replace("10", "x"), "line 3: motif M1: this row must hold only numbers"),
        (FILES["HOCOMOCO"].replace("10", "0"), "line 1: motif M1: .* all zero"),
        (FILES["MEME"].replace("w= 3", "w= 4"), "line 4: motif M1 a/b: it has 3 rows"),
        (FILES["MEME"].replace("0.8", "0.5"), "line 5: motif M1 a/b: .* sum to 1"),
        (">m\n4 3 2 1\n1 4 3 2\n2 1 4 3\n3 2 1 4\n", "rows may be letters or positions"),
        ("MEME version 4\nALPHABET= ACDEFGHIKLMNPQRSTVWY\n", "not DNA"),
        ('{"format": "epibind.motifs", "format_version": 99}', "newer epibind"),
        ('{"format": "epibind.motifs",\n"mot', "line 2: .* truncated"),
    ],
)
def test_a_malformed_motif_is_named(text, message, write):
    with pytest.raises(InputError, match=message):
        epibind.load_motifs(write("m", text))


@pytest.mark.parametrize("kind", FILES)
@given(data=st.data())
def test_a_damaged_file_gives_motifs_or_a_clear_error(kind, tmp_path_factory, data):
    text, path = FILES[kind], tmp_path_factory.mktemp("fuzz") / "m"
    at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 12))
    path.write_text(text[:at] + data.draw(st.text("0-1.\n >[A,", max_size=3)) + text[at + cut :])
    try:
        outcome = all(np.isfinite(motif.scorer().odds).all() for motif in epibind.load_motifs(path))
    except InputError as error:
        outcome = str(path) in str(error)
    assert outcome


@pytest.mark.parametrize("share", [None, 0.04])
def test_our_own_files_round_trip(share, tmp_path):
    motifs = [random_motif(np.random.default_rng(0), kind, 9, share) for kind in MODEL_KINDS]
    write_stored(motifs, tmp_path / "m.json")
    write_meme(motifs, tmp_path / "m.meme")
    assert [m.to_dict() for m in epibind.load_motifs(tmp_path / "m.json")] == [
        m.to_dict() for m in motifs
    ]
    for exported, motif in zip(epibind.load_motifs(tmp_path / "m.meme"), motifs, strict=True):
        np.testing.assert_allclose(exported.frequencies, motif.frequencies, atol=1e-5)
        assert exported.methylated_share == pytest.approx(share)


def test_files_of_format_version_1_still_open():
    expected = json.loads((STORED / "expected-1.json").read_text())
    for motif in epibind.load_motifs(STORED / "motifs-1.json"):
        score = motif.scorer().score_sites(METHYL.encode(expected["site"])[None])[0]
        assert score == pytest.approx(expected["scores"][motif.model.kind])
    methylome = epibind.load_methylome(STORED / "methylome-1.parquet")
    assert [list(row) for row in methylome.table.head(3).rows()] == expected["first_cpgs"]
    assert (len(methylome), methylome.mixture.cutoff) == (expected["cpgs"], methylome.cutoff)


@pytest.mark.parametrize("path", sorted(jaspar.FOLDER.glob("*.gz")), ids=lambda path: path.name)
def test_bundled_jaspar_reads_as_a_users_copy_would(path):
    bundled = epibind.load_motifs(f"jaspar:{path.name.partition('.')[0]}")
    assert [each.to_dict() for each in bundled] == [
        each.to_dict() for each in epibind.load_motifs(path)
    ]


def test_jaspar_by_name_id_and_group():
    assert len(epibind.load_motifs("jaspar:vertebrates")) == 879
    assert [motif.label for motif in epibind.load_motifs("jaspar:ma0139,Reb1")] == [
        "MA0139.2 CTCF",
        "MA0363.3 REB1",
    ]
    with pytest.raises(InputError, match="no current matrix"):
        epibind.load_motifs("jaspar:nothing")


def test_a_motif_matches_itself_on_either_strand_and_within_padding():
    library = Library(epibind.load_motifs("jaspar:vertebrates"))
    (rest,) = epibind.load_motifs("jaspar:REST")
    padded = np.pad(rest.frequencies[::-1, ::-1], ((3, 5), (0, 0)), constant_values=0.25)
    motif, similarity, reverse = library.matches(padded)[0]
    assert (motif.id, similarity, reverse) == (rest.id, pytest.approx(1), True)
    assert not library.matches(np.random.default_rng(0).dirichlet(np.full(4, 0.3), 20))


@pytest.mark.parametrize(
    ("name", "count", "alphabet"),
    [
        ("motifs/JASPAR2024_CORE_vertebrates.jaspar.gz", 879, "plain"),
        ("motifs/JASPAR_CORE_2014_vertebrates.meme.gz", 205, "plain"),
        ("motifs/cisbp.txt.gz", 2, "plain"),
        ("motifs/dreme.txt.gz", 3, "plain"),
        ("motifs/dreme_CEBPB_methyl_alphabet.txt.gz", 52, "methyl"),
        ("motifs/hocomoco.txt.gz", 1, "plain"),
        ("motifs/homer.txt.gz", 4, "plain"),
        ("motifs/homer_known_vertebrates.motifs.gz", 364, "plain"),
        ("motifs/jaspar.txt.gz", 5, "plain"),
        ("motifs/meme_custom_alphabet.txt.gz", 1, "methyl"),
        ("motifs/meme_full.txt.gz", 3, "plain"),
        ("motifs/meme_minimal.txt.gz", 5, "plain"),
        ("motifs/transfac.txt.gz", 5, "plain"),
        ("peak_sequences/NRF1_H1.mepigram_result.meme.gz", 50, "methyl"),
    ],
)
def test_real_motif_files(name, count, alphabet, real_data):
    motifs = epibind.load_motifs(real_data / name)
    assert (len(motifs), {motif.alphabet.name for motif in motifs}) == (count, {alphabet})


def test_homers_rows_are_scaled_as_homer_scales_them(write):
    text = ">AC\tfirst/x\t5.1\n0.76\t0.095\t0.0475\t0.0475\n0.1\t0.7\t0.1\t0.1\n"
    (motif,) = epibind.load_motifs(write("known.motifs", text))
    np.testing.assert_allclose(motif.frequencies, [[0.8, 0.1, 0.05, 0.05], [0.1, 0.7, 0.1, 0.1]])


def test_the_xml_of_meme_and_of_streme(write):
    rows = [{"A": 0.7, "C": 0.1, "G": 0.15, "T": 0.05}, {"T": 0.4, "G": 0.3, "C": 0.2, "A": 0.1}]
    alphabet = "".join(f'<letter id="{letter}" symbol="{letter}"/>' for letter in "ACGT")
    alphabet = f'<alphabet>{alphabet}<letter id="N" symbol="N" equals="ACGT"/></alphabet>'
    values = ["".join(f'<value letter_id="{k}">{p}</value>' for k, p in r.items()) for r in rows]
    arrays = "".join(f"<alphabet_array>{row}</alphabet_array>" for row in values)
    meme = (
        f'<?xml version="1.0"?>\n<MEME><training_set>{alphabet}</training_set><motifs>'
        '<motif id="motif_1" name="AT" alt="MEME-1" sites="7"><probabilities><alphabet_matrix>'
        f"{arrays}</alphabet_matrix></probabilities></motif></motifs></MEME>"
    )
    places = "".join("<pos " + " ".join(f'{k}="{p}"' for k, p in r.items()) + "/>" for r in rows)
    streme = (
        f'<STREME><model>{alphabet}</model><motifs><motif id="AT" alt="MEME-1" nsites="7">'
        f"{places}</motif></motifs></STREME>"
    )
    for text in (meme, streme):
        (motif,) = epibind.load_motifs(write("motifs.xml", text))
        assert (motif.label, motif.site_count) == ("AT MEME-1", 7)
        np.testing.assert_allclose(motif.frequencies, [[r[k] for k in "ACGT"] for r in rows])
    with pytest.raises(epibind.InputError, match="line 2: the XML is malformed"):
        epibind.load_motifs(write("motifs.xml", meme[:-9]))
