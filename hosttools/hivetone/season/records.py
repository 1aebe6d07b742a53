"""The manual names the stored record here."""

from hivetone.formats.records import Record

__all__ = ["Record"]
