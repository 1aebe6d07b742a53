"""Looking into log files."""

import csv

from hivetone.formats.records import Record
from hivetone.season.logs import read_log, stored_records


def records_in(path):
    return [Record.unpack(each.tobytes()) for each in stored_records(read_log(path))]


def rows_in(path, kind=None):
    """Return the rows as a program that follows the manual reads them."""
    with path.open(encoding="utf-8-sig", newline="") as table:
        return [row for row in csv.DictReader(table) if kind in (None, row.get("kind"))]
