"""Which factors prefer methylated CpGs, as in Table S3 of Yin et al. (2017)."""

import re

from epibind.formats.text import FilePath, read_lines
from epibind.runtime.errors import InputError


def read_classes(path: FilePath) -> dict[str, str]:
    """MethylPlus and MethylMinus factors, by upper-case name, from the first call in each row.

    A factor with rows of both kinds, or a mixed call, has no class.
    """
    calls: dict[str, set[str]] = {}
    for line in read_lines(path):
        fields = [field.strip(' "') for field in re.split(r"[\t,;]", line)]
        if fields[0] and (call := next(filter(None, fields[1:]), None)):
            calls.setdefault(fields[0].upper(), set()).add(call.lower())
    names = {"methylplus": "MethylPlus", "methylminus": "MethylMinus"}
    classes = {
        factor: name
        for factor, kinds in calls.items()
        for key, name in names.items()
        if kinds == {key}
    }
    if not classes:
        raise InputError("expected rows of a factor's name and MethylPlus or MethylMinus.", path)
    return classes
