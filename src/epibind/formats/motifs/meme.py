"""MEME's text format, minimal or full, with custom alphabets."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from epibind.formats.delimited import is_number
from epibind.formats.motifs.matrix import ASSUMED_METHYLATED_SHARE, Matrix, matrix_fields
from epibind.formats.text import FilePath
from epibind.genome.alphabet import METHYL, G, H
from epibind.motifs.models import ROUNDING, UNIFORM, split_background
from epibind.motifs.motif import Motif
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array

_SYMBOL = r'(\S)(?:\s+"([^"]*)")?(?:\s+[0-9A-Fa-f]{6})?'
_PAIR = re.compile(rf"(?m)^\s*{_SYMBOL}\s*~\s*{_SYMBOL}\s*$")
_METHYL_ALPHABET = """\
ALPHABET "DNA with CpG methylation" DNA-LIKE
A "Adenine" 109648 ~ T "Thymine" D62839
C "Cytosine" 255C99 ~ G "Guanine" F7B32B
M "5-Methylcytosine" 7B2CBF ~ H "Guanine:5-Methylcytosine" 6F4E37
N "Any base" = ACGTMH
END ALPHABET"""


def parse_meme(lines: list[str], path: FilePath) -> list[Motif]:
    lines = [line.strip() for line in lines]
    starts = [at for at, line in enumerate(lines) if re.match(r"(MOTIF|motif)\s+\S", line)]
    preamble = "\n".join(lines[: starts[0]] if starts else lines)
    symbols = _alphabet(preamble, path)
    share = _methylated_share(preamble, symbols)
    return [
        _motif(lines, start, end, path, symbols, share)
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    ]


def _alphabet(preamble: str, path: FilePath) -> dict[str, str]:
    """Each column's symbol and our letter for it; "" for other modifications."""
    if not (pairs := _PAIR.findall(preamble)):
        declared = re.search(r"(?mi)^ALPHABET\s*=(.*)", preamble)
        letters = re.sub(r"\W", "", declared[1]).upper() if declared else "ACGT"
        if not re.fullmatch(r"ACG[TU](EF?|MH)?", letters):
            raise InputError(f"the alphabet {letters} is not DNA. Give DNA motifs.", path)
        return dict(zip(letters, METHYL.letters, strict=False))
    return paired_symbols(pairs)


def paired_symbols(pairs: Sequence[tuple[str, str, str, str]]) -> dict[str, str]:
    """Order and translate an alphabet given as symbol, name, complement, and its name."""
    meanings = {}
    for first, first_name, second, second_name in pairs:
        for symbol, name, partner in ((first, first_name, second), (second, second_name, first)):
            if symbol in "ACGT":
                meanings[symbol] = symbol
            elif _is_methylcytosine(symbol, name, partner):
                meanings |= {symbol: "M", partner: "H"}
            else:
                meanings.setdefault(symbol, "")
    order = sorted(meanings, key=lambda symbol: (not symbol.isalpha(), symbol))
    return {symbol: meanings[symbol] for symbol in order}


def _is_methylcytosine(symbol: str, name: str, partner: str) -> bool:
    if re.search(r"(?i)guanine|hydroxy", name):
        return False
    named = re.search(r"(?i)methyl|5mC", name) is not None
    return named or symbol + partner in ("m1", "MH", "EF")


def _methylated_share(preamble: str, symbols: dict[str, str]) -> float:
    _, _, stated = preamble.partition("Background letter frequencies")
    frequencies = {
        symbols.get(symbol): float(value)
        for symbol, value in re.findall(r"(?<!\S)(\S)\s+(\d?\.\d+(?:e-\d+)?)(?!\S)", stated)
    }
    return share_of(frequencies)


def share_of(frequencies: Mapping[str | None, float]) -> float:
    """Work out the methylated share of cytosines from a background, if it states one."""
    methylated, plain = frequencies.get("M", 0), frequencies.get("C", 0)
    return methylated / (methylated + plain) if methylated and plain else ASSUMED_METHYLATED_SHARE


def _motif(
    lines: list[str], start: int, end: int, path: FilePath, symbols: dict[str, str], share: float
) -> Motif:
    words = re.split(r"\s+width\s*=", lines[start])[0].split()
    matrix = Matrix(path, start + 1, words[1], " ".join(words[2:]))
    headers = (at for at in range(start, end) if lines[at].lower().startswith("letter-probability"))
    if (header := next(headers, None)) is None:
        raise matrix.error("it has no letter-probability matrix.")
    for at in range(header + 1, end):
        if fields := matrix_fields(lines[at]):
            if not is_number(fields[0]):
                break
            matrix.add_row(fields, at + 1, len(symbols))
            if abs(sum(matrix.rows[-1]) - 1) > ROUNDING:
                raise matrix.error("this row's probabilities must sum to 1.", at + 1)
    stated = {
        key: float(value) for key, value in re.findall(r"(\w+)=\s*(\d+\.?\d*)", lines[header])
    }
    if stated.get("w", len(matrix.rows)) != len(matrix.rows):
        raise matrix.error(
            f"it has {len(matrix.rows)} rows, but states w= {stated['w']:g}.", header + 1
        )
    values = our_columns(matrix, list(symbols.values()), share)
    return matrix.motif(values, stated.get("nsites"), share)


def our_columns(matrix: Matrix, letters: list[str], share: float) -> Array:
    values, known = np.array(matrix.rows).reshape(-1, len(letters)), np.array(letters) != ""
    if values[:, ~known].sum(axis=1).max(initial=0) > ROUNDING / 2:
        raise matrix.error("it uses a modified base other than 5-methylcytosine.")
    values, order = values[:, known], "".join(letters)
    if order == "ACGTM":  # mEpigram does not mark the opposite G, so H scores as G does
        values = np.column_stack([values, values[:, G] * share])
        values[:, G] -= values[:, H]
        order += "H"
    return matrix.in_order(values, order)


def write_meme(motifs: Sequence[Motif], path: Path) -> None:
    """Each motif's letter frequencies. MEME's format has no place for dependencies."""
    share = motifs[0].methylated_share if motifs else None
    background = split_background(UNIFORM, share)
    # MEME sorts an alphabet's letters, whatever the order of their declaration.
    order = np.argsort(list(METHYL.letters[: len(background)]))
    lines = [
        "MEME version 5\n",
        f"{_METHYL_ALPHABET if share else 'ALPHABET= ACGT'}\n",
        "strands: + -\n",
        "Background letter frequencies",
        " ".join(f"{METHYL.letters[code]} {background[code]:.6f}" for code in order),
    ]
    for motif in motifs:
        sites = f" nsites= {motif.site_count}" if motif.site_count else ""
        lines += [
            f"\nMOTIF {motif.id} {'_'.join(motif.name.split())}",
            f"letter-probability matrix: alength= {len(order)} w= {motif.width}{sites}",
            *(" ".join(f"{value:.6f}" for value in row) for row in motif.frequencies[:, order]),
        ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
