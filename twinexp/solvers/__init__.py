"""Numerical solvers. They know nothing of classifiers."""
