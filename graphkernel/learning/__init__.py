"""Losses, structures and solvers, written once for every kernel. Internal to the estimators."""
