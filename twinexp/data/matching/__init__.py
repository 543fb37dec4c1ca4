"""Matching the rows of a `test` file or of `predict` to the training file."""
