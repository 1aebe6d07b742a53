"""The log: a CSV file with one row for each record, and a data frame with the same columns."""

from hivetone.season.logs.file import LogFile, add_to_log, read_log
from hivetone.season.logs.records import log_frame, stored_records

__all__ = ["LogFile", "add_to_log", "log_frame", "read_log", "stored_records"]
