import numpy as np
import pytest

import epibind
from epibind.commands.shared.known_library import library_advice, load_library
from epibind.commands.shared.known_text import family_phrase, members_sentence
from epibind.formats.motifs.families import classified, jaspar_group_for
from epibind.genome.alphabet import PLAIN
from epibind.motifs.comparison import Library
from epibind.motifs.motif import Motif


def matrix(word, sharpness=0.91):
    return np.where(np.eye(4)[PLAIN.encode(word)], sharpness, (1 - sharpness) / 3)


@pytest.fixture(scope="module")
def library():
    return load_library(None)


@pytest.mark.parametrize(
    ("word", "phrase", "member"),
    [
        ("AAGTAAACA", "the FOX family", "FOXA1"),
        ("GTCACGTGAC", "bHLH-ZIP", "USF1"),
        ("ATGACTCAT", "Jun-related", "JUND"),
        ("GCCACCAGGGGGCGC", "CTCF (C2H2 zinc finger factors)", "CTCF"),
    ],
)
def test_a_motif_is_named_by_its_family(library, word, phrase, member):
    identity = library.identify(matrix(word))
    assert phrase in family_phrase(identity)
    assert identity.includes(member)
    assert "adjacent" not in family_phrase(identity)
    assert members_sentence(identity, member).upper().startswith(member) or member == "CTCF"


def test_a_nearly_flat_matrix_matches_nothing():
    word = "TTGACGTCATGC"
    rows = {"faint": matrix(word, 0.2575), "real": matrix(word[2:10] + "G", 0.85)}
    library = Library([Motif.from_counts(name, name, 100 * own) for name, own in rows.items()])
    assert library.matches(matrix(word), least=0.5)[0].motif.name == "real"
    assert library.similarities(matrix(word))[0].max() < 0.1
    assert not library.identify(matrix("CCCCCAAAAA"))


@pytest.mark.parametrize("turned", [False, True])
def test_a_match_knows_its_offset(turned):
    motif = Motif.from_counts("m", "m", 100 * matrix("TTATCT" if turned else "AGATAA"))
    (match,) = Library([motif]).matches(query := matrix("CAGATAAGG"), least=0.5)
    assert (match.reverse, match.offset_in(query)) == (turned, 1)


def test_other_libraries_get_families_by_factor_name():
    names = ["FOXA1(Forkhead)/LNCAP-FOXA1-ChIP-Seq/Homer", "GATA1_HUMAN.H11MO.0.A", "mine"]
    library = classified([Motif.from_counts(name, name, 9 * matrix("ACGTAC")) for name in names])
    assert [each.label for each in library.lineages] == ["FOX", "C4-GATA-related", None]


def test_the_library_follows_the_evidence(library):
    assert jaspar_group_for({"NC_001136": 1_531_933}) == "fungi"
    assert jaspar_group_for({"chr2L": 10**6}) == "insects"
    assert jaspar_group_for({"chr1": 249_250_621, "chrM": 16_571}) is None
    assert load_library(None, factor="Reb1").source == "jaspar:fungi"
    assert "jaspar:fungi" in library_advice(epibind.load_motifs("jaspar:REB1"), library)[0]
    assert not library_advice(epibind.load_motifs("jaspar:USF1"), library)
