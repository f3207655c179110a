"""Text and numbers as spreadsheets save them."""

import openpyxl
import pytest

from epibind import InputError
from epibind.formats.genes import read_expression, read_gene_list
from epibind.formats.gtf import read_genes
from epibind.formats.intervals import read_intervals
from epibind.formats.text import read_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_encoding_gives_the_same_lines(encoding, write):
    path = write("sheet", "condition\r\n5 µM café\r\n".encode(encoding))
    assert read_lines(path) == ["condition", "5 µM café"]


def test_a_workbook_keeps_its_rows_numbers(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ([], ["gene", "chrom", "start", "end"], ["Dl", 1, 100, 2e5], ["5 µM", "X", 9, 5]):
        workbook.active.append(row)
    workbook.save(path := tmp_path / "genes.xlsx")
    assert read_lines(path)[2:] == ["Dl\t1\t100\t200000", "5 µM\tX\t9\t5"]
    assert read_gene_list(path, {"Dl"}) == ["Dl", "5 µM"]
    with pytest.raises(InputError, match="line 4: the start must"):
        read_intervals(path)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2,345", "17", "980", "1,234,567"], [2345, 17, 980, 1234567]),
        (["2,345", "17", "0", "980"], [2345, 17, 0, 980]),
        (["2,345", "1,002.5", "0.25", "3"], [2345, 1002.5, 0.25, 3]),
        (["2,345", "0,125", "17", "3"], [2.345, 0.125, 17, 3]),
        (["2,345", "1.002,5", "1.200", "3"], [2.345, 1002.5, 1200, 3]),
        (["2.345", "1.200", "17", "3"], [2.345, 1.2, 17, 3]),
    ],
)
def test_a_comma_marks_what_the_tables_other_numbers_show(cells, expected, write):
    path = write("e", "gene\tliver\tlung\na\t{}\t{}\nb\t{}\t{}\n".format(*cells))
    assert read_expression(path, {"a", "b"})[:, 1:].to_numpy().ravel().tolist() == expected


def test_a_comma_that_may_mark_either_is_refused(write):
    with pytest.raises(InputError, match="line 2: the comma of 2,345 may mark"):
        read_expression(write("e", "gene\tliver\tlung\na\t2,345\t1,200\n"), {"a"})


def test_flybase_names_its_genes_by_symbol(write):
    row = '3R\tFlyBase\tgene\t5\t90\t.\t+\t.\tgene_id "FBgn0000463"; gene_symbol "Dl";\n'
    (gene,) = read_genes(write("g.gtf", row)).to_dicts()
    assert (gene["name"], sorted(gene["aliases"])) == ("Dl", ["Dl", "FBgn0000463"])
