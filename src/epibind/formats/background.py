"""Background letter frequencies, typed as A,C,G,T or in a MEME background file."""

import re

import numpy as np

from epibind.formats.text import FilePath, read_start
from epibind.runtime.errors import InputError
from epibind.runtime.jit import Array


def read_frequencies(given: FilePath) -> Array:
    if isinstance(given, str) and re.fullmatch(r"\d*\.?\d+([,\s]+\d*\.?\d+)*", given.strip()):
        return np.array(given.replace(",", " ").split(), float)
    text = read_start(given).decode(errors="replace").upper().replace("\r", "\n")
    listed = dict(re.findall(r"(?m)^\s*([ACGT])[\s:,;=]+(\d*\.?\d+(?:E-?\d+)?)\s*$", text))
    if len(listed) != 4:
        raise InputError("expected a line such as 'A 0.29' for each of A, C, G and T.", given)
    return np.array([listed[letter] for letter in "ACGT"], float)
