"""Interpretation of the columns of a table as target, groups and features."""
