"""Datasets: bundled, synthetic or read from the user's files, and their preprocessing."""
