"""Fitting and cross-validation of twin models, with work shared between folds and parameters."""
