"""Labelling recordings second by second: rows, a review page and a season's log."""
