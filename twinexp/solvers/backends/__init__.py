"""Implementations of `Solver`, one per module. Each is registered when its module is imported."""
