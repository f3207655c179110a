"""The XML that MEME, STREME and DREME write."""

from xml.etree.ElementTree import Element, ParseError, fromstring

from epibind.formats.motifs.matrix import Matrix
from epibind.formats.motifs.meme import our_columns, paired_symbols, share_of
from epibind.formats.numbers import is_number
from epibind.formats.text import FilePath
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError

_Letters = dict[str, str]
"""The id of each letter in the file, and our letter for it; "" for other modifications."""


def parse_meme_xml(text: str, path: FilePath) -> list[Motif]:
    try:
        root = fromstring(text)
    except ParseError as error:
        problem = "the XML is malformed. Is the file cut short?"
        raise InputError(problem, path, error.position[0]) from None
    letters = _letters(root, path)
    background = next(root.iter("background_frequencies"), root.find(".//background"))
    stated = {} if background is None else _values(background)
    share = share_of({letters.get(id): float(p) for id, p in stated.items() if is_number(p)})
    return [_motif(motif, letters, share, path) for motif in root.iterfind("motifs/motif")]


def _letters(root: Element, path: FilePath) -> _Letters:
    core = [letter for letter in root.iterfind(".//alphabet/letter") if not letter.get("equals")]
    ids = {letter.get("symbol", ""): letter.get("id", "") for letter in core}
    if not ids or sorted(ids) in (list("ACGT"), list("ACGU")):
        return {ids.get(symbol, symbol): symbol for symbol in ids or "ACGT"}
    names = {letter.get("symbol", ""): letter.get("name", "") for letter in core}
    pairs = [
        (symbol, names[symbol], partner, names[partner])
        for symbol, letter in zip(names, core, strict=False)
        if (partner := letter.get("complement", "")) in names
    ]
    if len(pairs) < len(names):
        raise InputError("the alphabet is not DNA. Give DNA motifs.", path)
    return {ids[symbol]: letter for symbol, letter in paired_symbols(pairs).items()}


def _values(row: Element) -> dict[str, str]:
    """MEME gives each letter an element, and STREME and DREME give it an attribute."""
    nested = {value.get("letter_id", ""): value.text or "" for value in row.iter("value")}
    return nested or dict(row.attrib)


def _motif(motif: Element, letters: _Letters, share: float, path: FilePath) -> Motif:
    """Name a motif as the same run's text file does."""
    id = motif.get("name") or motif.get("seq") or motif.get("id", "")
    matrix = Matrix(path, 0, id, motif.get("alt", ""))
    for row in motif.findall("probabilities//alphabet_array") or motif.findall("pos"):
        values = _values(row)
        matrix.add_row([values.get(letter, "") for letter in letters], 0)
    sites = motif.get("sites") or motif.get("nsites") or ""
    columns = our_columns(matrix, list(letters.values()), share)
    return matrix.motif(columns, int(sites) if sites.isdecimal() else None, share)
