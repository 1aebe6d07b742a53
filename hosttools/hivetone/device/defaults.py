"""Defaults that the commands show in their help, and so need without importing the jobs."""

from typing import Final

CALIBRATION_S: Final = 180
MIC_TEST_S: Final = 5
