"""Checks of results against published values and against the reference results."""
