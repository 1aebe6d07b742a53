"""Judging a model's answers: metrics, baselines, comparisons, curves and leak checks."""
