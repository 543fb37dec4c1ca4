"""Benchmarks of twinexp against its peers. Run `python -m benchmarks --help` from a checkout."""
