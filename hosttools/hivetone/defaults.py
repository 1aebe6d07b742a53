"""Defaults that the commands show in their help, and so need without importing the jobs."""

from typing import Final

CALIBRATION_S: Final = 180
MIC_TEST_S: Final = 5
SLEEPER_WAIT_S: Final = 16 * 60
"""A sleeping sensor looks for a host at least every 15 minutes, by a clock that may run slow."""
LOG_FILE: Final = "log.csv"
CAPACITY_MAH: Final = 2000.0
RECIPE: Final = "field"
STUDY_SEEDS: Final = 5
REVIEW_CLIPS: Final = 200
FORMATS: Final = ("csv", "audacity", "raven")
"""In which `classify` writes. The first is the default."""
