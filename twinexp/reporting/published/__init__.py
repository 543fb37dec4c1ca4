"""Verdicts on the values and claims that a paper publishes."""
