import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivetone.errors import InputError
from hivetone.tables import read_table, text_cell


def table(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return read_table(path, ("name", "size_s"))


def content(found):
    return [(row.cells["name"], found.number(row, "size_s")) for row in found.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "name,size_s\nété,1.5\nb,1234.25",
        "Name;Size (s)\r\nété;1,5\r\nb;1.234,25\r\n",
        'sep=,\nHives, 2026\n\n"NAME", "size_s",,\n été ,"1,5",,\n,,,\n\nb,"1 234,25"\n',
        "size_s\tname\tnote\r1.5\tété\r1,234.25\tb\tx\r",
        '# made by hand\nname,size_s,note\nété,1.5,"two\nlines"\nname,size_s,note\nb,1.23425e3,\n',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, text, encoding):
    assert content(table(tmp_path, text, encoding)) == [("été", 1.5), ("b", 1234.25)]


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (("1,234", "0,5"), 1.234),
        (("1,234", "0.5"), 1234),
        (("1.234", "0,5"), 1234),
        (("1.234", "5"), 1.234),
    ],
)
def test_other_cells_settle_what_a_mark_means(tmp_path, cells, value):
    assert content(table(tmp_path, "name;size_s\na;{}\nb;{}".format(*cells)))[0][1] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,1\nb,2", "begins 'a,1'.*header with the columns name, size_s"),
        ("name;size_s\n\na;1,234", "row 3.*could be 1234 or 1.234"),
        ("name,size_s\na,nan", "row 2.*a number is needed"),
        ("name,size_s\na,1,5", "row 2 has 3 cells"),
        ('name,size_s\na,"1\nb,2\nc,3', "row 2.*not closed"),
        ("name,size_s,Name\na,1,b", "two columns called name"),
        ("PK\3\4\0\0", "not a text table"),
    ],
)
def test_what_cannot_be_read_for_certain_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        content(table(tmp_path, text))


@given(st.text("=+-@'\",; aéß蜂ж🐝", min_size=1).map(str.strip).filter(bool))
def test_a_text_cell_is_no_formula_and_reads_back(tmp_path_factory, name):
    assert text_cell(name)[0] not in "=+-@"
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("name", "size_s"), (text_cell(name), 1)])
    assert content(read_table(path, ("name", "size_s"))) == [(name, 1)]
