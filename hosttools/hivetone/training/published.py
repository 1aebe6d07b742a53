"""The paper's findings, as printed. Its F1 values do not follow from its other columns."""

from typing import Final, NamedTuple

CITATION: Final = (
    'U. Libal and P. Biernacki, "MFCC PublishedRow by LASSO for Honey Bee Classification", '
    "Applied Sciences 2024, 14(2), 913, doi:10.3390/app14020913"
)


class PublishedRow(NamedTuple):
    features: int
    aic: float
    bic: float


class Percentages(NamedTuple):
    accuracy: float
    recall: float
    precision: float
    f1: float

    def with_derived(self) -> dict[str, float]:
        """Add the two figures that do not depend on the share of drones in the test.

        The errors are the missed drones and the false ones, which gives that share: about 30 %.
        """
        accuracy, recall, precision = self.accuracy / 100, self.recall / 100, self.precision / 100
        false_for_each_drone = recall * (1 / precision - 1)
        drones = (1 - accuracy) / (1 - recall + false_for_each_drone)
        false_positives = 100 * false_for_each_drone * drones / (1 - drones)
        return self._asdict() | {
            "balanced_accuracy": round((self.recall + 100 - false_positives) / 2, 2),
            "false_positive_rate": round(false_positives, 2),
        }


BY_ALPHA: Final = {
    0.05: PublishedRow(22, 988.7, 990.4),
    0.03: PublishedRow(29, 824.2, 826.4),
    0.02: PublishedRow(41, 718.6, 721.8),
    0.015: PublishedRow(49, 650.2, 654.0),
    0.01: PublishedRow(60, 571.4, 578.1),
    0.0065: PublishedRow(69, 536.2, 542.4),
    0.005: PublishedRow(80, 529.2, 534.9),
    0.003: PublishedRow(93, 527.2, 533.6),
    0.002: PublishedRow(101, 526.7, 533.5),
    0.0006: PublishedRow(111, 526.6, 534.3),
    0.0001: PublishedRow(120, 526.5, 535.0),
}

EXAMPLE_ALPHA: Final = 0.03
EXAMPLE_INDICES: Final = (
    *(1, 2, 4, 5, 7, 8, 9, 12, 13, 14, 18, 21, 22, 27, 28, 31, 32, 33, 35, 36, 39),
    *(42, 44, 45, 47, 49, 53, 61),
    84,
)
"""The MFCC, deltas and delta-delta kept at that alpha. It does not say if it counts from 0 or 1."""

BEST_COUNT: Final = 69
BEST_BY_KIND: Final = {"MFCC": 31, "delta": 26, "delta-delta": 12}
FALSE_POSITIVE_RATE: Final = 0.6
"""In %, as its text gives it for 60, 69 and 80 features."""

BY_COUNT: Final = {
    29: Percentages(88.20, 85.17, 77.50, 82.56),
    41: Percentages(87.03, 85.00, 74.90, 81.03),
    49: Percentages(85.70, 84.80, 72.14, 79.54),
    60: Percentages(95.08, 84.96, 98.31, 91.81),
    69: Percentages(95.26, 85.52, 98.35, 92.16),
    80: Percentages(95.26, 85.47, 98.44, 92.11),
    93: Percentages(91.44, 84.70, 86.34, 87.97),
    101: Percentages(76.10, 84.35, 56.68, 78.38),
    111: Percentages(83.10, 83.99, 67.39, 79.92),
    120: Percentages(81.15, 84.42, 63.93, 81.25),
}

WITHOUT_SELECTION: Final = {
    "MFCC": (40, Percentages(90.56, 81.39, 86.20, 89.74)),
    "MFCC + delta": (80, Percentages(82.33, 84.15, 65.98, 80.86)),
    "MFCC + delta + delta-delta": (120, Percentages(81.15, 84.42, 63.93, 81.25)),
}
"""Each set is the first so many of the 120 features."""
